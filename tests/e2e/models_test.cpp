// Requests to models' APIs, through the built program.
#include <fmt/core.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

constexpr const char* kAnthropic = "POST https://api.anthropic.com/v1/messages";
constexpr const char* kOpenai = "POST https://api.openai.com/v1/responses";
constexpr const char* kSmall = R"({"model":"small"})";
constexpr const char* kReport =
    R"({"response":{"usage":{"input_tokens":500,"input_tokens_details":{"cached_tokens":100},"output_tokens":200}}})";

class Models : public World {
 protected:
  void serve_with(const std::string& more) { serve("use: [anthropic, openai, gemini]\n" + more); }
  Message post(const std::string& request, const std::string& body, Fields fields = {}) const {
    fields.push_back({"Content-Type", "application/json"});
    return ask(request, fields, body);
  }
  // Too large to be held, with `last` at its very end.
  std::string large(const std::string& last) {
    return R"({"model":"small","input":")" + repeated(fakes.text(1000, "abc ") + "\\n", 1200) + "\"," + last +
           "}";
  }
  // A client that knows no more than the frames' shortest form.
  static void say(Wire& wire, const std::string& text, char first = '\x81') {
    wire.send(std::string{first, static_cast<char>(0x80 | text.size()), 0, 0, 0, 0} + text);
  }
  Wire open_websocket() {
    origin.handle([](Call& call) {
      call.accept_websocket();
      while (call.read_message()) call.send_message(kReport);
    });
    Wire wire = connect("api.openai.com");
    EXPECT_EQ(ask(wire, "GET /v1/responses",
                  {{"Host", "api.openai.com"},
                   {"Connection", "Upgrade"},
                   {"Upgrade", "websocket"},
                   {"Sec-WebSocket-Version", "13"},
                   {"Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="}})
                  .status(),
              101);
    return wire;
  }
};

TEST_F(Models, ARefusalNamesTheFieldAndTheRuleInTheProvidersForm) {
  serve_with("models: {}");
  const Message refused =
      post(kAnthropic, R"({"messages":[{"content":[{"source":{"url":"https://other.test/a"}}]}]})");
  EXPECT_EQ(refused.header("X-Should-Retry"), "false");
  EXPECT_THAT(
      parse_json(refused.body),
      IsSupersetOf<Matcher<Json::value_type>>(
          {Pair("type", "error"), Pair("error.code", "relay_denied"), Pair("error.type", "permission_error"),
           Pair("error.message", AllOf(HasSubstr("messages[0].content[0].source.url"),
                                       HasSubstr("GET,HEAD https://other.test/a")))}));
  EXPECT_THAT(origin.requests(), IsEmpty());
}

TEST_F(Models, ABodyThatStreamsKeepsItsBytesUnlessItIsEditedAndNeverArrivesWholeIfRefused) {
  serve_with("models: {}\nlimits: {whole_body: 1KiB, parsed_body: 1KiB}");
  for (const bool is_packed : {false, true}) {
    Fields fields;
    if (is_packed) fields.push_back({"Content-Encoding", "gzip"});
    const auto packed = [&](const std::string& body) { return is_packed ? gzip(body) : body; };
    const std::string clean = packed(large(R"("n":1)"));
    EXPECT_EQ(post(kAnthropic, clean, fields).status(), 200);
    EXPECT_TRUE(origin.last().body == clean);

    const std::string search = large(R"("tools":[{"type":"web_search"}])");
    EXPECT_EQ(post(kOpenai, packed(search), fields).status(), 200);
    EXPECT_TRUE(origin.last().body == replaced(search, "\"}]", R"(","external_web_access":false}])"));
    EXPECT_EQ(origin.last().header("Content-Encoding"), "");

    const std::string relay = packed(large(R"("mcp_servers":[{"url":"https://other.test"}])"));
    EXPECT_EQ(post(kAnthropic, relay, fields).header("Postern-Reason"), "relay_denied");
    EXPECT_FALSE(origin.saw(relay.substr(relay.size() - 24)));
  }
}

TEST_F(Models, AHeldBodyStaysCompressedUnlessItIsEditedAndRedactionStillHolds) {
  serve_with("models: {}");
  post(kOpenai, gzip(kSmall), {{"Content-Encoding", "gzip"}});
  EXPECT_EQ(origin.last().body, gzip(kSmall));
  const std::string token = fakes.github_token();
  post(kOpenai, gzip(R"({"input":")" + token + R"(","tools":[{"type":"web_search"},{"type":"novel"}]})"),
       {{"Content-Encoding", "gzip"}});
  EXPECT_THAT(origin.last().body, AllOf(HasSubstr(R"("external_web_access":false)"), Not(HasSubstr(token))));
  EXPECT_EQ(decisions(2).back().at("unknown_tools.0"), "novel");
}

TEST_F(Models, WithoutASectionTheDefaultRulesApply) {
  serve_with("");
  EXPECT_EQ(post(kAnthropic, R"({"mcp_servers":[{"url":"https://other.test"}]})").header("Postern-Reason"),
            "relay_denied");
  EXPECT_EQ(post(kOpenai, "no JSON").header("Postern-Reason"), "uninspectable");
  EXPECT_THAT(origin.requests(), IsEmpty());
}

TEST_F(Models, ACeilingWithoutASectionHasTheDefaultOne) {
  write_text(folder / "ceiling.yaml", "version: 1\nuse: [anthropic]");
  serve_with("models: {web: browse}\nceiling: " + (folder / "ceiling.yaml").string());
  EXPECT_EQ(post(kAnthropic, R"({"tools":[{"type":"web_fetch_20250910"}]})").header("Postern-Reason"),
            "relay_denied");
}

TEST_F(Models, AnUnknownToolIsRemovedFromAStreamedBody) {
  serve_with("limits: {whole_body: 1KiB, parsed_body: 1KiB}");
  const std::string body = large(R"("tools":[{"type":"novel"}])");
  EXPECT_EQ(post(kAnthropic, body).status(), 200);
  EXPECT_TRUE(origin.last().body == replaced(body, R"({"type":"novel"})", std::string(16, ' ')));
  EXPECT_EQ(origin.last().header("Content-Length"), std::to_string(body.size()));
  EXPECT_EQ(decisions(1).back().at("removed_tools.0"), "novel");
  EXPECT_EQ(post(kAnthropic, gzip(body), {{"Content-Encoding", "gzip"}}).status(), 200);
  EXPECT_TRUE(origin.last().body == replaced(body, R"({"type":"novel"})", std::string(16, ' ')));
}

TEST_F(Models, AnUnknownToolInACompressedBodyThatStreamsIsRefused) {
  serve("rules: [allow: api.anthropic.com]\nlimits: {whole_body: 1KiB, parsed_body: 1KiB}");
  const std::string body = gzip(large(R"("tools":[{"type":"novel"}])"));
  EXPECT_EQ(post(kAnthropic, body, {{"Content-Encoding", "gzip"}}).header("Postern-Reason"), "relay_denied");
  EXPECT_FALSE(origin.saw(body.substr(body.size() - 24)));
}

TEST_F(Models, AnEditedBodyToBedrockHasItsOwnHashAndLength) {
  environment["AWS_BEARER_TOKEN_BEDROCK"] = fakes.text(40);
  serve("use: [bedrock]\nlimits: {whole_body: 1KiB, parsed_body: 1KiB}");
  const std::string token = fakes.github_token();
  for (const auto& [path, body] : std::vector<std::pair<std::string, std::string>>{
           {"openai/v1/chat/completions", large(R"("tools":[{"type":"web_search"}])")},
           {"model/m/invoke", large(R"("tools":[{"type":"novel"}])")},
           {"model/m/invoke", R"({"system":")" + token + "\"}"}}) {
    const Message response = post("POST https://bedrock-runtime.us-east-1.amazonaws.com/" + path, body,
                                  {{"X-Amz-Content-Sha256", to_hex(sha256(body))}});
    ASSERT_EQ(response.status(), 200) << response.body;
    const Message received = origin.last();
    EXPECT_FALSE(received.body == body) << path;
    EXPECT_EQ(received.header("X-Amz-Content-Sha256"), to_hex(sha256(received.body)));
    EXPECT_EQ(received.header("Content-Length"), std::to_string(received.body.size()));
  }
  EXPECT_FALSE(origin.saw(token));
}

TEST_F(Models, BaseUrlsInVariablesAndSettingsAreEndpointsWithRedaction) {
  write_policy("rules: [allow: api.test]\nmodels: {allow: [small]}");
  environment["ANTHROPIC_BASE_URL"] = "https://api.test/variable/";
  write_text(folder / "home/.claude/settings.json",
             R"({"env": {"ANTHROPIC_BASE_URL": "https://api.test/claude"}})");
  write_text(folder / "home/.codex/config.toml",
             "[model_providers.own]\nbase_url = 'https://api.test/codex/v1'");
  write_text(project / ".claude/settings.json",
             R"({"env": {"OPENAI_BASE_URL": "https://api.test/project"}})");
  const std::string token = fakes.github_token();
  write_text(project / "secret.json", R"({"model":"small","input":")" + token + "\"}");
  const auto send_request = [&](const std::string& path, const std::string& body) {
    return fmt::format("curl -so /dev/null -w '%header{{postern-reason}},' --json '{}' https://api.test/{};",
                       body, path);
  };
  std::string script;
  for (const char* path : {"variable/v1/messages", "claude/v1/messages", "codex/v1/responses", "project/any"})
    script += send_request(path, R"({"model":"large"})") + send_request(path, "@secret.json");
  script += send_request("variable/v1/responses", R"({"model":"small","web_search_options":{}})");
  script += send_request("notes", R"({"model":"large"})") + send_request("notes", "@secret.json");
  EXPECT_EQ(sandboxed(script).out, repeated("model_denied,,", 4) + "relay_denied,,secret_detected,");
  EXPECT_TRUE(origin.saw("REDACTED-"));
  EXPECT_FALSE(origin.saw(token));
}

TEST_F(Models, ARunDoesNotStartWithABaseUrlThatCannotBeParsed) {
  write_policy("rules: [allow: api.test]");
  environment["OPENAI_BASE_URL"] = "https://api.test:port/v1";
  EXPECT_THAT(sandboxed("echo started"), FieldsAre(Ne(0), "", HasSubstr("$OPENAI_BASE_URL is not a valid")));
}

TEST_F(Models, TheSummaryNamesARemovedTool) {
  write_policy("use: [openai]");
  EXPECT_THAT(
      sandboxed(R"(curl -s --json '{"tools":[{"type":"novel\u001b"}]}' https://api.openai.com/v1/responses)")
          .err,
      AllOf(ContainsRegex("removed tools .*: novel.*models.allow_tools"), Not(HasSubstr("\x1b"))));
}

TEST_F(Models, TokensAreCountedInTheMetricsAndTheAudit) {
  serve_with("");
  origin.handle([](Call& call) { call.reply(gzip(kReport), 200, {{"Content-Encoding", "gzip"}}); });
  for (int count = 0; count < 3; ++count) EXPECT_EQ(post(kOpenai, kSmall).status(), 200);
  decisions(3);
  EXPECT_THAT(admin("/metrics").body,
              HasSubstr(R"(postern_model_tokens_total{kind="cached",profile=""} 300)"));
  EXPECT_THAT(postern("usage", {audit_file, audit_file}).out, ContainsRegex("total +3 +1500 +300 +600"));
}

TEST_F(Models, EachMessageOfAWebSocketIsJudgedAndCharged) {
  serve_with("models: {allow: [small], budget: {tokens: 1k/h}}");
  Wire refused = open_websocket();
  say(refused, "no JSON", '\x89');
  say(refused, R"({"model":"large"})");
  EXPECT_THAT(refused.read(SIZE_MAX), HasSubstr(R"("code":"model_denied")"));

  Wire wire = open_websocket();
  for (int turn = 0; turn < 2; ++turn) {
    say(wire, R"({"model":"small","tools":[{"type":"novel"},{"type":"web_search"}]})");
    wire.read(2 + std::string_view(kReport).size());
    EXPECT_THAT(origin.last().body,
                AllOf(HasSubstr(R"("external_web_access":false)"), Not(HasSubstr("novel"))));
  }
  say(wire, kSmall);
  EXPECT_THAT(wire.read(SIZE_MAX), HasSubstr(R"("status":429)"));
  EXPECT_THAT(decisions(2).back(),
              IsSupersetOf({Pair("tokens.input", "1000"), Pair("tokens.output", "400")}));
}

TEST_F(Models, HangingUpDodgesNoBudgetAndARestartKeepsIt) {
  const std::string section = "models: {budget: {tokens: 1000/h}}";
  serve_with(section);
  origin.handle([](Call& call) { call.reply("{}", 529); });
  const std::string body = R"({"model":"small","input":")" + repeated("word ", 1000) + "\"}";
  EXPECT_EQ(post(kOpenai, body).status(), 529) << "an error costs nothing";
  origin.handle([](Call& call) { call.wire.read(SIZE_MAX); });
  {
    Wire wire = connect("api.openai.com");
    wire.send(
        fmt::format("POST /v1/responses HTTP/1.1\r\nHost: api.openai.com\r\nContent-Length: {}\r\n\r\n{}",
                    body.size(), body));
    ASSERT_TRUE(eventually([&] { return origin.requests().size() == 2; }));
  }
  EXPECT_EQ(decisions(2).back().at("estimated"), "true");
  expect_success(stop());
  serve_with(section);
  origin.handle([](Call& call) { call.reply("{}"); });
  EXPECT_EQ(post(kOpenai, kSmall).status(), 429);
  EXPECT_EQ(post(std::string(kAnthropic) + "/count_tokens", kSmall).status(), 200);
}

TEST_F(Models, ALargeBudgetLosesNoChargeThatWasPutOff) {
  const std::string section = "models: {budget: {tokens: 5M/d}}";
  origin.handle([](Call& call) { call.reply(R"({"usage":{"input_tokens":900000}})"); });
  serve_with(section);
  for (int turn = 0; turn < 6; ++turn) {
    EXPECT_EQ(post(kOpenai, kSmall).status(), 200);
    if (turn != 1) continue;
    expect_success(stop());
    serve_with(section);
  }
  EXPECT_THAT(post(kOpenai, kSmall).body, HasSubstr("has used 5400000 tokens"));
}

TEST_F(Models, EverySectionHoldsAndAProfilesOwnReplacesTheDefault) {
  serve("use: [claude-code]\nagents: {auth: token, profiles: {plain: {}, open: {models: {web: browse}}}}");
  const auto status_as = [&](const std::string& profile, const std::string& body) {
    const std::string token(trim(postern("token", {"a", "--profile", profile}).out));
    return through_proxy(fmt::format("curl -sw '%{{http_code}}' -o /dev/null -U a:{} -d '{}' "
                                     "https://api.anthropic.com/v1/messages",
                                     token, body))
        .out;
  };
  const std::string fetch = R"({"model":"small","tools":[{"type":"web_fetch_20250910"}]})";
  EXPECT_EQ(status_as("plain", fetch), "403");
  EXPECT_EQ(status_as("open", fetch), "200");
  write_policy(
      "use: [claude-code]\nmodels: {allow: [small]}\nagents: {auth: token, profiles: {open: {models: {web: "
      "browse}}}}");
  reload();
  EXPECT_EQ(status_as("open", fetch), "403");
  EXPECT_EQ(status_as("open", "{}"), "403");
  EXPECT_EQ(status_as("open", kSmall), "200");
}

TEST_F(Models, ARunEndsWithItsTotals) {
  write_policy("use: [codex]");
  origin.handle([](Call& call) { call.reply(kReport); });
  EXPECT_EQ(sandboxed("curl -sd '{}' https://api.openai.com/v1/responses").err,
            "postern: models read 500 tokens (100 cached) and wrote 200\n");
}

TEST_F(Models, ABaseUrlCountsAtTheRepositorysRootAndAtAProvidersHost) {
  write_policy("rules: [allow: [llm.test, api.anthropic.com]]\nmodels: {allow: [small-*]}");
  environment["OPENAI_BASE_URL"] = "https://api.anthropic.com/v1/";
  write_text(project / ".gemini/.env", "GOOGLE_GEMINI_BASE_URL=https://llm.test\n");
  write_text(project / ".codex/config.toml", "a" + repeated(".a", 200000) + " = 1\n");
  expect_success(execute({"git", "init", "-q"}));
  std::filesystem::create_directory(project /= "sub");
  const Finished done = sandboxed(R"(for url in llm.test/generate api.anthropic.com/v1/chat/completions; do
    curl -so /dev/null -w '%header{postern-reason} ' --json '{"model": "large-1"}' https://$url; done)");
  EXPECT_EQ(done.out, "model_denied model_denied ") << done;
}

}  // namespace
}  // namespace postern::e2e
