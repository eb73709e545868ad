#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

// A watched table's revision has a line for each of its latest changes, the newest first: a random text and
// the key. So a watcher reads only what has changed.
namespace postern::state {

// A store cuts it off there.
constexpr size_t kLongestRevision = 4 << 10;

// It goes before the table's last revision.
std::string revision_line(std::string_view key);

// None if `revision` does not reach back to `known`.
std::optional<std::set<std::string>> keys_changed(std::string_view revision, std::string_view known);

}  // namespace postern::state
