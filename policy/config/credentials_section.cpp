#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern::sections {
namespace {

using yaml::Node;

std::string read_placeholder(const Node& node) {
  constexpr size_t kShortest = 8;
  const std::string& text = node.text();
  const auto fits = [](char c) { return is_ascii(c) && !is_control(c) && !contains(" \"", c); };
  if (text.size() < kShortest || !std::ranges::all_of(text, fits)) {
    node.fail("a placeholder is 8 or more ASCII characters, without spaces or quotes");
  }
  return text;
}

std::vector<std::string> read_header_names(const Node& node) {
  static const std::vector<std::string_view> kStructural = {
      "Host", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Proxy-Authorization"};
  for (const Node& item : node.items()) {
    if (!is_token(item.text())) item.fail("expected a header's name alone, such as X-Service-Key");
    if (is_any_of_ignoring_case(item.text(), kStructural)) item.fail("this header cannot carry a credential");
  }
  return node.texts();
}

Places read_places(const Node& node) {
  Places places;
  for (const Node& item : node.items()) {
    const std::string& name = item.text();
    if (name != "query" && name != "path" && name != "body" && name != "websocket")
      item.fail("`in` lists some of `query`, `path`, `body` and `websocket`");
    places = {places.query || name == "query", places.path || name == "path", places.body || name == "body",
              places.websocket || name == "websocket"};
  }
  return places;
}

CaptureSettings read_capture(const Node& node) {
  node.allow_keys(keys_of("capture"));
  constexpr std::string_view kForm = "`url` is that of an endpoint, as in https://login.example.com/token";
  CaptureSettings capture{.fields = node.get("fields").texts()};
  for (const Node& given : node.get("url").items()) {
    const Pattern& url = capture.urls.emplace_back(read_pattern(given));
    if (!url.path || url.host.is_any() || url.host.is_subdomains()) given.fail(kForm);
  }
  if (capture.urls.empty()) node.get("url").fail(kForm);
  if (capture.fields.empty())
    node.get("fields").fail("`fields` names the tokens in the reply, as in [access_token, refresh_token]");
  return capture;
}

CredentialSettings read_credential(const Node& node, const Path& folder) {
  node.checked(check_variable_name(node.key()));
  node.allow_keys(keys_of("credential"));
  CredentialSettings credential{.name = node.key(), .from = {.variable = node.key()}, .place = node.place()};
  const Node& hosts = node.get("hosts");
  for (const Node& host : hosts.items()) credential.hosts.push_back(read_pattern(host));
  if (credential.hosts.empty())
    hosts.fail("`hosts` needs at least one place where the credential may be used");
  if (const Node* capture = node.find("capture")) {
    credential.capture = read_capture(*capture);
    credential.from.kind = Source::Kind::kNone;
  }
  if (const Node* from = node.find("from"))
    credential.from = read_credential_source(*from, credential.name, folder);
  if (const Node* placeholder = node.find("placeholder"))
    credential.placeholder = read_placeholder(*placeholder);
  if (const Node* headers = node.find("headers")) credential.headers = read_header_names(*headers);
  if (const Node* places = node.find("in")) credential.places = read_places(*places);
  if (const Node* optional = node.find("optional")) credential.is_optional = optional->flag();
  if (const Node* variable = node.find("variable")) {
    variable->checked(check_variable_name(variable->text()));
    credential.variable = variable->text();
  }
  if (const Node* profiles = node.find("profiles")) {
    for (const Node& name : profiles->items()) {
      if (!is_plain_name(name.text())) name.fail(kPlainName);
    }
    credential.profiles = profiles->texts();
    credential.is_reserved = true;
  }
  for (const char* key : {"in", "headers", "capture", "variable"}) {
    if (const Node* given = node.find(key); given != nullptr && credential.signs())
      given->fail(fmt::format("an `aws` key only signs, so it takes no `{}`", key));
  }
  return credential;
}

}  // namespace

std::vector<CredentialSettings> read_credentials(const Node& node, const Path& folder) {
  std::vector<CredentialSettings> credentials;
  StringMap<std::string> placeholder_owners;
  for (const Node& entry : node.entries()) {
    const CredentialSettings& credential = credentials.emplace_back(read_credential(entry, folder));
    const auto [owner, is_new] = placeholder_owners.emplace(credential.placeholder, credential.name);
    if (!is_new && !credential.placeholder.empty()) {
      entry.get("placeholder").fail(fmt::format("{} has this placeholder already", owner->second));
    }
  }
  return credentials;
}

std::vector<LoginSettings> read_logins(const Node& node) {
  std::vector<LoginSettings> logins;
  for (const Node& entry : node.items()) {
    require_map(entry, "hosts: example.com");
    entry.allow_keys(keys_of("login"));
    LoginSettings& login = logins.emplace_back();
    for (const Node& host : entry.get("hosts").items()) login.hosts.push_back(read_pattern(host));
    if (const Node* query = entry.find("query")) login.query = query->texts();
    if (const Node* cookies = entry.find("cookies")) login.cookies = cookies->texts();
    if (const Node* starts = entry.find("subprotocols")) login.subprotocols = starts->texts();
  }
  return logins;
}

}  // namespace postern::sections
