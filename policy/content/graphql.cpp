#include "policy/content/graphql.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "policy/content/graphql_document.h"
#include "policy/content/json_body.h"

namespace postern {
namespace {

constexpr auto kParameters =
    std::to_array<std::string_view>({"query", "operationName", "variables", "extensions"});

Error persisted() {
  return {"the request may name a persisted query, and Postern cannot know what that does"};
}

// With no name, whichever a server picks must be allowed.
Status check_document(const Permits& permits, std::string_view document, std::string_view name) {
  const auto operations = parse_graphql(document);
  if (!operations) return operations.error();
  if (!name.empty() && !std::ranges::contains(*operations, name, &GraphqlOperation::name))
    return Error{"operationName names no operation of the query"};
  for (const GraphqlOperation& operation : *operations) {
    const bool may_run = name.empty() || operation.name == name || operation.name.empty();
    if (may_run && !permits(operation.type)) return Error{fmt::format("it allows no {}", operation.type)};
  }
  return Ok{};
}

Status check_extensions(const JsonValue& extensions) {
  const auto names_query = [](const JsonValue& member) {
    return lowered(member.key()).contains("persisted");
  };
  return extensions.is_string() || std::ranges::any_of(extensions.children(), names_query)
             ? Status(persisted())
             : Ok{};
}

// Servers have many names for the id of a persisted query, so no unknown parameter passes.
Status check_object(const Permits& permits, const JsonValue& object) {
  const auto is_known = [](const JsonValue& member) {
    return std::ranges::contains(kParameters, member.key());
  };
  if (!object["query"].is_string() || !std::ranges::all_of(object.children(), is_known)) return persisted();
  if (Status plain = check_extensions(object["extensions"]); !plain) return plain;
  const JsonValue& name = object["operationName"];
  return check_document(permits, object["query"].text(), name.is_string() ? name.text() : "");
}

Status check_url(const Permits& permits, std::string_view query) {
  if (query.contains(';')) return Error{"some servers would split the URL's query at its semicolon"};
  std::map<std::string, std::string> parameters;
  for (Field& parameter : parse_form(query)) {
    if (!std::ranges::contains(kParameters, parameter.name)) return persisted();
    if (!parameters.emplace(parameter.name, std::move(parameter.value)).second)
      return Error{"a parameter of the URL is repeated"};
  }
  if (const auto given = parameters.find("extensions"); given != parameters.end()) {
    const Result<JsonValue> extensions = JsonValue::parse(given->second);
    if (!extensions || !check_extensions(*extensions)) return persisted();
  }
  return check_document(permits, parameters["query"], parameters["operationName"]);
}

// Some servers let the URL's parameters override the body's.
bool could_override(const Field& parameter) {
  const std::string name = lowered(parameter.name);
  return std::ranges::any_of(std::array{"query", "operation", "extensions", "doc", "hash"},
                             [&](const char* part) { return name.contains(part); }) ||
         name == "id";
}

}  // namespace

std::vector<std::string> read_operation_types(const yaml::Node& node) {
  constexpr std::string_view kForm = "`graphql` lists some of `query`, `mutation` and `subscription`";
  if (node.is_map() || node.items().empty()) node.fail(kForm);
  for (const yaml::Node& type : node.items()) {
    if (type.text() != "query" && type.text() != "mutation" && type.text() != "subscription")
      type.fail(kForm);
  }
  return node.texts();
}

Permits permits_operations(const std::vector<std::string>& types) {
  return [types](std::string_view type) { return std::ranges::contains(types, type); };
}

Status check_graphql(const Permits& permits, const Request& request, std::string_view body) {
  const std::string_view query = request.target().query();
  if (request.method() == "GET" && body.empty()) return check_url(permits, query);
  if (request.method() != "POST") return Error{"GraphQL comes as a GET without a body, or as a POST"};
  if (std::ranges::any_of(parse_form(replaced(query, ";", "&")), could_override))
    return Error{"both the URL and the body say what to run"};
  if (const Result<std::string> type = sole_media_type(request); type && *type == "application/graphql") {
    if (find_field(parse_form(body), "query") != nullptr)
      return Error{"the body could also be read as a form"};
    return check_document(permits, body, "");
  }

  const Result<JsonValue> json = read_json_body(request, body);
  if (!json) return json.error();
  if (batch_of(*json).empty()) return Error{"the batch is empty"};
  for (const JsonValue& object : batch_of(*json)) {
    if (Status allowed = check_object(permits, object); !allowed) return allowed;
  }
  return Ok{};
}

}  // namespace postern
