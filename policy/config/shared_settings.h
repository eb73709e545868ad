#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.h"
#include "policy/config/source.h"

namespace postern {

struct KeyPair {
  Path cert;
  Path key;

  static KeyPair read(const yaml::Node& node, const Path& folder);
  bool operator==(const KeyPair&) const = default;
};

// redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or the same for valkey. The errors never repeat it.
struct RedisUrl {
  Origin origin;  // kHttps stands for TLS
  std::string user;
  std::string password;
  std::string database;

  static Result<RedisUrl> parse(std::string_view text);
};

// What replicas have in common. Commands that need no more than this read no more, so that `revoke` works
// while the rest of the policy is being edited.
struct SharedSettings {
  std::optional<Source> redis;  // of its URL
  std::optional<Source> keys;
  bool has_key_list = false;  // then that file has a key a line
  std::optional<KeyPair> ca;
  std::vector<Path> ca_files;  // as under `upstream`
  Path folder;                 // the policy's
  std::string text;            // as written. A reload cannot change it

  static SharedSettings read(const yaml::Node& root, const Path& folder);
};

}  // namespace postern
