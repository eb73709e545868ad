#include "proxy/state/restoring_store.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace postern::state {
namespace {

// Probed when no particular table is in doubt. It never has an entry.
constexpr Table kProbeTable{"probe"};
constexpr int kMaxRestoreAttempts = 200;

Error make_contention_error(const Table& table) {
  return {fmt::format("an entry of table `{}` changed {} times while it was being restored", table.name,
                      kMaxRestoreAttempts)};
}

}  // namespace

std::optional<Entry> RestoringStore::KnownTable::merge(std::string_view key, std::string_view stored) const {
  const auto known = entries.find(key);
  return known == entries.end() || known->second == stored ? std::nullopt
                                                           : table.merge(known->second, stored);
}

void RestoringStore::KnownTable::remember(std::string_view key, std::string_view value) {
  if (value.empty()) {
    entries.erase(std::string(key));
  } else {
    entries[std::string(key)] = value;
  }
}

std::optional<std::string> RestoringStore::KnownTable::select_sample_key() {
  for (auto entry = entries.upper_bound(last_sampled_key); !entries.empty(); entry = entries.erase(entry)) {
    if (entry == entries.end()) entry = entries.begin();
    if (table.merge(entry->second, "")) return last_sampled_key = entry->first;
  }
  return std::nullopt;
}

template <class T>
Result<T> RestoringStore::record_failure(const Table& table, Result<T> result) {
  if (!result) {
    failed_tables_.emplace(table.name, table);
    status_ = result.error();
  }
  return result;
}

RestoringStore::KnownTable& RestoringStore::get_known_table(const Table& table) {
  return known_tables_.try_emplace(table.name, KnownTable{table}).first->second;
}

Result<std::string> RestoringStore::exchange(const Table& table, std::string_view key,
                                             std::string_view expected, const Entry& desired) {
  if (table.merge == nullptr) return record_failure(table, backend_->exchange(table, key, expected, desired));
  KnownTable& known = get_known_table(table);
  for (int attempt = 0; attempt < kMaxRestoreAttempts; ++attempt) {
    // If `expected` lacks something that is known, it can match only after a loss, so the key is only read.
    const bool is_outdated = known.merge(key, expected).has_value();
    Result<std::string> found = record_failure(
        table, is_outdated ? backend_->get(table, key) : backend_->exchange(table, key, expected, desired));
    if (!found) return found;
    if (!is_outdated && *found == expected) {
      known.remember(key, desired.value);
      return found;
    }
    found = restore_entry(known, key, std::move(*found));
    if (!found || *found != expected) return found;
  }
  return make_contention_error(table);
}

Result<std::string> RestoringStore::restore_entry(KnownTable& known, std::string_view key,
                                                  std::string stored) {
  for (int attempt = 0; attempt < kMaxRestoreAttempts; ++attempt) {
    const std::optional<Entry> merged = known.merge(key, stored);
    if (merged) {
      report_loss(known.table);
      Result<std::string> found =
          record_failure(known.table, backend_->exchange(known.table, key, stored, *merged));
      if (!found) return found;
      if (*found != stored) {
        stored = std::move(*found);
        continue;
      }
      stored = merged->value;
    }
    known.remember(key, stored);
    return stored;
  }
  return make_contention_error(known.table);
}

Result<Entries> RestoringStore::list(const Table& table) {
  Result<Entries> entries = record_failure(table, backend_->list(table));
  if (!entries || table.merge == nullptr) return entries;
  KnownTable& known = get_known_table(table);
  std::vector<ConditionalWrite> writes;
  for (const auto& [key, value] : known.entries) {
    const auto entry = entries->find(key);
    const std::string_view stored = entry == entries->end() ? std::string_view() : entry->second;
    if (std::optional<Entry> merged = known.merge(key, stored))
      writes.push_back({key, std::string(stored), std::move(*merged)});
  }
  if (!writes.empty()) report_loss(table);
  for (size_t offset = 0; offset < writes.size(); offset += kMaxBatchSize) {
    const auto batch = std::span(writes).subspan(offset, std::min(kMaxBatchSize, writes.size() - offset));
    if (const Status restored = restore_batch(known, batch, *entries); !restored) return restored.error();
  }
  if (!writes.empty()) spdlog::info("restored {} entries of table `{}`", writes.size(), table.name);
  known.entries = *entries;
  return entries;
}

Status RestoringStore::restore_batch(KnownTable& known, std::span<const ConditionalWrite> writes,
                                     Entries& entries) {
  const Result<std::vector<std::string>> found =
      record_failure(known.table, backend_->exchange_batch(known.table, writes));
  if (!found) return found.error();
  for (size_t index = 0; index < writes.size(); ++index) {
    const auto& [key, expected, desired] = writes[index];
    Result<std::string> value = (*found)[index] == expected ? Result<std::string>(desired.value)
                                                            : restore_entry(known, key, (*found)[index]);
    if (!value) return value.error();
    if (value->empty()) {
      entries.erase(key);
    } else {
      entries[key] = std::move(*value);
    }
  }
  return Ok{};
}

Result<Entries> RestoringStore::revisions() {
  return record_failure(kProbeTable, backend_->revisions());
}

Status RestoringStore::probe_tables() {
  if (backend_->is_remote()) failed_tables_.emplace(kProbeTable.name, kProbeTable);
  for (const auto& [name, table] : failed_tables_) {
    status_ = backend_->probe(table);
    if (!status_) return status_;
  }
  failed_tables_.clear();
  return Ok{};
}

Status RestoringStore::maintain() {
  if (Status writable = probe_tables(); !writable) return writable;
  // Redis evicts a table as a whole, so any one entry shows that.
  for (auto& [name, known] : known_tables_) {
    const std::optional<std::string> key = known.select_sample_key();
    if (!key) continue;
    if (const Result<std::string> value = get(known.table, *key); !value) return value.error();
  }
  const uint64_t connection_count = backend_->get_connection_count();
  if (!has_lost_data_ && connection_count == restored_connection_count_) return Ok{};
  for (const auto& [name, known] : known_tables_) {
    if (known.entries.empty()) continue;
    if (const Result<Entries> entries = list(known.table); !entries) return entries.error();
  }
  restored_connection_count_ = connection_count;
  has_lost_data_ = false;
  return Ok{};
}

void RestoringStore::report_loss(const Table& table) {
  if (std::exchange(has_lost_data_, true)) return;
  spdlog::warn(
      "the store has lost data: table `{}` was emptied, evicted or rolled back. Restoring the entries that "
      "this "
      "process knows",
      table.name);
}

}  // namespace postern::state
