#include "policy/config/shared_settings.h"

#include <algorithm>
#include <array>

#include "base/encoding.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern {

using yaml::Node;

KeyPair KeyPair::read(const Node& node, const Path& folder) {
  node.allow_keys(keys_of("key_pair"));
  return {sections::read_path(node.get("cert"), folder), sections::read_path(node.get("key"), folder)};
}

Result<RedisUrl> RedisUrl::parse(std::string_view text) {
  constexpr uint16_t kPort = 6379;
  const Error malformed{
      "expected redis://HOST:PORT, or rediss:// for TLS, perhaps with USER:PASSWORD@ and /DATABASE"};
  const std::string scheme = lowered(text.substr(0, text.find("://")));
  if (!text.contains("://") ||
      !is_any_of_ignoring_case(scheme, std::array{"redis", "rediss", "valkey", "valkeys"}))
    return malformed;
  text.remove_prefix(scheme.size() + 3);
  const std::string_view login = text.contains('@') ? text.substr(0, text.rfind('@')) : "";
  text.remove_prefix(text.rfind('@') + 1);
  const size_t slash = std::min(text.find('/'), text.size());
  const std::string_view database = text.substr(std::min(slash + 1, text.size()));
  const Result<Authority> place = Authority::parse(text.substr(0, slash));
  if (!place || (!database.empty() && !parse_decimal(database))) return malformed;
  const size_t colon = login.find(':');
  return RedisUrl{{scheme == "rediss" || scheme == "valkeys" ? Scheme::kHttps : Scheme::kTcp, place->host,
                   place->port.value_or(kPort)},
                  percent_decode(login.substr(0, colon == kNowhere ? 0 : colon)),
                  percent_decode(login.substr(colon + 1)),
                  std::string(database)};
}

SharedSettings SharedSettings::read(const Node& root, const Path& folder) {
  SharedSettings shared{.folder = folder};
  for (const char* key : {"state", "keys", "ca", "listen_tls", "admin_tls"}) {
    if (const Node* node = root.find(key)) shared.text += key + node->one_line();
  }
  if (const Node* keys = root.find("keys")) {
    shared.has_key_list = keys->is_map() && keys->find("list") != nullptr;
    if (shared.has_key_list) keys->allow_keys(keys_of("key_list"));
    shared.keys = shared.has_key_list ? Source{.kind = Source::Kind::kFile,
                                               .path = sections::read_path(keys->get("list"), folder),
                                               .place = keys->place()}
                                      : sections::read_source(*keys, "POSTERN_KEYS", folder);
  }
  if (const Node* ca = root.find("ca")) shared.ca = KeyPair::read(*ca, folder);
  if (const Node* upstream = root.find("upstream"))
    shared.ca_files = sections::read_paths(upstream->find("ca_files"), folder);
  if (const Node* state = root.find("state")) {
    state->allow_keys(keys_of("state"));
    const Node& redis = state->get("redis");
    if (!redis.is_map()) redis.checked(RedisUrl::parse(redis.text()));
    shared.redis = sections::read_url_source(redis, "REDIS_URL", folder);
  }
  return shared;
}

}  // namespace postern
