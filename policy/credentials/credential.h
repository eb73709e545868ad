#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/keys.h"
#include "policy/config/settings.h"
#include "policy/credentials/holding.h"

namespace postern {

// A real value, where it may go, and what the agent holds in its place.
struct Credential {
  CredentialSettings settings;
  Holding held;
  // The agent is given the first. The others are what it may have been given before, or by `postern env`
  // where that cannot see the value. There are none if all that it does is capture.
  std::vector<std::string> placeholders;
  std::optional<Captured> captured;

  // Derived placeholders depend on a key, the name and the provider, never on the value itself.
  // Throws SetupError if the value cannot be used.
  Credential(CredentialSettings settings, Holding held, const Keys& keys);
  Credential(CredentialSettings settings, Captured token);

  // What the agent finds in its environment.
  std::map<std::string, std::string> variables() const;
  // Every secret that it has.
  std::vector<SharedSecret> secrets() const;
};

// Why no header could carry the value, or why it would not be hidden by this placeholder.
Status check_value(std::string_view value, std::string_view placeholder);

// What the agent finds in place of a value that is only protected. It has the value's provider's shape, or
// else its length and its kind of characters, so that a program which checks those still starts.
std::string stand_in_for(std::string_view value, std::string_view name, const Keys& keys);

// For a captured token. A JWT keeps its header and its claims, which clients read, and loses its signature.
std::string placeholder_for_token(std::string_view value, std::string_view name, const Keys& keys);

}  // namespace postern
