#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "policy/config/settings.h"
#include "policy/rules/rules.h"

namespace postern {
namespace {

using namespace testing;

std::string_view action(const std::string& policy, const std::string& request, const Marks& marks = {},
                        const std::string& profile = "") {
  const Settings settings = Settings::parse("version: 1\n" + policy, "p");
  const Url url = *Url::parse_pasted(request.substr(request.find(' ') + 1));
  const std::string method = request.substr(0, request.find(' '));
  const Agent agent{.profile = profile};
  const Fields none;
  return action_name(RuleSet(settings.rules, settings.fallback)
                         .decide(Request(method, url.origin, url.target, none, agent, &marks))
                         .action);
}

TEST(Asking, DenyBeatsAskAndThatAllowInAnyOrder) {
  std::vector<std::string> rules = {"allow: a.test", "ask: a.test/x/**", "deny: a.test/x/y"};
  do {
    const std::string policy = "rules: [" + rules[0] + ", " + rules[1] + ", " + rules[2] + "]";
    EXPECT_EQ(action(policy, "GET a.test/"), "allow");
    EXPECT_EQ(action(policy, "GET a.test/b/../X/z"), "ask");
    EXPECT_EQ(action(policy, "GET a.test/x/y"), "deny");
  } while (std::ranges::next_permutation(rules).found);
}

TEST(Asking, OpensOnlyWhatTheSameAllowWould) {
  EXPECT_EQ(action("rules: [ask: a.test/x/**]", "GET a.test/x/1"), "ask");
  EXPECT_EQ(action("rules: [ask: a.test/x/**]", "GET a.test/x/../admin"), "deny");
  EXPECT_EQ(action("rules: [ask: a.test/x/**]", "GET a.test:8443/x/1"), "deny");
}

TEST(Fallbacks, NeverBeatADenyOrOpenATunnel) {
  for (const std::string mode : {"default: ask", "mode: observe"}) {
    EXPECT_EQ(action(mode, "POST a.test/"), mode == "default: ask" ? "ask" : "allow");
    EXPECT_EQ(action(mode + "\nrules: [deny: a.test]", "POST a.test/"), "deny");
    EXPECT_EQ(action(mode, "CONNECT tcp://a.test:22"), "deny");
  }
}

TEST(Conditions, ARuleHoldsOnlyForItsMarksProfileAndTime) {
  const std::string marked = "rules: [allow: a.test, {deny: a.test, when: [private, web]}]";
  EXPECT_EQ(action(marked, "GET a.test/", {"other"}), "allow");
  EXPECT_EQ(action(marked, "GET a.test/", {"web"}), "deny");

  const std::string profiles =
      "agents: {auth: token, profiles: {coder: {rules: [allow: a.test]}, reader: {}}}";
  EXPECT_EQ(action(profiles, "GET a.test/", {}, "coder"), "allow");
  EXPECT_EQ(action(profiles, "GET a.test/", {}, "reader"), "deny");

  const std::string today = format_time(wall_now() + std::chrono::minutes(1)).substr(0, 10);
  EXPECT_EQ(action("rules: [{allow: a.test, expires: " + today + "}]", "GET a.test/"), "allow");
  EXPECT_EQ(action("rules: [{allow: a.test, expires: 2020-01-01}]", "GET a.test/"), "deny");
}

TEST(Conditions, ThatMeanNothingAreErrors) {
  for (const std::string option :
       {"expires: soon", "expires: 2027-02-30", "limit: {}", "limit: {requests: 5}", "limit: {requests: 0/m}",
        "limit: {upload: 1KiB/week}", "marks: []", "when: 'a b'"})
    EXPECT_THROW(action("rules: [{allow: a.test, " + option + "}]", "GET a.test/"), SetupError) << option;
}

}  // namespace
}  // namespace postern
