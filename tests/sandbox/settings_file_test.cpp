#include "sandbox/home/settings_file.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "tests/rig/fakes.h"

namespace postern::sandbox {
namespace {

using namespace testing;

class SettingsFiles : public Test {
 protected:
  // As the entry of known_tools.yaml for that path has it.
  std::string copy_of(std::string_view path, std::string_view text, std::string_view addition = "") const {
    for (const yaml::Node& group : known_tools().get("groups").entries()) {
      for (const yaml::Node& entry : items_under(group, "files")) {
        if (!std::ranges::contains(entry.get("path").texts(), path)) continue;
        SecretMask mask(policy);
        const Result<std::string> copy =
            SettingsFile(entry, {"/work/a.b"}).copy_of(text, addition, {{"NPM_TOKEN", ""}}, mask);
        return copy ? *copy : copy.error().message;
      }
    }
    return "unknown";
  }

  rig::Fakes fakes;
  std::string managed = fakes.text(30);
  std::string secret = fakes.text(24);
  Policy policy{
      Settings::parse("version: 1\ncredentials: {NPM_TOKEN: {hosts: a.test, placeholder: the-placeholder}}",
                      "p"),
      {{Holding{std::make_shared<const Secret>(managed)}}},
      "key"};
};

TEST_F(SettingsFiles, LinesKeepAllButLoginsHoweverTheyAreSaved) {
  const std::string saved = fmt::format(
      "ignore-scripts = true\n//a.test/:_authToken={0}\n; //old.test/:_authToken={0}\n  "
      "_AUTH=\"word\"\n//b.test/:_password=word\n"
      "//c.test/:_authToken=${{NPM_TOKEN}}\n//d.test/:_authToken={1}\nx=${{UNSET}}\n@a:registry=https://"
      "me:word@e.test/\nproxy=http://corp\n",
      secret, managed);
  const std::string copy =
      "ignore-scripts = "
      "true\n//c.test/:_authToken=${NPM_TOKEN}\n//d.test/:_authToken=the-placeholder\n@a:registry=https://"
      "e.test/\n";
  EXPECT_EQ(copy_of(".npmrc", saved), copy);
  EXPECT_EQ(copy_of(".npmrc", "\xef\xbb\xbf" + replaced(saved, "\n", "\r\n")), copy);
  EXPECT_EQ(copy_of(".config/pip/pip.conf",
                    "[global]\nrequire-hashes: true\nextra-index-url =\n  https://a.test/?a=b\n  "
                    "https://me:word@b.test\ncert =\n  /ca.pem\n"),
            "[global]\nrequire-hashes: true\nextra-index-url =\n  https://a.test/?a=b\n  https://b.test\n");
  EXPECT_EQ(
      copy_of(".yarnrc.yml", "npmScopes:\n  a:\n    npmAuthToken: >-\n      word\n    npmAlwaysAuth: true\n"),
      "npmScopes:\n  a:\n    npmAlwaysAuth: true\n");
}

TEST_F(SettingsFiles, ALoginGoesWithAllItsLines) {
  EXPECT_EQ(copy_of(".gradle/gradle.properties", "mavenPassword=\\\nfirst=\\\nsecond\nb=1\n"), "b=1\n");
  EXPECT_EQ(
      copy_of(".yarnrc.yml", "npmAuthToken: >-\n  word=\nnpmScopes:\n  a: {npmAuthIdent: \"me:word\"}\n"),
      "npmScopes:\n");
}

TEST_F(SettingsFiles, WhatOnlyLooksLikeASecretStays) {
  const std::string commit = to_hex(sha256(secret).substr(0, 20));
  EXPECT_THAT(copy_of(".cargo/config.toml", "patch.crates-io.a.rev = '" + commit + "'"), HasSubstr(commit));
  for (const std::string& member : {std::string(R"("headers":{"Authorization":"Bearer ${NPM_TOKEN}"})"),
                                    R"("args":["git+https://a.test/o/r@)" + commit + R"("])"})
    EXPECT_THAT(copy_of(".claude.json", R"({"mcpServers":{"a":{)" + member + "}}}"), HasSubstr(member));
  const std::string hook = "#!/bin/sh\ncache_key=\"status-$key\"\ngrep -E \"password=|secret=\" \"$f\"\n";
  EXPECT_EQ(SecretMask(policy).settings(hook), hook);
}

TEST_F(SettingsFiles, TomlMeansTheSameInEverySpelling) {
  const std::string copy =
      copy_of(".config/uv/uv.toml", "[[index]]\nurl = 'https://me:word@a.test'\nexplicit = true # ours\n");
  EXPECT_THAT(copy, AllOf(HasSubstr("explicit = true"), HasSubstr("\"https://a.test\"")));
  EXPECT_EQ(copy_of(".config/uv/uv.toml", "index = [{explicit = true, \"url\" = \"https://a.test\"}]\r\n"),
            copy);
  EXPECT_THAT(
      copy_of(".cargo/config.toml", "registries.a = {index = 'sparse+https://a.test', token = 'word'}",
              "net.offline = true"),
      AllOf(HasSubstr("a.test"), HasSubstr("offline"), Not(HasSubstr("word"))));
  EXPECT_EQ(copy_of(".cargo/config.toml", "a = 1\ntoken = " + secret), "line 2 is not valid TOML");
}

TEST_F(SettingsFiles, MavenKeepsItsProfilesAndNotItsServers) {
  EXPECT_THAT(
      copy_of(".m2/settings.xml",
              "<settings><servers><server><password>word</password></server></"
              "servers><mirrors><mirror><id>own</id></mirror></mirrors><offline>true</offline></settings>",
              "<settings><mirrors><mirror><id>first</id></mirror></mirrors></settings>"),
      AllOf(ContainsRegex("first.*own.*offline"), Not(HasSubstr("word"))));
}

TEST_F(SettingsFiles, OfClaudesStateOnlyTheSettingsOfThisProjectCome) {
  EXPECT_EQ(copy_of(".claude.json",
                    R"({"primaryApiKey": "a", "oauthAccount": {"a": 1}, "theme": "dark", "projects": {
                      "/work/a.b": {"allowedTools": ["Bash"], "history": ["hello"]}, "/work/a-b": {"allowedTools": []}}})"),
            R"({"theme":"dark","projects":{"/work/a.b":{"allowedTools":["Bash"]}}})"
            "\n");
}

TEST_F(SettingsFiles, NoPlaceInAnMcpServersSettingsShowsItsSecret) {
  for (int round = 0; round < 50; ++round) {
    const std::string value =
        round % 2 == 0 ? fakes.github_token() : "Zq7" + fakes.text(20 + fakes.below(20));
    for (const char* form :
         {R"("env": {{"SERVICE_TOKEN": "{}"}})", R"("headers": {{"Authorization": "Bearer {}"}})",
          R"("args": ["--api-key", "{}"])", R"("args": ["--password={}"])",
          R"("args": ["postgres://me:{}@db/app"])", R"("url": "https://a.test/mcp?api_key={}")"}) {
      const std::string copy = copy_of(".claude.json", R"({"mcpServers": {"a": {"type": "ours", )" +
                                                           fmt::format(fmt::runtime(form), value) + "}}}");
      EXPECT_THAT(copy, AllOf(HasSubstr("ours"), Not(HasSubstr(value.substr(value.size() - 12))))) << form;
    }
  }
  EXPECT_THAT(copy_of(".claude/settings.json", R"({"env": {"A": "Bearer )" + managed +
                                                   R"(", "HTTPS_PROXY": "corp"}, "apiKeyHelper": "get"})"),
              StrEq(R"({"env":{"A":"Bearer the-placeholder"}})"
                    "\n"));
}

TEST(Documents, TheUsersKeysWinAndTheAgentsStay) {
  const auto parsed = [](std::string_view text) { return *parse_document(text, Syntax::kJson); };
  Document agents = parsed(R"({"a": 2, "b": {"gone": 1, "own": 1}, "c": {"gone": 1}, "own": 1})");
  merge(agents, parsed(R"({"a": 1, "b": {"gone": 1}, "c": {"gone": 1}})"), parsed(R"({"a": 1, "new": 1,})"));
  EXPECT_EQ(agents, parsed(R"({"a": 1, "b": {"own": 1}, "own": 1, "new": 1})"));
}

}  // namespace
}  // namespace postern::sandbox
