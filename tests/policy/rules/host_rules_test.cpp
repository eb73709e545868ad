#include "policy/rules/host_rules.h"

#include <gmock/gmock.h>

#include "policy/rules/rules.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

std::vector<const Rule*> addresses_of(const std::vector<Rule>& rules) {
  std::vector<const Rule*> addresses;
  addresses.reserve(rules.size());
  for (const Rule& rule : rules) addresses.push_back(&rule);
  return addresses;
}

TEST(HostRules, LeavesOutThoseForOtherPaths) {
  std::vector<Rule> rules;
  for (const char* path : {"/a/b/**", "/a/c", "/a/*", "/b", "", "/a/bb"})
    rules.push_back({Action::kAllow, *Pattern::parse(std::string("a.test") + path)});
  const Url url = *Url::parse("https://a.test/a/B/c");
  EXPECT_THAT(HostRules(addresses_of(rules)).near(Request("GET", url.origin, url.target, {})),
              testing::Optional(testing::ElementsAre(rules.data(), &rules[2], &rules[4])));
}

TEST(HostRules, NeverLeavesOutOneThatMatches) {
  rig::Fakes fakes;
  std::vector<Rule> rules;
  while (rules.size() < 150) {
    const Result<Pattern> pattern =
        Pattern::parse("a.test/" + fakes.mixture({"a", "B", "/", "/", "*", "/**/", "%2f", ";x", "%41"}, 5));
    if (pattern) rules.push_back({Action::kDeny, *pattern});
  }
  const HostRules index(addresses_of(rules));
  const std::vector<std::string> parts = {"a", "A", "b", "/", "/", "%2f", "%252f", ";x", "/../", "%5c", "."};
  for (int round = 0; round < 300; ++round) {
    const Url url = *Url::parse("https://a.test/" + fakes.mixture(parts, 6));
    const Fields fields = round % 4 == 0 ? Fields{{"X-Original-URL", fakes.mixture(parts, 4)}} : Fields();
    const Request request("GET", url.origin, url.target, fields);
    const std::vector<const Rule*> near = index.near(request).value_or(index.all());
    for (const Rule& rule : rules) {
      const bool matches = rule.pattern.touches(request) || rule.pattern.holds_for(request);
      ASSERT_TRUE(!matches || std::ranges::binary_search(near, &rule))
          << rule.str() << " " << url.target.str();
    }
  }
}

}  // namespace
}  // namespace postern
