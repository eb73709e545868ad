#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proxy/state/store.h"

// The `revocations` table. Each value is a time that only increases. An undo is an entry of its own, so no
// entry is ever deleted on purpose, and the later of two values is always the right one.
namespace postern::state {

std::optional<Entry> merge_revocations(std::string_view known, std::string_view stored);
constexpr Table kRevocations{"revocations", true, true, merge_revocations};

// The keys of that table beside an agent's name, which has no space.
inline std::string key_in_profile(std::string_view profile, std::string_view agent) {
  return std::string(profile).append(" ").append(agent);
}
inline std::string key_of_person(std::string_view name) {
  return std::string("admin token ").append(name);
}
// Its value is the time of the latest revocation of `key` that was undone.
inline std::string make_undo_key(std::string_view key) {
  return std::string("undo of ").append(key);
}

struct Revocation {
  // Postern's own tokens that were issued up to this time are void. kForever if the entry is corrupt.
  std::optional<WallTime> time;
  // Not undone, so every OIDC token is refused.
  bool is_active = false;

  // `value` is stored under a key, and `undo_value` under its make_undo_key(). Both may be empty.
  static Revocation parse(std::string_view value, std::string_view undo_value);
};

Result<Revocation> get_revocation(Store& store, std::string_view key);
// Revokes `key` as of `time`, or just after its previous revocation if that is later.
Status revoke(Store& store, std::string_view key, WallTime time);
// Returns false if `key` has no active revocation.
Result<bool> undo_revocation(Store& store, std::string_view key);

}  // namespace postern::state
