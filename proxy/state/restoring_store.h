#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "proxy/state/store.h"

namespace postern::state {

// A Backend that does not go back in time. For each table that has `Table::merge`, it remembers the values
// that this process has read or written, and writes back what the backend has lost before a caller can see
// the loss. It also records every failure of the backend. Not thread-safe.
class RestoringStore final : public Store {
 public:
  static constexpr size_t kMaxBatchSize = 1000;

  explicit RestoringStore(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  Result<std::string> exchange(const Table& table, std::string_view key, std::string_view expected,
                               const Entry& desired) override;
  Result<Entries> list(const Table& table) override;
  Result<Entries> revisions() override;
  void join(const Membership& membership) override { backend_->join(membership); }

  // The backend's latest error, until maintain() has found each table that failed to be writable.
  const Status& get_status() const { return status_; }
  // Probes the backend, and reads one known entry of each table. After a loss or a reconnect, restores all
  // tables. Call it periodically.
  Status maintain();

 private:
  struct KnownTable {
    Table table;
    Entries entries;
    std::string last_sampled_key;

    std::optional<Entry> merge(std::string_view key, std::string_view stored) const;
    void remember(std::string_view key, std::string_view value);
    // Advances to the next key that could be restored, and erases the entries before it that could not.
    std::optional<std::string> select_sample_key();
  };

  KnownTable& get_known_table(const Table& table);
  // Returns the value of `key` once it includes the known one. `stored` is the value that was just read.
  Result<std::string> restore_entry(KnownTable& known, std::string_view key, std::string stored);
  Status restore_batch(KnownTable& known, std::span<const ConditionalWrite> writes, Entries& entries);
  Status probe_tables();
  void report_loss(const Table& table);
  template <class T>
  Result<T> record_failure(const Table& table, Result<T> result);

  std::unique_ptr<Backend> backend_;
  std::map<std::string_view, KnownTable> known_tables_;
  std::map<std::string_view, Table> failed_tables_;
  Status status_ = Ok{};
  uint64_t restored_connection_count_ = 0;
  bool has_lost_data_ = false;  // until all tables have been restored
};

}  // namespace postern::state
