#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "policy/inspect/findings.h"
#include "policy/rules/rules.h"
#include "proxy/state/state.h"

namespace postern::state {

// What each agent has used up: its limits, and the characters of protected values that it has sent.

struct Charge {
  Rate rate;
  uint64_t amount = 0;
  std::string rule;
};

// Takes all of them or, with `limit_exceeded`, none.
Verdict spend(Store& store, const std::string& account, const std::vector<Charge>& charges, WallTime now);

// Of the budget that has the least left, or else `limit_exceeded`.
OrRefusal<uint64_t> tokens_left(Store& store, const std::string& account, const std::vector<Rate>& budgets,
                                WallTime now);
struct Window {
  uint64_t used = 0;
  WallTime until;
};
// Of the period that is under way. Nothing is used if none is.
Result<Window> window_of(Store& store, const std::string& account, const Rate& rate, WallTime now);
// They have been used already, so they are taken even beyond a budget.
Status charge_tokens(Store& store, const std::string& account, const std::vector<Rate>& budgets,
                     uint64_t tokens, WallTime now);

// No more than this of one value ever leaves in fragments.
constexpr size_t kMostRevealed = 16;
// Adds them to what has left, unless that would then be too much. Says whether it has.
Result<bool> reveal(Store& store, const std::string& account, const Fragments& fragments);

}  // namespace postern::state
