#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <sys/file.h>
#include <map>
#include <memory>
#include <utility>

#include "proxy/state/revision.h"
#include "proxy/state/store.h"

namespace postern::state {
namespace {

constexpr std::string_view kSchema = R"(
  CREATE TABLE IF NOT EXISTS entries (
    name TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, until INTEGER NOT NULL, PRIMARY KEY (name, key)
  ) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS expiry ON entries (until);
)";
constexpr Table kRevisions{"revisions"};

// Write-ahead logging lets readers pass a writer, and leaves the file whole wherever a process is killed.
class EmbeddedStore final : public Backend {
 public:
  explicit EmbeddedStore(Path file) : file_(std::move(file)) {}

  Result<std::vector<std::string>> exchange_batch(const Table& table,
                                                  std::span<const ConditionalWrite> writes) override {
    close_if_moved();
    std::vector<std::string> found_values;
    bool is_in_transaction = false;
    for (const auto& [key, expected, desired] : writes) {
      Result<std::string> found = read(table, key);
      const auto is_change = [&] {
        return found && *found == expected && desired.value.size() + expected.size() > 0;
      };
      // Reads do not take the write lock, so the value is read again under it.
      if (is_change() && !std::exchange(is_in_transaction, true)) {
        if (const Status begun = begin_transaction(table); !begun) return begun.error();
        found = read(table, key);
      }
      if (!found) return found.error();
      if (const Status written = is_change() ? write(table, key, desired) : Ok{}; !written)
        return written.error();
      found_values.push_back(std::move(*found));
    }
    if (const Status committed = is_in_transaction ? script("COMMIT") : Ok{}; !committed)
      return committed.error();
    return found_values;
  }

  // The row has expired, so the same transaction deletes it.
  Status probe(const Table& table) override {
    close_if_moved();
    Status status = begin_transaction(table);
    if (status) status = write({table.name}, "", {});
    return status ? script("COMMIT") : status;
  }

  uint64_t get_connection_count() const override { return open_count_; }
  bool is_remote() const override { return false; }

  Result<Entries> list(const Table& table) override {
    close_if_moved();
    return query("SELECT key, value FROM entries WHERE name = ? AND until > ?", {table.name, now()});
  }

  Result<Entries> revisions() override { return list(kRevisions); }

 private:
  static std::string now() { return std::to_string(to_millis(wall_now())); }

  Status begin_transaction(const Table& table) {
    return script(table.is_precious ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                                    : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE");
  }

  Result<std::string> read(const Table& table, std::string_view key) {
    const Result<Entries> rows = query(
        "SELECT key, value FROM entries WHERE name = ? AND key = ? AND until > ?", {table.name, key, now()});
    if (!rows) return rows.error();
    return rows->empty() ? "" : rows->begin()->second;
  }

  Status write(const Table& table, std::string_view key, const Entry& entry) {
    const std::string until = std::to_string(entry.value.empty() ? 0 : to_millis(entry.until));
    Result<Entries> done =
        query("REPLACE INTO entries VALUES (?, ?, ?, ?)", {table.name, key, entry.value, until});
    if (done) done = query("DELETE FROM entries WHERE until <= ?", {now()});
    if (!done) return done.error();
    if (!table.is_watched) return Ok{};
    const Result<std::string> last = read(kRevisions, table.name);
    if (!last) return last.error();
    return write(kRevisions, table.name, {(revision_line(key) + *last).substr(0, kLongestRevision)});
  }

  // Other processes go by the name, and would never see what is in a file that has been deleted or replaced.
  void close_if_moved() {
    int has_moved = 0;
    if (database_) sqlite3_file_control(database_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved != 0) close();
  }

  void close() {
    statements_.clear();
    database_.reset();
  }

  Status open() {
    constexpr int kPatience = 3000;
    if (database_) return Ok{};
    // SQLite gives its other files this one's mode.
    if (!std::filesystem::exists(file_)) Fd(::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    sqlite3* opened = nullptr;
    const int result =
        sqlite3_open_v2(file_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    ++open_count_;
    if (result != SQLITE_OK) return failure();
    sqlite3_busy_timeout(opened, kPatience);
    // A proxy that has been taken over may have written the file.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int feature :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW})
      sqlite3_db_config(opened, feature, 0, nullptr);

    const auto read_version = [&] { return query("SELECT user_version, '' FROM pragma_user_version", {}); };
    const Result<Entries> version = read_version();
    if (!version) return version.error();
    if (version->contains(std::to_string(kFormatVersion))) return Ok{};
    if (!version->contains("0")) return failure("only a later release of Postern can read it");
    // A change of the journal's mode does not wait for other processes.
    const Fd lock(::open((file_.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!lock || flock(lock.get(), LOCK_EX) != 0) return failure("it cannot be locked");
    if (const Result<Entries> since = read_version(); !since || !since->contains("0"))
      return since ? Status(Ok{}) : since.error();
    // By way of MEMORY, so that no rollback journal is needed.
    return script(fmt::format("PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {} "
                              "PRAGMA user_version = {}; COMMIT",
                              kSchema, kFormatVersion)
                      .c_str());
  }

  Status script(const char* sql) {
    if (Status opened = open(); !opened) return opened;
    return sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr) == SQLITE_OK ? Status(Ok{})
                                                                                      : failure();
  }

  // Gives the first two columns of each row.
  Result<Entries> query(std::string_view sql, std::initializer_list<std::string_view> arguments) {
    if (const Status opened = open(); !opened) return opened.error();
    auto& prepared = statements_[sql];
    sqlite3_stmt* statement = prepared.get();
    if (statement == nullptr) {
      if (sqlite3_prepare_v2(database_.get(), sql.data(), static_cast<int>(sql.size()), &statement,
                             nullptr) != SQLITE_OK)
        return failure();
      prepared.reset(statement);
    }
    int index = 0;
    for (const std::string_view argument : arguments)
      sqlite3_bind_text(statement, ++index, argument.empty() ? "" : argument.data(),
                        static_cast<int>(argument.size()), nullptr);
    const auto column = [&](int at) {
      return reinterpret_cast<const char*>(sqlite3_column_text(statement, at));
    };
    Entries rows;
    int result = 0;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) rows.emplace(column(0), column(1));
    if (result != SQLITE_DONE) return failure();
    sqlite3_reset(statement);
    return rows;
  }

  // Closing rolls back what was begun, and the next call starts afresh.
  Error failure(const char* cause = nullptr) {
    Error error{fmt::format("{}: {}", file_.filename().string(),
                            cause != nullptr ? cause : sqlite3_errmsg(database_.get()))};
    close();
    return error;
  }

  Path file_;
  uint64_t open_count_ = 0;
  Owned<sqlite3, sqlite3_close_v2> database_;
  std::map<std::string_view, Owned<sqlite3_stmt, sqlite3_finalize>> statements_;
};

}  // namespace

std::unique_ptr<Backend> make_embedded_store(Path file) {
  return std::make_unique<EmbeddedStore>(std::move(file));
}

}  // namespace postern::state
