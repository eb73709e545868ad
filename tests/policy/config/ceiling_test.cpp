#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "proxy/exchange/dry_run.h"

namespace postern {
namespace {

using namespace testing;
using FileTexts = std::map<std::string, std::string>;

// Every file is in /etc/test.
Settings parse_among(const std::string& policy, const FileTexts& files) {
  const auto read = [&files](PolicyInputs::Kind kind, const std::string& name) -> Result<std::string> {
    const auto file = files.find(name.starts_with("/etc/test/") ? name.substr(10) : name);
    if (file != files.end()) return file->second;
    if (kind == PolicyInputs::Kind::kOptionalFile) return std::string();
    return Error{"cannot read " + name};
  };
  return Settings::parse("version: 1\n" + policy, "/etc/test/policy.yaml",
                         {.inputs = std::make_shared<PolicyInputs>(read)});
}

Action action_for(const DryRun& run, const std::string& request, const std::string& profile = "") {
  const std::vector<std::string_view> words = split(request, ' ');
  return run.judge(words[0], *Url::parse_pasted(words[1]), {}, profile).action();
}

class Ceiling : public Test {
 protected:
  std::string pick(const std::vector<std::string>& words) { return words[random() % words.size()]; }

  std::string rules() {
    std::string text = "[";
    for (size_t left = 1 + random() % 4; left > 0; --left) {
      text +=
          fmt::format("{{{}: '{}{}{}'}},", pick({"allow", "allow", "allow", "ask", "deny"}),
                      pick({"", "", "GET ", "POST "}), pick({"a.test", "*.a.test", ".a.test", "b.test", "*"}),
                      pick({"", "", "/x/**", "/x/y", "/*/z"}));
    }
    return text + "]";
  }

  std::string request() {
    return fmt::format("{} https://{}{}", pick({"GET", "POST"}),
                       pick({"a.test", "w.a.test", "b.test", "c.test"}), pick({"/", "/x/y", "/x/z", "/q/z"}));
  }

  std::mt19937 random{21};  // NOLINT(bugprone-random-generator-seed)
};

TEST_F(Ceiling, WhatPassesUnderBothPassesUnderEachAlone) {
  size_t passed = 0;
  for (int round = 0; round < 60; ++round) {
    const std::string above = "rules: " + rules();
    const std::string own =
        fmt::format("rules: {}\nagents: {{auth: token, profiles: {{p: {{rules: {}}}}}}}\n{}\n", rules(),
                    rules(), pick({"", "default: ask", "mode: observe"}));
    const DryRun both(parse_among(own + "ceiling: above.yaml", {{"above.yaml", "version: 1\n" + above}}));
    const DryRun policy(parse_among(own, {}));
    const DryRun ceiling(parse_among(above, {}));
    for (int i = 0; i < 30; ++i) {
      const std::string one = request();
      const std::string profile = pick({"", "p"});
      const std::array alone = {action_for(policy, one, profile), action_for(ceiling, one)};
      const auto has = [&](Action action) { return std::ranges::contains(alone, action); };
      const Action stricter = has(Action::kAsk) ? Action::kAsk : Action::kAllow;
      const Action found = action_for(both, one, profile);
      ASSERT_EQ(found, has(Action::kDeny) ? Action::kDeny : stricter) << one << " of " << profile << "\n"
                                                                      << own << above;
      passed += found == Action::kAllow ? 1 : 0;
    }
  }
  EXPECT_GT(passed, 100U);
}

TEST_F(Ceiling, TheMachinesHoldsWithoutBeingNamedAndNoFlagGetsPast) {
  Settings settings = parse_among("", {{Settings::kSystemCeiling, "version: 1\nrules: [allow: a.test]"}});
  for (const char* host : {"a.test", "b.test"}) settings.add_allow_flag(host);
  const DryRun run(settings);
  EXPECT_EQ(action_for(run, "GET https://a.test/"), Action::kAllow);
  EXPECT_EQ(action_for(run, "GET https://b.test/"), Action::kDeny);
  EXPECT_THROW(parse_among("ceiling: absent.yaml", {}), SetupError);
}

TEST(Lists, AreReadAsSquidsUsersSaveThem) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    const std::string list = replaced("\xEF\xBB\xBF# vendors\n.A.Test  # all of it\n\nb.test", "\n", end);
    const DryRun run(parse_among("rules: [allow: {file: list}]", {{"list", list}}));
    for (const char* host : {"a.test", "w.w.a.test", "b.test"})
      EXPECT_EQ(action_for(run, fmt::format("GET https://{}/", host)), Action::kAllow) << host;
    for (const char* host : {"aa.test", "w.b.test"})
      EXPECT_EQ(action_for(run, fmt::format("GET https://{}/", host)), Action::kDeny) << host;
  }
  EXPECT_THAT([] { parse_among("rules: [allow: {file: list}]", {{"list", "a.test\r\nb..test\r\n"}}); },
              ThrowsMessage<SetupError>(HasSubstr("list:2")));
}

TEST(Lists, ReadHostsFilesAndDenySubdomains) {
  const std::string list =
      "# title\r\n127.0.0.1 localhost localhost.localdomain\r\n::1\tip6-localhost\r\nfe80::1%lo0 "
      "localhost\r\n"
      "255.255.255.255 broadcasthost\r\n0.0.0.0 0.0.0.0\r\n0.0.0.0\tAds.test  a_b.test#note\r\nbare.test.\r\n"
      "GET path.test/a\r\n203.0.113.7\r\n";
  const DryRun denying(parse_among("rules: [allow: '*', deny: {file: list}]", {{"list", list}}));
  for (const char* url :
       {"ads.test", "x.y.ads.test", "a_b.test", "x.bare.test:8443", "path.test/a", "203.0.113.7"})
    EXPECT_EQ(action_for(denying, fmt::format("GET https://{}", url)), Action::kDeny) << url;
  for (const char* url : {"loads.test", "x.path.test/a", "printer.local", "broadcasthost"})
    EXPECT_EQ(action_for(denying, fmt::format("GET https://{}", url)), Action::kAllow) << url;
  const DryRun allowing(parse_among("rules: [allow: {file: list}]", {{"list", list}}));
  EXPECT_EQ(action_for(allowing, "GET https://ads.test/"), Action::kAllow);
  for (const char* url : {"x.ads.test", "x.bare.test", "localhost"})
    EXPECT_EQ(action_for(allowing, fmt::format("GET https://{}/", url)), Action::kDeny) << url;
}

TEST(Lists, NameTheCauseOfABadLine) {
  for (const auto& [line, cause] :
       {std::pair("0.0.0.0\u00a0a.test", "U+00A0"), std::pair("||a.test^", "Adblock"),
        std::pair("0.0.0.0 a.test/b", "only host names")}) {
    EXPECT_THAT(
        [&] { parse_among("rules: [deny: {file: list}]", {{"list", std::string("b.test\n") + line}}); },
        ThrowsMessage<SetupError>(AllOf(HasSubstr("list:2"), HasSubstr(cause))));
  }
}

}  // namespace
}  // namespace postern
