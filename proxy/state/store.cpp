#include "proxy/state/store.h"

namespace postern::state {

Status Store::update(const Table& table, std::string_view key, const Change& change) {
  constexpr int kMostTries = 200;
  // The first try guesses that there is no value, and so learns what there is.
  std::string expected;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const std::optional<Entry> desired = change(expected);
    if (!desired && tries > 0) return Ok{};
    Result<std::string> found = exchange(table, key, expected, desired.value_or(Entry()));
    if (!found) return found.error();
    if (*found == expected) return Ok{};
    expected = std::move(*found);
  }
  return Error{"too many processes are changing one entry"};
}

Status Store::put(const Table& table, std::string_view key, const Entry& entry) {
  return update(table, key, [&](const std::string& /*value*/) { return entry; });
}

Result<std::string> Backend::exchange(const Table& table, std::string_view key, std::string_view expected,
                                      const Entry& desired) {
  const ConditionalWrite write{std::string(key), std::string(expected), desired};
  Result<std::vector<std::string>> found = exchange_batch(table, {&write, 1});
  if (!found) return found.error();
  return std::move(found->front());
}

}  // namespace postern::state
