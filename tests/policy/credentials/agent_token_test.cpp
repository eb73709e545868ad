#include "policy/credentials/agent_token.h"

#include <gmock/gmock.h>

#include <chrono>
#include <string>

#include "base/text.h"
#include "policy/credentials/admin_token.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

TEST(AgentToken, SaysWhoItsHolderIsWhateverTheUserName) {
  const WallTime now = from_millis(1'800'000'000'000);
  const std::string token = make_agent_token("key", "c1", "coder", now, std::chrono::hours(1));
  for (const std::string& login : {rig::basic("other", token), "Bearer " + token}) {
    const Agent agent = *read_agent_token("key", password_in(login));
    EXPECT_EQ(agent.name + " " + agent.profile, "c1 coder");
    EXPECT_EQ(agent.expires, now + std::chrono::hours(1));
  }
  EXPECT_FALSE(read_agent_token("another key", token));
}

TEST(AgentToken, WorksUntilItsKeyIsDropped) {
  const std::string token = make_agent_token("old", "c1", "", wall_now(), std::chrono::hours(1));
  EXPECT_TRUE(read_agent_token(Keys(Keys::List{"new", "old"}), token));
  EXPECT_FALSE(read_agent_token("new", token));
  EXPECT_TRUE(read_agent_token(
      "new", make_agent_token(Keys(Keys::List{"new", "old"}), "c1", "", wall_now(), Duration(1))));
}

TEST(AgentToken, IsNoPersonsToken) {
  const std::string agents = make_agent_token("key", "c1", "", wall_now(), std::chrono::hours(1));
  const std::string persons =
      make_admin_token("key", {"ann", Role::kViewer, {"search"}, wall_now(), wall_now()});
  EXPECT_FALSE(read_admin_token("key", replaced(agents, "pat1.", "pad1.")));
  EXPECT_FALSE(read_agent_token("key", replaced(persons, "pad1.", "pat1.")));
  EXPECT_THAT(read_admin_token("key", persons),
              testing::Optional(testing::Field(&Person::role, Role::kViewer)));
}

TEST(AgentToken, NoChangeToItPasses) {
  const std::string token = make_agent_token("key", "c1", "coder", wall_now(), std::chrono::hours(1));
  for (size_t at = 0; at < token.size(); ++at) {
    std::string changed = token;
    changed[at] = changed[at] == 'A' ? 'B' : 'A';
    EXPECT_FALSE(read_agent_token("key", changed)) << at;
    EXPECT_FALSE(read_agent_token("key", token.substr(0, at))) << at;
  }
}

}  // namespace
}  // namespace postern
