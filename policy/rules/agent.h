#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/wall_time.h"

namespace postern {

class JsonValue;

// Whoever sends a request. The state knows it by the four keys.
struct Agent {
  std::string name = "default";
  std::string profile;

  std::string account = "default";  // of its sign-ins, its limits, and the pieces of secrets that it has sent
  std::string bearer = "default";   // of its marks
  std::string scope = "default";    // of the grants that last: a project or a profile
  std::string session = "default";  // of those that do not: a run or a token

  enum class Proof : uint8_t { kNone, kSandbox, kToken };
  Proof proof = Proof::kNone;
  std::string signer;                        // of a token of Postern's: the hash of its key
  std::shared_ptr<const JsonValue> claims;   // of an issuer's token
  std::weak_ptr<const void> admitted_under;  // the settings that those were found to fit
  WallTime issued;
  WallTime expires = kForever;

  static const Agent& anyone() {
    static const Agent kAnyone;
    return kAnyone;
  }
};

// The profile in a scope, or in the account of a team's agent. Empty for any other key.
std::string_view profile_in(std::string_view key);

// As an issuer of tokens may name an agent: visible ASCII without spaces.
bool is_agents_name(std::string_view name);

using Marks = std::vector<std::string>;

// For the names of agents, profiles and marks, which stand in keys, tokens and logs as they are.
bool is_plain_name(std::string_view name);
constexpr std::string_view kPlainName =
    "a name is up to 128 letters, digits, dots, dashes, underscores and @";

}  // namespace postern
