#include "policy/credentials/admin_token.h"

#include <array>

#include "base/encoding.h"
#include "base/json.h"
#include "base/json_value.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kAdminPrefix = "pad1.";

}  // namespace

std::string_view role_name(Role role) {
  return std::array{"viewer", "approver", "admin"}.at(static_cast<size_t>(role));
}

std::optional<Role> parse_role(std::string_view text) {
  for (const Role role : {Role::kViewer, Role::kApprover, Role::kAdmin}) {
    if (iequals(text, role_name(role))) return role;
  }
  return std::nullopt;
}

bool Person::may_see(std::string_view profile) const {
  return profiles.empty() || std::ranges::contains(profiles, profile);
}

std::string make_admin_token(const Keys& keys, const Person& person) {
  JsonObject claims;
  claims.add("name", person.name).add("role", role_name(person.role)).add("profiles", person.profiles);
  claims.add("issued", to_millis(person.issued)).add("expires", to_millis(person.expires));
  return keys.sign("admin token", std::string(kAdminPrefix) + to_base64url(claims.str()));
}

std::optional<Person> read_admin_token(const Keys& keys, std::string_view token) {
  const std::string_view signed_part = keys.verify("admin token", token).claims;
  if (!signed_part.starts_with(kAdminPrefix)) return std::nullopt;
  const Result<JsonValue> claims =
      JsonValue::parse(from_base64(signed_part.substr(kAdminPrefix.size())).value_or(""));
  const std::optional<Role> role = claims ? parse_role((*claims)["role"].text()) : std::nullopt;
  if (!role) return std::nullopt;
  Person person{(*claims)["name"].text(),
                *role,
                {},
                from_millis((*claims)["issued"].number()),
                from_millis((*claims)["expires"].number())};
  for (const JsonValue& profile : (*claims)["profiles"].children()) person.profiles.push_back(profile.text());
  return person;
}

}  // namespace postern
