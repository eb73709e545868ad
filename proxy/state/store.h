#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/owned.h"
#include "base/wall_time.h"

namespace postern::state {

struct Entry {
  std::string value;  // empty if there is none
  WallTime until = kForever;
};

struct Table {
  std::string_view name;
  bool is_watched = false;   // every change gives it a new revision
  bool is_precious = false;  // a change is on the disk before it counts
  // Set for a table that RestoringStore restores. `known` is a value that one key had earlier, and `stored`
  // is its current value, possibly empty. Returns the entry to write if `stored` has lost something.
  std::optional<Entry> (*merge)(std::string_view known, std::string_view stored) = nullptr;
};

using Entries = std::map<std::string, std::string, std::less<>>;

// What a replica must have in common with those before it. These are hashes, and one of each in common will
// do, so that they can be rotated.
struct Membership {
  std::vector<std::string> keys;
  std::vector<std::string> authorities;
};

// Tables of texts that processes share. Each call blocks, and one thread makes them all.
class Store : Pinned {
 public:
  // Of the tables and their values, as docs/reference/state.md describes them.
  static constexpr int kFormatVersion = 1;

  virtual ~Store() = default;

  // Writes `desired` if the key holds `expected`, and says what it held. This is the one way to write.
  virtual Result<std::string> exchange(const Table& table, std::string_view key, std::string_view expected,
                                       const Entry& desired) = 0;
  virtual Result<Entries> list(const Table& table) = 0;
  // By the names of the watched tables.
  virtual Result<Entries> revisions() = 0;
  // From here on it is of use only if this fits the other replicas'. A member can bring in new hashes.
  virtual void join(const Membership& /*membership*/) {}

  Result<std::string> get(const Table& table, std::string_view key) { return exchange(table, key, "", {}); }

  // Says what is to take a value's place, or nothing to leave it. It may be asked more than once.
  using Change = std::function<std::optional<Entry>(const std::string& value)>;
  Status update(const Table& table, std::string_view key, const Change& change);
  Status put(const Table& table, std::string_view key, const Entry& entry);
};

struct ConditionalWrite {
  std::string key;
  std::string expected;
  Entry desired;
};

// A Store that is implemented by a database.
class Backend : public Store {
 public:
  Result<std::string> exchange(const Table& table, std::string_view key, std::string_view expected,
                               const Entry& desired) final;
  // Does exchange() for each of `writes` in one transaction, and returns the value that each key held.
  virtual Result<std::vector<std::string>> exchange_batch(const Table& table,
                                                          std::span<const ConditionalWrite> writes) = 0;
  // Fails if a write to `table` would fail. Changes no entry.
  virtual Status probe(const Table& table) = 0;
  // Increases with each connect or open, after which the database may have other contents.
  virtual uint64_t get_connection_count() const = 0;
  // True if the database is a server, which can become read-only at any time.
  virtual bool is_remote() const = 0;
};

// In SQLite. The file is not opened until it is needed.
std::unique_ptr<Backend> make_embedded_store(Path file);

}  // namespace postern::state
