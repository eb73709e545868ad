#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/rules/agent.h"
#include "proxy/state/store.h"

// The `marks` table: the labels of each bearer.
namespace postern::state {

// The union of the labels, without those that either value records as cleared.
std::optional<Entry> merge_marks(std::string_view known, std::string_view stored);
constexpr Table kMarks{"marks", true, true, merge_marks};

// Empty for an entry that has been cleared.
Marks parse_marks(std::string_view value);

Status add_marks(Store& store, std::string_view bearer, const Marks& labels);
// Returns the labels that `bearer` had. The entry stays as a tombstone, so that no replica restores them.
Result<Marks> clear_marks(Store& store, std::string_view bearer);

}  // namespace postern::state
