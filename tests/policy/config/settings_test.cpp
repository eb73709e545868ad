#include "policy/config/settings.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "policy/config/dotenv.h"
#include "policy/config/lint.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using namespace testing;

Settings parse(const std::string& body) {
  return Settings::parse("version: 1\n" + body, "/p/policy.yaml");
}

std::string error_in(const std::string& text) {
  try {
    Settings::parse(text, "p.yaml");
  } catch (const SetupError& error) {
    return error.what();
  }
  return "";
}

TEST(Settings, ReadsEverySection) {
  const Settings settings = parse(R"(
rules:
  - {allow: [a.test, "GET,HEAD b.test/x"], foreign: allow}
  - deny: &closed a.test/admin/**
    reason: Not for agents
credentials:
  A: {hosts: a.test, headers: X-Key}
  B: {hosts: [b.test], from: {dotenv: ../.env}}
upstream: {ca_files: corp.pem, hosts: {A.test: "10.0.0.7:8443"}}
limits: {head_timeout: 1.5s, head_size: 1 KB, connections: 7}
tests: [deny: *closed]
)");
  ASSERT_EQ(settings.rules.size(), 3U);
  EXPECT_TRUE(settings.rules[1].allows_foreign);
  EXPECT_EQ(settings.rules[2].reason, "Not for agents");
  EXPECT_EQ(settings.rules[2].place, "/p/policy.yaml:5");
  EXPECT_EQ(settings.credentials[0].from.variable, "A");
  EXPECT_EQ(settings.credentials[1].from.path, "/.env");
  EXPECT_THAT(settings.upstream.ca_files, ElementsAre("/p/corp.pem"));
  EXPECT_EQ(settings.upstream.hosts.at("a.test").port, 8443);
  EXPECT_EQ(settings.limits.head_timeout.count(), 1500);
  EXPECT_EQ(settings.limits.head_size, 1000U);
  EXPECT_EQ(settings.limits.connections, 7U);
  EXPECT_EQ(settings.tests.at(0).url.target.str(), "/admin/**");
}

TEST(Settings, HowItWasSavedDoesNotMatter) {
  const std::string clean = "version: 1\nrules:\n  - allow: a.test\n";
  std::string wide = "\xff\xfe";
  for (const char c : clean) wide += {c, '\0'};
  for (const std::string& saved :
       {"\xef\xbb\xbf" + replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"), wide,
        "---\n" + clean + "...\n", clean + "---\n", std::string(trim(clean))}) {
    EXPECT_EQ(Settings::parse(saved, "p").rules.at(0).str(), "allow: a.test");
  }
  EXPECT_EQ(parse("rules: [allow: 'https://a.test/x?token=1#top']").rules.at(0).pattern.text,
            "https://a.test/x");
}

TEST(Settings, MistakesGetTheirLineCauseAndFix) {
  const std::vector<std::tuple<std::string, int, std::string>> mistakes = {
      {"rules:\n  - alow: a.test", 3, "did you mean `allow`"},
      {"rules: []\nrules: []", 3, "repeated"},
      {"Rules: []", 2, "did you mean `rules`"},
      {"credentials:\n  K: {from: {env: X}}", 3, "lacks the key `hosts`"},
      {"credentials:\n  K: {from: {env: $X}, hosts: a.test}", 3, "no $"},
      {"rules:\n  - allow: *.a.test", 3, "quotes"},
      {"rules:\n  - allow: *", 3, "quotes"},
      {"rules: [allow: GET,HEAD a.test]", 2, "quotes"},
      {"rules:\n  - {allow: GET,HEAD a.test}", 3, "quotes"},
      {"rules:\n  - allow: \"a.test\n  - deny: b.test\n", 3, "never closed"},
      {"rules:\n  - allow: a.test\n    reason: 'x\n  - deny: 'b.test'\n", 4, "never closed"},
      {"rules: [allow: a.test\n\nlimits: {}\n", 2, "not closed"},
      {"rules:\n\t- allow: a.test", 3, "tabs"},
      {"rules:\n  - allow:\n", 3, "needs a value"},
      {"rules:\n  - a.test", 3, "- allow:"},
      {"rules:\n  - allow: a.test\n    deny: b.test", 4, "both"},
      {"rules: []\n---\nrules: []", 4, "second document"},
      {"rules: &a [*a]", 2, "alias"},
      {"rules:\n  - {allow: a.test, limit: {requests: 5}}", 3, "an amount and a period"},
      {"rules:\n  - {allow: a.test, expires: tomorrow}", 3, "expected a date"},
      {"rules:\n  - {deny: a.test, graphql: mutation}", 3, "narrows an `allow`"},
      {"agents:\n  auth: token\n  profiles: {a: {credentials: KEY}}", 4, "no credential KEY"},
      {"state:\n  redis: http://a.test", 3, "expected redis://"},
      {"limits: {held_back: 64KiB}", 2, "at least 1MiB"},
      {"limits: {decoder_memory: 1MiB}", 2, "at least 64MiB"},
      {"limits: {nesting: 65}", 2, "at most 64"},
      {"limits: {held_body: 4KiB}", 2, "`whole_body` cannot be larger"},
      {"default: allow", 2, "`deny` or `ask`"},
      {"limits: {drain: 30}", 2, "unit"},
      {"limits: {head_timeot: 1s}", 2, "head_timeout"},
      {"upstream: {allow_private: [10.0.0/8]}", 2, "range"},
      {"rules: " + rig::repeated("[", 5000), 2, ""}};
  for (const auto& [text, line, words] : mistakes) {
    EXPECT_THAT(error_in("version: 1\n" + text),
                AllOf(StartsWith("p.yaml:" + std::to_string(line) + ": "), HasSubstr(words)))
        << text;
  }
  EXPECT_THAT(error_in(""), HasSubstr("version: 1"));
  EXPECT_THAT(error_in("version: 2"), HasSubstr("version: 1"));
  EXPECT_THAT(error_in(","), StartsWith("p.yaml:1"));
}

TEST(Settings, AliasesCannotSwell) {
  std::string text = "a0: &a0 [" + rig::repeated("x", 100000) + "]\n";
  for (int i = 1; i < 9; ++i) {
    text += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [" +
            rig::repeated("*a" + std::to_string(i - 1) + ",", 9) + "]\n";
  }
  EXPECT_THAT(error_in(text), HasSubstr("too large"));
}

TEST(Settings, AKeyPastedInTheWrongPlaceIsNotRepeated) {
  const std::string key = rig::Fakes().github_token();
  for (const std::string& text :
       {"credentials: {K: " + key + "}", "credentials: {K: {hosts: a.test, from: {env: " + key + "}}}",
        "credentials: {K: {hosts: a.test, from: {file: " + key + "}}}",
        "credentials: {K: {hosts: a.test, from: " + key + "}}",
        "rules: [allow: 'https://u:" + key + "@a.test']"}) {
    EXPECT_THAT(error_in("version: 1\n" + text), AllOf(StartsWith("p.yaml:2"), Not(HasSubstr(key))));
  }
}

TEST(SettingsProperty, AnInvisibleCharacterInPlaceOfAnySpaceIsNamed) {
  const std::string clean =
      "version: 1\nrules:\n  - allow: [GET a.test, b.test]\n    limit: {requests: 1/s}\n";
  for (const auto& [character, name] : {std::pair("\u00a0", "U+00A0"), std::pair("\u2003", "U+2003")}) {
    for (size_t at = clean.find(' '); at != std::string::npos; at = clean.find(' ', at + 1)) {
      const std::string text = std::string(clean).replace(at, 1, character);
      const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
      EXPECT_THAT(error_in(text), AllOf(StartsWith("p.yaml:" + std::to_string(line)), HasSubstr(name)))
          << text;
    }
  }
  EXPECT_THAT(error_in("version: 1\nrules: [deny: 'a.test/admin\u200b']"), HasSubstr("U+200B"));
  EXPECT_EQ(error_in("version: 1 # a\u00a0b\nrules: [{deny: a.test, reason: non\u00a0!}]"), "");
}

TEST(SettingsProperty, AnyTextIsReadOrRefusedWithItsPlace) {
  rig::Fakes fakes;
  for (int round = 0; round < 1500; ++round) {
    const std::string text =
        "version: 1\n" +
        fakes.mixture({"rules:", "\n",  "\n  ", "- ", " allow: ", "a.test", "[", "]", "{", "}",  ",", "'",
                       "\"",     "&a ", "*a",   "? ", ": ",       "---",    "#", "|", "!", "\t", "%"},
                      9);
    EXPECT_THAT(error_in(text), AnyOf(IsEmpty(), MatchesRegex("p.yaml:[0-9]+: .+"))) << text;
  }
}

TEST(Lint, WarnsOfRiskyAndShadowedRules) {
  EXPECT_THAT(
      lint(parse("rules: [allow: a.test/x/**, deny: a.test/x/y, allow: '*.a.test', allow: 'a.test:8443/x']")),
      IsEmpty());
  EXPECT_THAT(lint(parse("rules: [allow: '*.github.io']")), ElementsAre(HasSubstr("anyone can own")));
  EXPECT_THAT(lint(parse("rules: [allow: GET b.a.test/x/*, deny: '*.a.test/x/**']")),
              ElementsAre(HasSubstr("never applies")));
  EXPECT_THAT(lint(parse("rules: [allow: a.test, allow: a.test]")), ElementsAre(HasSubstr("adds nothing")));
  EXPECT_THAT(lint(parse("credentials: {K: {hosts: 'http://a.test'}}")),
              ElementsAre(HasSubstr("unencrypted"), HasSubstr("no rule allows")));
}

TEST(Lint, FindsEveryPathThatADenialCovers) {
  rig::Fakes fakes;
  const std::vector<std::string> parts = {"a", "A", "b", "/", "/", "*", "/**/"};
  size_t covered = 0;
  for (int round = 0; round < 1000; ++round) {
    const std::string wide = "/a" + fakes.mixture(parts, 3);
    const std::string narrow = "/a" + fakes.mixture(parts, 5);
    const Result<PathPattern> denied = PathPattern::parse(wide);
    const Result<PathPattern> allowed = PathPattern::parse(narrow);
    if (!denied || !allowed) continue;
    const size_t expected = denied->covers(*allowed) ? 1 : 0;
    covered += expected;
    EXPECT_THAT(lint(parse(fmt::format("rules: [allow: 'b.a.test{}', deny: '*.a.test{}']", narrow, wide))),
                SizeIs(expected))
        << wide << " " << narrow;
  }
  EXPECT_GT(covered, 20);
}

TEST(Dotenv, ReadsValuesAsPeopleWriteThem) {
  const std::string text =
      "\xef\xbb\xbf"
      "A=plain\r\n# B=no\r\n  export C = \"two\r\nlines \\\"q\\\"\" # note\nD='$x\\n'\nE=a#b # note\nF= # "
      "none\nnonsense\nG=\"open\nH=last";
  std::vector<std::string> seen;
  for (const DotenvEntry& entry : parse_dotenv(text)) {
    seen.push_back(entry.name + "=" + entry.value + (entry.doubt.empty() ? "" : "?"));
    if (entry.name == "C") continue;
    EXPECT_EQ(text.substr(entry.begin, entry.end - entry.begin), entry.value);
  }
  EXPECT_THAT(seen,
              ElementsAre("A=plain", "C=two\nlines \"q\"", "D=$x\\n", "E=a#b", "F=", "G=\"open?", "H=last"));
}

// The values are those that python-dotenv 1.2, or else Compose or bash, reads.
TEST(Dotenv, ReadsEachDialect) {
  for (const auto& [line, value] :
       std::vector<std::pair<std::string, std::string>>{{R"(K='a\'b')", "a'b"},
                                                        {R"(K='a\\b')", R"(a\b)"},
                                                        {R"(K="a\'b\tc")", "a'b\tc"},
                                                        {R"(K='C:\')", R"(C:\)"},
                                                        {"'K'=v", "v"},
                                                        {"K: v", "v"},
                                                        {"K:v", "v"},
                                                        {"K := v", "v"},
                                                        {"K=`v`", "v"},
                                                        {R"(declare -x K="v")", "v"},
                                                        {R"(export K="v"; export L=w)", "v"}}) {
    EXPECT_THAT(parse_dotenv(line + "\n"), ElementsAre(FieldsAre("K", value, 0, _, _, ""))) << line;
  }
  for (const char* line : {R"(K="{"a":"b"}")", R"(K='a'\''b')", R"(K="a"b)"})
    EXPECT_THAT(parse_dotenv(line),
                ElementsAre(testing::Field(&DotenvEntry::doubt, HasSubstr("loaders differ"))))
        << line;
}

TEST(DotenvProperty, SpansLieInOrderInsideTheText) {
  rig::Fakes fakes;
  for (int round = 0; round < 3000; ++round) {
    const std::string text =
        fakes.mixture({"A=", "export ", "\"", "'", "\\", "\n", "\r\n", " ", "#", "v"}, 10);
    size_t last = 0;
    for (const DotenvEntry& entry : parse_dotenv(text)) {
      ASSERT_TRUE(last < entry.begin && entry.begin <= entry.end && entry.end <= text.size()) << text;
      last = entry.end;
    }
  }
}

}  // namespace
}  // namespace postern
