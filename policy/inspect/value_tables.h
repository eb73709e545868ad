#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace postern {

// A value that must not leave.
struct ProtectedValue {
  std::string detector;  // the name under which it is reported
  std::string_view value;
};

// One or two tables that together know exactly these values. A renewal adds one value to what may be
// thousands. So a large first table is shared with the previous policy, and only the values since then go
// into a second.
template <class Table>
class ValueTables {
 public:
  // Fewer are built in some milliseconds, which is not worth a second pass over every text.
  static constexpr size_t kFewestShared = 64;

  // No value may be there twice. `make(values, is_first)` gives a table. `previous` may be null.
  template <class Make>
  ValueTables(const std::vector<ProtectedValue>& values, const ValueTables* previous, Make make) {
    if (previous != nullptr && previous->in_first_) {
      const Known& known = *previous->in_first_;
      std::vector<ProtectedValue> fresh;
      for (const ProtectedValue& value : values) {
        if (!known.contains(key_of(value))) fresh.push_back(value);
      }
      // At this bound, the second tables have cost as much as a new first one.
      if (values.size() - fresh.size() == known.size() && fresh.size() * fresh.size() <= 2 * known.size()) {
        in_first_ = previous->in_first_;
        tables_ = {previous->tables_.front()};
        if (!fresh.empty()) tables_.push_back(std::make_shared<const Table>(make(fresh, false)));
        return;
      }
    }
    tables_ = {std::make_shared<const Table>(make(values, true))};
    if (values.size() < kFewestShared) return;
    const auto known = std::make_shared<Known>();
    for (const ProtectedValue& value : values) known->insert(key_of(value));
    in_first_ = known;
  }

  const std::vector<std::shared_ptr<const Table>>& all() const { return tables_; }

 private:
  using Known = std::unordered_set<std::string>;

  static std::string key_of(const ProtectedValue& value) {
    return (value.detector + '\0').append(value.value);
  }

  std::vector<std::shared_ptr<const Table>> tables_;
  std::shared_ptr<const Known> in_first_;  // if that is worth sharing
};

}  // namespace postern
