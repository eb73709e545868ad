#include "policy/config/presets.h"

#include <gmock/gmock.h>

#include "policy/policy.h"

namespace postern {
namespace {

using testing::HasSubstr;

constexpr std::string_view kAll =
    "version: 1\nuse: [anthropic, openai, gemini, github, {npm: {registry: 'https://npm.test/a/'}}, pypi, "
    "cargo, go, maven, huggingface]\n";

std::string_view outcome(std::string_view text, std::string_view request, const Fields& fields = {}) {
  Settings settings = Settings::parse(text, "p");
  settings.credentials.clear();
  const Policy policy(std::move(settings), {}, "state");
  const std::vector<std::string_view> words = split(request, ' ');
  const Url url = *Url::parse_pasted(words[1]);
  const Verdict verdict = policy.judge(Request(words[0], url.origin, url.target, fields)).verdict;
  return describe(verdict ? Reason::kAllowed : verdict.error().reason).code;
}

std::string complaint(const std::string& body) {
  try {
    Settings::parse("version: 1\n" + body, "p");
    return "";
  } catch (const SetupError& error) {
    return error.what();
  }
}

TEST(Presets, ReadButNeverPublishAlsoWhenWrittenOut) {
  for (const std::string& policy : {std::string(kAll), Settings::expand(kAll, "p", {})}) {
    for (const char* request :
         {"POST api.anthropic.com/v1/messages?beta=true", "POST api.openai.com/v1/responses",
          "POST generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse",
          "POST github.com/a/b.git/git-upload-pack", "GET npm.test/a/@s%2fp", "GET pypi.org/simple/a/",
          "GET index.crates.io/config.json", "GET proxy.golang.org/a/@v/list",
          "HEAD repo1.maven.org/maven2/a", "GET us.aws.cdn.hf.co/a"}) {
      EXPECT_EQ(outcome(policy, request), "allowed") << request;
    }
    for (const char* request :
         {"POST api.anthropic.com/v1/files", "POST api.openai.com/v1/files",
          "POST generativelanguage.googleapis.com/upload/v1beta/files",
          "POST github.com/a/b/git-receive-pack", "POST github.com/a/b/git-receive-pack/../git-upload-pack",
          "PUT npm.test/a/p", "GET npm.test/b", "GET http://pypi.org/", "PUT crates.io/api/v1/crates/new",
          "GET storage.googleapis.com/proxy-golang-org-prod/../b/c", "PUT repo1.maven.org/maven2/a",
          "POST huggingface.co/api/models/a/b/commit/main", "GET hf.co/api/models/a/b/xet-write-token/main",
          "GET huggingface.co/api/models/a/b/xet-write-token/main"}) {
      EXPECT_NE(outcome(policy, request), "allowed") << request;
    }
  }
}

TEST(Presets, TheirHostsAreBoundWithoutAKey) {
  const std::string gemini = "GET generativelanguage.googleapis.com/v1/models";
  EXPECT_EQ(outcome(kAll, "GET api.github.com/user", {{"Authorization", "token theirs"}}),
            "foreign_credential");
  EXPECT_EQ(outcome(kAll, "GET github.com/", {{"Cookie", "a=1; user_session=theirs"}}), "foreign_credential");
  EXPECT_EQ(outcome(kAll, "GET github.com/", {{"Cookie", "theme=dark"}}), "allowed");
  for (const char* query :
       {"?key=a", "?b=1&%6bey=a", "?b=1;KEY=a", "?key[]=a", "?%24key=a", "?access_token=a"}) {
    EXPECT_EQ(outcome(kAll, gemini + query), "foreign_credential") << query;
  }
  EXPECT_EQ(outcome(kAll, gemini + "?monkey=a&keys=b&key="), "allowed");
  EXPECT_EQ(outcome(std::string(kAll) + "rules: {allow: generativelanguage.googleapis.com, foreign: allow}",
                    gemini + "?key=a"),
            "allowed");
}

TEST(Presets, TheUsersCredentialTakesThePresetsPlace) {
  const Settings settings =
      Settings::parse("version: 1\nuse: github\ncredentials: {GH_TOKEN: {hosts: a.test}}", "p");
  ASSERT_EQ(settings.credentials.size(), 2U);
  EXPECT_FALSE(settings.credentials[0].is_optional);
  EXPECT_EQ(settings.credentials[1].name, "GITHUB_TOKEN");
}

TEST(Presets, AnAgentsBringsItsProviderAlsoWhenWrittenOut) {
  constexpr std::string_view kAgents =
      "version: 1\nuse: [claude-code, codex, gemini-cli, bedrock, vertex, copilot, github, maven, "
      "huggingface]\n";
  for (const std::string& policy : {std::string(kAgents), Settings::expand(kAgents, "p", {})}) {
    for (const char* request :
         {"POST api.anthropic.com/v1/messages", "GET api.anthropic.com/api/claude_code/settings",
          "POST eu.api.openai.com/v1/responses", "POST gov.chatgpt.com/backend-api/codex/responses",
          "POST us.chatgpt.com/backend-api/codex/images/generations",
          "POST bedrock-runtime.us-east-1.amazonaws.com/openai/v1/responses",
          "POST huggingface.co/api/buckets/a/b/paths-info",
          "GET generativelanguage.googleapis.com//ws/a.b.BidiGenerateContent",
          "POST bedrock-runtime.eu-west-1.amazonaws.com/model/arn%3Aa%2Fb/invoke",
          "POST us-east5-aiplatform.googleapis.com/v1/publishers/anthropic/models/m:streamRawPredict",
          "POST api.business.githubcopilot.com/chat/completions",
          "GET productionresultssa7.blob.core.windows.net/actions-results/a",
          "GET services.gradle.org/distributions/gradle-9-bin.zip",
          "POST huggingface.co/api/models/a/b/paths-info/refs%2Fpr%2F1",
          "POST huggingface.co/api/models/a/b/paths-info/fix%2Fone",
          "POST huggingface.co/a/b.git/info/lfs/objects/batch"}) {
      EXPECT_EQ(outcome(policy, request), "allowed") << request;
    }
    for (const char* request :
         {"POST api.anthropic.com/api/event_logging/v2/batch",
          "POST bedrock-runtime.s3.amazonaws.com/model/a/invoke",
          "POST bedrock-runtime.eu-west-1.amazonaws.com/async-invoke",
          "POST aiplatform.googleapis.com/v1/projects/p/locations/l/batchPredictionJobs",
          "POST api.githubcopilot.com/mcp", "POST huggingface.co/api/models/a/b/commit/paths-info%2Fa%2Fb"}) {
      EXPECT_EQ(outcome(policy, request), "no_rule") << request;
    }
  }
}

TEST(Presets, ACredentialHasTheHostsOfAllWhoNameIt) {
  for (const char* use : {"[openai, codex]", "[codex]"}) {
    const Settings settings = Settings::parse(std::string("version: 1\nuse: ") + use, "p");
    const auto key = std::ranges::find(settings.credentials, "CODEX_API_KEY", &CredentialSettings::name);
    EXPECT_EQ(key->hosts.size(), 7U) << use;
    EXPECT_TRUE(key->is_optional);
  }
}

TEST(Quiet, RefusalHasNoHint) {
  const auto get_hint = [](const std::string& rules, std::string_view text) {
    Settings settings = Settings::parse("version: 1\nuse: claude-code\n" + rules, "p");
    settings.credentials.clear();
    const Url url = *Url::parse_pasted(text);
    const Policy policy(std::move(settings), {}, "state");
    return policy.judge(Request("POST", url.origin, url.target, {})).verdict.error().hint;
  };
  EXPECT_EQ(get_hint("", "api.anthropic.com/api/eval/a"), "");
  EXPECT_EQ(get_hint("rules: [{deny: a.test, quiet: true}]", "a.test"), "");
  EXPECT_THAT(get_hint("", "a.test"), HasSubstr("--allow"));
  EXPECT_THAT(get_hint("rules: [deny: a.test]", "a.test"), HasSubstr("that rule"));
}

TEST(Quiet, BeatsAnAllowUnlessItIsTheAgentPresetsKind) {
  const auto decision = [](const std::string& rest, std::string_view text) {
    Settings settings = Settings::parse("version: 1\nuse: claude-code\n" + rest, "p");
    settings.credentials.clear();
    const Url url = *Url::parse_pasted(text);
    const Decision decided =
        Policy(std::move(settings), {}, "state").judge(Request("POST", url.origin, url.target, {})).decision;
    return std::pair(decided.action, decided.is_quiet);
  };
  const char* telemetry = "api.anthropic.com/api/eval/a";
  for (const char* rest : {"", "default: ask", "mode: observe", "rules: [deny: api.anthropic.com]"})
    EXPECT_EQ(decision(rest, telemetry), std::pair(Action::kDeny, true)) << rest;
  EXPECT_EQ(decision("rules: [allow: api.anthropic.com]", telemetry), std::pair(Action::kAllow, false));
  EXPECT_EQ(decision("", "api.anthropic.com/v1/files"), std::pair(Action::kDeny, false));
  EXPECT_EQ(decision("rules: [allow: a.test, deny: '*.test', {deny: a.test, quiet: true}]", "a.test"),
            std::pair(Action::kDeny, true));
  EXPECT_THAT(complaint("rules: {allow: a.test, quiet: true}"), HasSubstr("belongs on a `deny`"));
  EXPECT_EQ(complaint("use: claude-code\nrules: {allow: github.com, passthrough: true}"), "");
}

TEST(Presets, AMirrorsUrlStaysText) {
  EXPECT_EQ(*Mirror::clean_url(" HTTPS://me:word@Npm.Test:443/a*'{main}\"/?token=a#b"),
            "https://npm.test/a%2A%27%7Bmain%7D%22");
  EXPECT_FALSE(Mirror::clean_url("file:///a"));
}

TEST(Presets, MistakesAreExplained) {
  EXPECT_EQ(complaint("use: [antropic]"), "p:2: unknown preset; did you mean `anthropic`?");
  EXPECT_THAT(complaint("use: npm"), HasSubstr("registry: URL"));
  EXPECT_THAT(complaint("use: {openai: {registry: 'https://a.test'}}"), HasSubstr("takes no options"));
  EXPECT_THAT(complaint("use: {npm: {registry: 'https://a:b@a.test'}}"), HasSubstr("leave the login out"));
  EXPECT_THAT(complaint("upstream: {proxy: 'http://corp/me:word@a.test'}"), HasSubstr("%2F"));
}

TEST(Tunnels, MayNotVoidWhatHasToSeeInside) {
  const std::string tunnel = "rules:\n- {allow: a.test, passthrough: true}\n";
  for (const char* other :
       {"- deny: a.test/admin/**", "- allow: '*.test/docs/**'", "- deny: POST *", "- allow: GET a.test",
        "credentials: {KEY: {hosts: a.test}}", "- allow: tcp://github.com:443\nuse: github"}) {
    EXPECT_THAT(complaint(tunnel + other), HasSubstr("is uninspected")) << other;
  }
  for (const char* other : {"- allow: GET *", "- deny: a.test", "- allow: a.test:8443/docs/**",
                            "- allow: tcp://github.com:22\nuse: github"}) {
    EXPECT_EQ(complaint(tunnel + other), "") << other;
  }
  EXPECT_THAT(complaint("rules: {allow: 'tcp://a.test'}"), HasSubstr("needs a port"));
  EXPECT_THAT(complaint("rules: {allow: 'tcp://a.test:22/a'}"), HasSubstr("no path"));
  EXPECT_THAT(complaint("rules: {allow: a.test/a, passthrough: true}"),
              HasSubstr("a host and perhaps a port"));
}

TEST(Tunnels, OnlyTheirOwnRulesOpenThem) {
  const Settings settings = Settings::parse(
      "version: 1\nrules: [allow: ['*', 'a.test:22', 'tcp://*.git.test:22'], deny: no.git.test, {allow: "
      "b.test, passthrough: true}]",
      "p");
  const RuleSet rules(settings.rules);
  const auto opens = [&](std::string_view url) { return rules.opens_tunnel(Url::parse_pasted(url)->origin); };
  for (const char* url : {"tcp://a.git.test:22", "https://b.test"}) EXPECT_TRUE(opens(url)) << url;
  for (const char* url : {"tcp://a.test:22", "tcp://no.git.test:22", "tcp://a.git.test:23",
                          "tcp://b.test:443", "https://a.test"}) {
    EXPECT_FALSE(opens(url)) << url;
  }
}

}  // namespace
}  // namespace postern
