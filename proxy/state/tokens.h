#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "policy/credentials/holding.h"
#include "proxy/state/state.h"

namespace postern::state {

// The tokens that Postern keeps. Each entry is sealed with the state's key, and to its own name.

// Sealed values cannot be ordered, so only a missing one is restored.
std::optional<Entry> merge_sealed(std::string_view known, std::string_view stored);
constexpr Table kSignIns{"sign-ins", true, true, merge_sealed};
// Of one account and credential. A further sign-in takes the place of the one that has been idle longest.
constexpr size_t kMostSignIns = 8;

// Those that do not open under these keys are left out.
std::vector<Captured> read_captured(const Entries& sign_ins, const Keys& keys);
// Seals them under the first key, so that the others can be dropped.
Status seal_sign_ins_again(Store& store, const Keys& keys);

// Stores the tokens of one sign-in, each in the place of its field's last, whose placeholders it takes over.
net::Task<Status> keep_captured(State& state, std::vector<Captured> tokens);

// What an OAuth source was last given.
struct Issued {
  SharedSecret access_token;
  SharedSecret refresh_token;
  WallTime since;
  WallTime until;
  std::string terms;  // a hash of what the access token was asked for
};

// A source has a name under each key, and replicas differ on which is the first. So it is kept under all, and
// the latest counts.
net::Task<Result<Issued>> read_issued(State& state, std::vector<std::string> names);
net::Task<Status> keep_issued(State& state, std::vector<std::string> names, const Issued& issued);

}  // namespace postern::state
