#include "policy/rules/suggestions.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "policy/config/amend.h"
#include "policy/rules/pattern.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using namespace testing;
using Lines = std::vector<std::string>;

// A request that starts with ! was denied by a person.
Lines suggested(const Lines& requests) {
  Suggestions suggestions;
  for (const std::string& request : requests) {
    const std::string method = request.substr(0, request.find(' '));
    const Url url = *Url::parse_pasted(request.substr(request.find(' ') + 1));
    method.starts_with('!') ? suggestions.exclude(method.substr(1), url) : suggestions.add(method, url);
  }
  Lines patterns;
  for (const Suggestion& suggestion : suggestions.all()) {
    if (suggestion.is_offered()) patterns.push_back(suggestion.pattern);
  }
  return patterns;
}

TEST(Suggestions, WidenTheIdsAndFilesOfReadsAlone) {
  EXPECT_THAT(suggested({"GET a.test/v1/items/7", "HEAD a.test/v1/items/3f9c2b7a", "POST a.test/v1/items/7",
                         "GET a.test/pkg/a-1.0.tgz"}),
              ElementsAre("GET,HEAD https://a.test/pkg/*.tgz", "GET,HEAD https://a.test/v1/items/*",
                          "POST https://a.test/v1/items/7"));
  EXPECT_THAT(
      suggested({"GET a.test/7/app.git/info/refs"}),
      ElementsAre("GET https://a.test/7/app.git/info/refs", "POST https://a.test/7/app.git/git-upload-pack"));
  EXPECT_THAT(suggested({"GET a.test/", "PUT a.test/20261225/out.zip"}),
              ElementsAre("GET,HEAD https://a.test/$", "PUT https://a.test/20261225/out.zip"));
}

TEST(Suggestions, ManyNamesWidenReadsButNeverWrites) {
  Lines requests;
  for (char name = 'g'; name < 's'; ++name) {
    for (const std::string method : {"GET", "PUT"}) requests.push_back(method + " a.test/p/" + name);
  }
  EXPECT_THAT(suggested(requests), AllOf(SizeIs(13), Contains("GET,HEAD https://a.test/p/*")));
}

TEST(Suggestions, NeverAllowWhatAPersonHasDenied) {
  EXPECT_THAT(suggested({"GET a.test/items/1", "GET a.test/items/2", "!GET a.test/items/2", "POST a.test/pay",
                         "!POST a.test/pay"}),
              ElementsAre("GET,HEAD https://a.test/items/1"));
}

TEST(Suggestions, LeaveOutWhatIsDangerous) {
  EXPECT_THAT(
      suggested({"GET http://169.254.169.254/a", "GET http://0.0.0.0:8000/", "GET http://localhost/",
                 "CONNECT tcp://a.test:22", "POST a.test/oauth/create_api_key", "POST a.test/user/keys/",
                 "POST a.test/a:generateAccessToken", "POST a.test/a/../b"}),
      IsEmpty());
  EXPECT_THAT(suggested({"POST a.test/v1/count_tokens", "GET http://10.0.0.1/a"}), SizeIs(2));
}

TEST(Suggestions, ARuleAllowsItsRequestAndNoDeeperOneAndAWriteNoOther) {
  rig::Fakes fakes;
  const Fields none;
  for (int round = 0; round < 4000; ++round) {
    const Url url =
        *Url::parse("https://a.test/" +
                    fakes.mixture({"a", "1", "/", "*", "**", ".", "%2f", "%2a", "'", ";", ".js", ","}, 6));
    const std::string method = round % 2 == 0 ? "GET" : "POST";
    const Suggestion suggestion = suggest_for(method, url).front();
    if (!suggestion.is_offered()) continue;
    const Pattern pattern = *Pattern::parse(suggestion.pattern);
    const Target deeper = *Target::parse(url.target.str() + "/x/y");
    EXPECT_TRUE(pattern.holds_for(Request(method, url.origin, url.target, none))) << url.target.str();
    EXPECT_FALSE(pattern.holds_for(Request(method, url.origin, deeper, none))) << url.target.str();
    EXPECT_TRUE(method == "GET" || !suggestion.pattern.contains('*')) << suggestion.pattern;
  }
}

TEST(Amending, KeepsWhatTheUserWroteAndEndsObserving) {
  EXPECT_EQ(amend_policy("version: 1\r\nmode: observe\r\nrules:\r\n- allow: a.test  # ours\r\n", {"- pypi"},
                         {"- allow: b.test"}),
            "version: 1\nrules:\n- allow: a.test  # ours\n- allow: b.test\nuse:\n  - pypi\n");
  EXPECT_THAT(amend_policy("{version: 1, rules: [allow: a.test]}", {}, {"- allow: b.test"}),
              AllOf(HasSubstr("a.test"), EndsWith("\n  - allow: b.test\n")));
}

TEST(Suggested, NothingThatMintsAKeyOrOpensAWholeAccount) {
  const auto is_offered = [](const char* url) {
    return suggest_for("POST", *Url::parse_pasted(url)).front().is_offered();
  };
  for (const char* url : {"a.test/service_account_keys", "a.test/client_secrets",
                          "a.test/access_tokens/self/rotate", "sts.amazonaws.com", "api.github.com/graphql"})
    EXPECT_FALSE(is_offered(url)) << url;
  EXPECT_TRUE(is_offered("a.test/v1/messages/count_tokens"));
}

}  // namespace
}  // namespace postern
