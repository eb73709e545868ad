#include "policy/content/mcp.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "policy/content/json_body.h"

namespace postern {
namespace {

constexpr std::string_view kCall = "tools/call";

bool matches(std::string_view pattern, std::string_view name) {
  const std::vector<std::string_view> parts = split(pattern, '*');
  if (parts.size() == 1) return name == pattern;
  if (!name.starts_with(parts.front())) return false;
  name.remove_prefix(parts.front().size());
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    const size_t at = name.find(parts[i]);
    if (at == kNowhere) return false;
    name.remove_prefix(at + parts[i].size());
  }
  return name.ends_with(parts.back());
}

// MCP's Streamable HTTP transport writes a header value that is not plain ASCII as =?base64?…?=.
std::optional<std::string> decode_header_value(std::string_view value) {
  constexpr std::string_view kPrefix = "=?base64?";
  constexpr std::string_view kSuffix = "?=";
  if (!value.starts_with(kPrefix)) return std::string(value);
  value.remove_prefix(kPrefix.size());
  if (!value.ends_with(kSuffix)) return std::nullopt;
  value.remove_suffix(kSuffix.size());
  return from_base64(value);
}

Status check_message(const Permits& permits, const JsonValue& message) {
  constexpr size_t kLongestShown = 64;
  const JsonValue& method = message["method"];
  const JsonValue& parameters = message["params"];
  if (!message.is_object() || message["jsonrpc"].text() != "2.0" || !(method.is_null() || method.is_string()))
    return Error{"the body is not a JSON-RPC message"};
  if (message.has_lookalike({"method", "params"}) || parameters.has_lookalike({"name"}) ||
      !std::ranges::all_of(method.text(), [](char c) { return is_alnum(c) || contains("/_-.$", c); }))
    return Error{"the message could be read in two ways"};
  if (!iequals(method.text(), kCall)) return Ok{};
  if (parameters["name"].is_string() && std::ranges::none_of(parameters["name"].text(), is_control) &&
      permits(parameters["name"].text()))
    return Ok{};
  return Error{"it allows no call to the tool " +
               printable(parameters["name"].text().substr(0, kLongestShown))};
}

bool drop_other_tools(const Permits& permits, JsonValue& message) {
  JsonValue* result = message.find("result");
  JsonValue* listed = result != nullptr ? result->find("tools") : nullptr;
  if (listed == nullptr || !listed->is_array()) return false;
  return std::erase_if(listed->children(),
                       [&](const JsonValue& tool) { return !permits(tool["name"].text()); }) > 0;
}

}  // namespace

std::vector<std::string> read_tools(const yaml::Node& node) {
  node.allow_keys({"tools"});
  return node.get("tools").texts();
}

Permits permits_tools(const std::vector<std::string>& patterns) {
  return [patterns](std::string_view name) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, name); });
  };
}

McpPost McpPost::read(std::string_view body) {
  const Result<JsonValue> json = JsonValue::parse(body);
  if (!json) return {};
  McpPost post{.is_batch = json->is_array(), .only_calls_tools = true};
  for (const JsonValue& message : batch_of(*json)) {
    post.only_calls_tools = post.only_calls_tools && message["method"].text() == kCall;
    if (message["method"].is_string() && !message["id"].is_null()) post.ids.push_back(message["id"].str());
  }
  return post;
}

Status check_mcp(const Permits& permits, const Request& request, std::string_view body) {
  // A gateway may route by these headers and never read the body.
  const std::vector<std::string_view> methods = field_list(request.fields(), "Mcp-Method");
  for (const std::string_view value : field_list(request.fields(), "Mcp-Name")) {
    const std::optional<std::string> name = decode_header_value(value);
    if (is_any_of_ignoring_case(kCall, methods) &&
        (!name || std::ranges::any_of(*name, is_control) || !permits(*name)))
      return Error{"the Mcp-Name header names another tool"};
  }
  // GET opens an event stream, and DELETE ends a session.
  if (body.empty() && (request.method() == "GET" || request.method() == "DELETE")) return Ok{};
  const Result<JsonValue> json = read_json_body(request, body);
  if (!json) return json.error();
  for (const JsonValue& message : batch_of(*json)) {
    if (Status allowed = check_message(permits, message); !allowed) return allowed;
  }
  return Ok{};
}

Result<std::optional<std::string>> without_other_tools(const Permits& permits, std::string_view message) {
  if (!message.contains("\"tools\"")) return std::optional<std::string>();
  Result<JsonValue> json = JsonValue::parse(message);
  if (!json) return json.error();
  bool has_changed = drop_other_tools(permits, *json);
  if (json->is_array()) {
    for (JsonValue& member : json->children()) has_changed = drop_other_tools(permits, member) || has_changed;
  }
  return has_changed ? std::optional(json->str()) : std::nullopt;
}

}  // namespace postern
