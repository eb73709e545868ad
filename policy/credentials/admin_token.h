#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/keys.h"
#include "base/wall_time.h"

namespace postern {

// Each may do what those before it may.
enum class Role : uint8_t { kViewer, kApprover, kAdmin };

std::string_view role_name(Role role);
std::optional<Role> parse_role(std::string_view text);

// Whoever uses the console or the API.
struct Person {
  std::string name;  // empty for the holder of admin.token, who says it with each request
  Role role = Role::kAdmin;
  std::vector<std::string> profiles;  // empty for all
  WallTime issued;
  WallTime expires = kForever;

  bool may_see(std::string_view profile) const;
};

// Like an agent's token, under another key, and with `pad1.` in front.
std::string make_admin_token(const Keys& keys, const Person& person);
// The person may have expired, or been revoked.
std::optional<Person> read_admin_token(const Keys& keys, std::string_view token);

}  // namespace postern
