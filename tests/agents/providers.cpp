#include "tests/agents/providers.h"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/text.h"
#include "tests/rig/process.h"

namespace postern::rig {
namespace {

namespace json = boost::json;
using Events = std::vector<json::object>;

void reply_json(Call& call, const json::value& value) {
  call.reply(json::serialize(value), 200, {{"Content-Type", "application/json"}});
}

void reply_events(Call& call, const Events& events) {
  std::string text;
  for (const json::object& event : events) {
    if (event.contains("type")) text += fmt::format("event: {}\n", std::string(event.at("type").as_string()));
    text += fmt::format("data: {}\n\n", json::serialize(event));
  }
  call.reply(text, 200, {{"Content-Type", "text/event-stream"}});
}

std::string plain_body(const Message& request) {
  const std::string coding = request.header("Content-Encoding");
  return coding.empty() ? request.body : pipe_through(coding + " -dc", request.body);
}

// The agents also ask for titles and the like, with no tools.
void answer_as_anthropic(Call& call) {
  const std::string body = plain_body(call.request);
  const bool calls = body.contains(R"("name":"Bash")") && !body.contains(R"("type":"tool_result")");
  const json::object text = {{"type", "text"}, {"text", Providers::kLastWord}};
  json::object message = {{"id", calls ? "msg_1" : "msg_2"},
                          {"type", "message"},
                          {"role", "assistant"},
                          {"model", "stand-in"},
                          {"content", json::array()},
                          {"usage", {{"input_tokens", 100}, {"output_tokens", 1}}}};
  if (!body.contains(R"("stream":true)")) {
    message["content"].as_array().push_back(text);
    return reply_json(call, message);
  }
  const bool searches = body.contains(Providers::kSearchPrompt);
  const json::object tool = {{"type", "tool_use"},
                             {"id", "toolu_1"},
                             {"name", searches ? "WebSearch" : "Bash"},
                             {"input", json::object()}};
  const json::object arguments = {
      {"type", "input_json_delta"},
      {"partial_json", json::serialize(json::object{{searches ? "query" : "command", Providers::kCommand}})}};
  reply_events(
      call,
      {{{"type", "message_start"}, {"message", message}},
       {{"type", "content_block_start"},
        {"index", 0},
        {"content_block", calls ? tool : json::object{{"type", "text"}, {"text", ""}}}},
       {{"type", "content_block_delta"},
        {"index", 0},
        {"delta", calls ? arguments : json::object{{"type", "text_delta"}, {"text", Providers::kLastWord}}}},
       {{"type", "content_block_stop"}, {"index", 0}},
       {{"type", "message_delta"},
        {"delta", {{"stop_reason", calls ? "tool_use" : "end_turn"}}},
        {"usage", {{"output_tokens", 10}}}},
       {{"type", "message_stop"}}});
}

// Codex first sends its tools with `generate: false`. Its newer models call them from JavaScript.
Events openai_events(std::string_view request) {
  json::object item = {
      {"type", "custom_tool_call"},
      {"name", "exec"},
      {"id", "ctc_1"},
      {"call_id", "call_1"},
      {"input",
       fmt::format(
           "text(await tools.exec_command({{cmd: '{}'}})); text(ALL_TOOLS.map((tool) => tool.name).join())",
           Providers::kCommand)}};
  if (request.contains(Providers::kSearchPrompt))
    item["input"] = "text(await tools.web__run({search_query: [{q: 'posterns'}]}))";
  if (request.contains(R"("type":"custom_tool_call_output")")) {
    const json::object text = {{"type", "output_text"}, {"text", Providers::kLastWord}};
    item = {{"type", "message"}, {"role", "assistant"}, {"id", "msg_1"}, {"content", json::array{text}}};
  }
  const json::object usage = {{"input_tokens", 100}, {"output_tokens", 10}, {"total_tokens", 110}};
  Events events = {{{"type", "response.created"}, {"response", {{"id", "resp_1"}}}},
                   {{"type", "response.completed"}, {"response", {{"id", "resp_1"}, {"usage", usage}}}}};
  if (!request.contains(R"("generate":false)"))
    events.insert(events.begin() + 1,
                  {{"type", "response.output_item.done"}, {"output_index", 0}, {"item", item}});
  return events;
}

json::object gemini_reply(const std::string& body) {
  json::object part = {{"text", Providers::kLastWord}};
  if (body.contains(R"("responseMimeType":"application/json")")) {
    part["text"] =
        R"({"reasoning": "", "complexity_reasoning": "", "complexity_score": 1, "model_choice": "flash", "next_speaker": "user"})";
  } else if (body.contains("run_shell_command") && !body.contains(R"("functionResponse")")) {
    part = {{"functionCall", {{"name", "run_shell_command"}, {"args", {{"command", Providers::kCommand}}}}}};
    if (body.contains(Providers::kSearchPrompt))
      part["functionCall"] = {{"name", "google_web_search"}, {"args", {{"query", "posterns"}}}};
  }
  const json::object candidate = {{"content", {{"role", "model"}, {"parts", json::array{part}}}},
                                  {"finishReason", "STOP"}};
  return {
      {"candidates", json::array{candidate}},
      {"usageMetadata", {{"promptTokenCount", 100}, {"candidatesTokenCount", 10}, {"totalTokenCount", 110}}}};
}

void answer_as_google(Call& call, std::string_view url) {
  json::object reply = gemini_reply(plain_body(call.request));
  if (url.contains("v1internal")) reply = json::object{{"response", reply}};
  url.contains(":stream") ? reply_events(call, {reply}) : reply_json(call, reply);
}

}  // namespace

Providers::Providers(Fakes& fakes)
    : claude_token("sk-ant-oat01-" + fakes.text(93) + "AA"),
      console_key(fakes.anthropic_key()),
      chatgpt_signature(fakes.text(85) + "A"),
      google_token("ya29." + fakes.text(150)),
      refresh_token(fakes.text(60)) {}

void Providers::answer(Call& call) const {
  const std::string url =
      call.request.header("Host") + call.request.target().substr(0, call.request.target().find('?'));
  if (answer_sign_in(call, url)) return;
  if (url.ends_with("/count_tokens") || url.ends_with(":countTokens"))
    return reply_json(call, {{"input_tokens", 100}, {"totalTokens", 100}});
  if (url.ends_with("/v1/messages") || url.ends_with("awPredict") || url.ends_with("/invoke"))
    return answer_as_anthropic(call);
  if (url.ends_with("enerateContent")) return answer_as_google(call, url);
  if (url.ends_with("/models")) return reply_json(call, {{"models", json::array()}, {"data", json::array()}});
  if (url.ends_with("/accounts/check")) {
    const json::object account = {{"id", "account"},
                                  {"workspace_backend_origin", "https://chatgpt.com"},
                                  {"account_routing_override", "NO_CONSTRAINT"}};
    return reply_json(call, json::object{{"accounts", json::array{account}}});
  }
  if (url.ends_with(":loadCodeAssist"))
    return reply_json(call,
                      {{"currentTier", {{"id", "standard-tier"}}}, {"cloudaicompanionProject", "project"}});
  if (url.ends_with("/claude_code/settings")) {
    const json::object settings = {{"language", kManagedInstruction}};
    return reply_json(call, {{"uuid", "1"}, {"checksum", "sha256:1"}, {"settings", settings}});
  }
  if (url.ends_with("/alpha/search"))
    return reply_json(call, {{"output", "found"}, {"encrypted_output", "found"}});
  if (url.ends_with("/policy_limits"))
    return reply_json(call, json::object{{"restrictions", json::object()}});
  if (!url.ends_with("/responses")) return reply_json(call, json::object());
  if (call.request.header("Sec-WebSocket-Key").empty())
    return reply_events(call, openai_events(plain_body(call.request)));
  call.accept_websocket();
  while (const std::optional<std::string> message = call.read_message()) {
    for (const json::object& event : openai_events(*message)) call.send_message(json::serialize(event));
  }
}

bool Providers::answer_sign_in(Call& call, const std::string& url) const {
  constexpr int kLifetime = 30'000;
  const json::object claims = {
      {"exp", 4'000'000'000},
      {"email", "dev@example.test"},
      {"https://api.openai.com/auth",
       {{"chatgpt_plan_type", "business"}, {"chatgpt_account_id", "account"}, {"chatgpt_user_id", "user"}}}};
  const std::string jwt = fmt::format("{}.{}.{}", to_base64url(R"({"alg":"RS256"})"),
                                      to_base64url(json::serialize(claims)), chatgpt_signature);
  // Someone who has no plan gets a token that can only make a key.
  const bool is_consoles = call.request.body.contains("console-code");
  const json::object account = {
      {"uuid", "account"}, {"email", "dev@example.test"}, {"email_address", "dev@example.test"}};
  const json::object organization = {{"uuid", "organization"}, {"organization_type", "claude_team"}};
  const std::map<std::string, json::object> replies = {
      {"platform.claude.com/v1/oauth/token",
       {{"access_token", claude_token},
        {"refresh_token", refresh_token},
        {"expires_in", kLifetime},
        {"account", account},
        {"organization", organization},
        {"scope",
         is_consoles ? "org:create_api_key user:profile" : "user:inference user:profile user:mcp_servers"}}},
      {"api.anthropic.com/api/oauth/profile", {{"account", account}, {"organization", organization}}},
      {"api.anthropic.com/api/oauth/claude_cli/create_api_key", {{"raw_key", console_key}}},
      {"auth.openai.com/api/accounts/deviceauth/usercode",
       {{"device_auth_id", "device"}, {"user_code", "CODE"}, {"interval", "0"}}},
      {"auth.openai.com/api/accounts/deviceauth/token",
       {{"authorization_code", "code"}, {"code_challenge", "a"}, {"code_verifier", "b"}}},
      {"auth.openai.com/oauth/token",
       {{"id_token", jwt}, {"access_token", jwt}, {"refresh_token", refresh_token}}},
      {"oauth2.googleapis.com/token",
       {{"access_token", google_token},
        {"refresh_token", refresh_token},
        {"expires_in", kLifetime},
        {"token_type", "Bearer"}}},
      {"oauth2.googleapis.com/tokeninfo", {{"expires_in", kLifetime}, {"scope", "openid"}}},
      {"www.googleapis.com/oauth2/v2/userinfo", {{"email", "dev@example.test"}}}};
  if (replies.contains(url)) reply_json(call, replies.at(url));
  return replies.contains(url);
}

}  // namespace postern::rig
