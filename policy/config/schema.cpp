#include "policy/config/schema.h"

#include <array>
#include <map>

#include "base/json.h"
#include "base/text.h"

namespace postern {
namespace {

// A type is text, flag, any, =A,B for one of those words, @SECTION, or several with `or` between them. After
// [] that is the type of a list's items, and after {} of a map's values.
struct KeyRow {
  std::string_view section;
  std::string_view keys;
  std::string_view type;
};

constexpr auto kKeys = std::to_array<KeyRow>({
    {"policy", "version", "=1"},
    {"policy", "use", "[]text or {}any"},
    {"policy", "default", "=deny,ask"},
    {"policy", "mode", "=enforce,observe"},
    {"policy", "rules", "[]@rule"},
    {"policy", "credentials", "{}@credential"},
    {"policy", "logins", "[]@login"},
    {"policy", "inspect", "@inspect"},
    {"policy", "upstream", "@upstream"},
    {"policy", "sandbox", "@sandbox"},
    {"policy", "agents", "@agents"},
    {"policy", "limits", "@limits"},
    {"policy", "tests", "[]@test"},
    {"policy", "approvals", "@approvals"},
    {"policy", "state", "@state"},
    {"policy", "keys", "@source or @command or @key_list"},
    {"policy", "ca listen_tls admin_tls", "@key_pair"},
    {"policy", "models", "@models"},
    {"policy", "ceiling", "text"},
    {"policy", "audit", "@audit"},
    {"policy", "log_level", "=error,warn,info,debug"},
    {"ceiling", "version", "=1"},
    {"ceiling", "use", "[]text or {}any"},
    {"ceiling", "rules", "[]@rule"},
    {"ceiling", "inspect", "@inspect"},
    {"ceiling", "models", "@models"},
    {"profile", "use", "[]text or {}any"},
    {"profile", "rules", "[]@rule"},
    {"profile", "credentials", "[]text"},
    {"profile", "models", "@models"},
    {"team", "version", "=1"},
    {"team", "use", "[]text or {}any"},
    {"team", "rules", "[]@rule"},
    {"team", "models", "@models"},
    {"team", "tests", "[]@test"},
    {"rule", "allow ask deny", "[]text or @list"},
    {"rule", "reason expires", "text"},
    {"rule", "marks when", "[]text"},
    {"rule", "limit", "@limit"},
    {"rule", "foreign", "=allow"},
    {"rule", "passthrough", "flag"},
    {"rule", "on_secret", "=block,redact,warn"},
    {"rule", "quiet", "flag or =unless-allowed"},
    {"rule", "git mcp github", "{}[]text"},
    {"rule", "graphql", "any"},
    {"list", "file", "text"},
    {"limit", "requests upload", "text"},
    {"test", "allow ask deny", "[]text"},
    {"test", "profile", "text"},
    {"credential", "from", "@source or @command"},
    {"credential", "hosts", "[]text"},
    {"credential", "placeholder", "text"},
    {"credential", "headers in", "[]text"},
    {"credential", "capture", "@capture"},
    {"credential", "optional", "flag"},
    {"credential", "variable", "text"},
    {"credential", "profiles", "[]text"},
    {"capture", "url fields", "[]text"},
    {"login", "hosts query cookies subprotocols", "[]text"},
    {"source", "env file dotenv", "text"},
    {"source", "command", "[]text"},
    {"source", "oauth2", "@oauth2"},
    {"source", "github_app", "@github_app"},
    {"source", "aws", "@command"},
    {"command", "command", "[]text"},
    {"command", "ttl timeout", "text"},
    {"key_list", "list", "text"},
    {"oauth2", "token_url client_id", "text"},
    {"oauth2", "client_secret refresh_token", "@source or @command"},
    {"oauth2", "scopes", "[]text"},
    {"oauth2", "params", "{}text"},
    {"oauth2", "client_auth", "=basic,body"},
    {"oauth2", "timeout", "text"},
    {"github_app", "app_id installation_id", "text"},
    {"github_app", "private_key", "@source or @command"},
    {"github_app", "repositories", "[]text"},
    {"github_app", "permissions", "{}text"},
    {"github_app", "api_url", "text"},
    {"inspect", "on_secret", "=block,redact,warn"},
    {"inspect", "on_opaque", "=block,warn"},
    {"inspect", "protect", "[]@source or @command"},
    {"inspect", "patterns", "{}text"},
    {"inspect", "ignore", "[]text"},
    {"upstream", "ca_files allow_private", "[]text"},
    {"upstream", "hosts", "{}text"},
    {"upstream", "proxy", "text or @source or @command"},
    {"upstream", "no_proxy", "[]text"},
    {"sandbox", "write read hide env commands", "[]text"},
    {"sandbox", "limits", "@sandbox_limits"},
    {"sandbox", "guard", "=review,read-only"},
    {"sandbox", "reveal", "[]text"},
    {"sandbox_limits", "memory processes", "text"},
    {"agents", "auth", "=none,token"},
    {"agents", "profiles", "{}@profile"},
    {"agents", "profiles_from", "[]text"},
    {"agents", "oidc", "[]@issuer"},
    {"issuer", "issuer audience profile name", "text"},
    {"issuer", "claims", "{}any"},
    {"issuer", "jwks", "text or @source or @command"},
    {"models", "allow allow_tools", "[]text"},
    {"models", "web", "text"},
    {"models", "budget", "@budget"},
    {"models", "endpoints", "@endpoints"},
    {"budget", "tokens", "text"},
    {"endpoints", "anthropic openai gemini", "[]text"},
    {"approvals", "timeout", "text"},
    {"approvals", "webhook", "text or @source or @command"},
    {"state", "redis", "text or @source or @command"},
    {"key_pair", "cert key", "text"},
    {"audit", "keep", "text"},
    {"limits", "head_timeout idle_timeout connect_timeout stream_timeout pool_timeout drain", "text"},
    {"limits", "inspection_time head_size audit_file_size connections agent_connections", "text"},
    {"limits", "agent_requests drain_delay state_grace pool_size whole_body held_body", "text"},
    {"limits", "parsed_body held_back decoder_memory memory nesting expansion", "text"},
});

using Words = std::vector<std::string>;

JsonObject any_of(const std::vector<JsonObject>& schemas) {
  return JsonObject().add("anyOf", schemas);
}

// Postern reads every scalar as text, takes one value for a list of it, and nothing for an empty one.
JsonObject schema_of(std::string_view type) {
  if (type.starts_with("[]")) {
    const JsonObject item = schema_of(type.substr(2));
    return any_of({item, JsonObject().add("type", Words{"array", "null"}).add("items", item)});
  }
  if (type.starts_with("{}"))
    return JsonObject()
        .add("type", Words{"object", "null"})
        .add("additionalProperties", schema_of(type.substr(2)));
  if (const size_t at = type.find(" or "); at != kNowhere)
    return any_of({schema_of(type.substr(0, at)), schema_of(type.substr(at + 4))});
  if (type.starts_with('@'))
    return JsonObject().add("$ref", std::string("#/definitions/").append(type.substr(1)));
  if (type == "=1") return JsonObject().add_raw("enum", R"([1,"1"])");
  if (type.starts_with('=')) {
    const std::vector<std::string_view> words = split(type.substr(1), ',');
    return JsonObject().add("enum", Words(words.begin(), words.end()));
  }
  if (type == "flag") return JsonObject().add("type", "boolean");
  return type == "text" ? JsonObject().add("type", Words{"string", "number", "boolean"}) : JsonObject();
}

}  // namespace

std::vector<std::string_view> keys_of(std::string_view section) {
  std::vector<std::string_view> keys;
  for (const KeyRow& row : kKeys) {
    if (row.section == section) std::ranges::copy(split(row.keys, ' '), std::back_inserter(keys));
  }
  return keys;
}

std::string policy_schema() {
  std::map<std::string_view, JsonObject> properties;
  for (const KeyRow& row : kKeys) {
    for (const std::string_view key : split(row.keys, ' '))
      properties[row.section].add(key, schema_of(row.type));
  }
  const auto closed = [](JsonObject schema, const JsonObject& members) {
    return schema.add("properties", members).add_raw("additionalProperties", "false");
  };
  JsonObject definitions;
  for (const auto& [section, members] : properties) {
    if (section != "policy")
      definitions.add(section, closed(JsonObject().add("type", Words{"object", "null"}), members));
  }
  JsonObject schema;
  schema.add("$schema", "http://json-schema.org/draft-07/schema#").add("title", "Postern policy");
  schema.add("type", "object").add("required", Words{"version"});
  return closed(schema, properties["policy"]).add("definitions", definitions).str();
}

}  // namespace postern
