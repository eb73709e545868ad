#include "proxy/state/redis_store.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>

#include "base/crypto.h"
#include "base/encoding.h"
#include "proxy/state/redis_connection.h"
#include "proxy/state/revision.h"

namespace postern::state {
namespace {

using Words = RedisConnection::Words;

// A table is a hash, with the expiries in a sorted set beside it. KEYS: those two and the revisions. ARGV[1]:
// now.
constexpr std::string_view kSweep = R"(
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', ARGV[1])) do
    redis.call('HDEL', KEYS[1], key)
    redis.call('ZREM', KEYS[2], key)
  end)";
constexpr std::string_view kList = R"(
  return redis.call('HGETALL', KEYS[1]))";
constexpr std::string_view kExchange = R"(
  local name, revision, max_revision_bytes = unpack(ARGV, 2, 4)
  local found_values, is_changed = {}, false
  for index = 5, #ARGV, 4 do
    local key, expected, value, expiry = unpack(ARGV, index, index + 3)
    local found = redis.call('HGET', KEYS[1], key) or ''
    found_values[#found_values + 1] = found
    if found == expected and (found ~= '' or value ~= '') then
      is_changed = true
      if value == '' then redis.call('HDEL', KEYS[1], key) else redis.call('HSET', KEYS[1], key, value) end
      if value == '' or expiry == '' then redis.call('ZREM', KEYS[2], key) else redis.call('ZADD', KEYS[2], expiry, key) end
    end
  end
  if is_changed and revision ~= '' then
    revision = revision .. (redis.call('HGET', KEYS[3], name) or '')
    redis.call('HSET', KEYS[3], name, revision:sub(1, tonumber(max_revision_bytes)))
  end
  return found_values)";
// KEYS: a table and `fleet`. It has no sweep, because Redis checks `maxmemory` only for a script's first
// write.
constexpr std::string_view kProbe = R"(
  redis.call('HSET', KEYS[1], '', '')
  redis.call('HDEL', KEYS[1], '')
  return redis.call('HKEYS', KEYS[2]))";

// The braces keep all keys in one slot of a cluster.
std::string key_of(std::string_view table) {
  return fmt::format("{{postern}}:{}:{}", Store::kFormatVersion, table);
}

Result<Entries> as_entries(const Result<Words>& words) {
  if (!words) return words.error();
  Entries entries;
  for (size_t i = 0; i + 1 < words->size(); i += 2) entries.emplace((*words)[i], (*words)[i + 1]);
  return entries;
}

class RedisStore final : public Backend {
 public:
  RedisStore(RedisUrl url, const std::vector<Path>& ca_files) : connection_(std::move(url), ca_files) {}

  void join(const Membership& membership) override {
    if (membership_) {
      for (const std::string& hash : membership_->keys) {
        if (!std::ranges::contains(membership.keys, hash)) dropped_.push_back(hash);
      }
    }
    membership_ = membership;
    connection_.close();
  }

  Result<Words> exchange_batch(const Table& table, std::span<const ConditionalWrite> writes) override {
    std::string revision;
    for (const ConditionalWrite& write : writes) {
      if (table.is_watched && revision.size() < kLongestRevision) revision += revision_line(write.key);
    }
    Words arguments = {std::string(table.name), revision, std::to_string(kLongestRevision)};
    for (const auto& [key, expected, desired] : writes) {
      arguments.insert(arguments.end(),
                       {key, expected, desired.value,
                        desired.until == kForever ? "" : std::to_string(to_millis(desired.until))});
    }
    Result<Words> found = run(kExchange, table, arguments);
    if (found && found->size() != writes.size())
      return Error{fmt::format("Redis returned {} values for {} keys", found->size(), writes.size())};
    return found;
  }

  Status probe(const Table& table) override {
    const Result<Words> fleet_keys =
        ask({"EVAL", std::string(kProbe), "2", key_of(table.name), key_of(kFleet.name)});
    if (!fleet_keys) return fleet_keys.error();
    // The database was emptied. The next command reconnects, which joins again.
    if (membership_ && fleet_keys->empty()) connection_.close();
    return Ok{};
  }

  uint64_t get_connection_count() const override { return connection_count_; }
  bool is_remote() const override { return true; }

  Result<Entries> list(const Table& table) override { return as_entries(run(kList, table, {})); }
  Result<Entries> revisions() override { return as_entries(ask({"HGETALL", key_of("revisions")})); }

 private:
  Result<Words> run(std::string_view script, const Table& table, const Words& arguments) {
    Words command = {"EVAL",
                     std::string(kSweep).append(script),
                     "3",
                     key_of(table.name),
                     key_of(table.name) + ":expiry",
                     key_of("revisions"),
                     std::to_string(to_millis(wall_now()))};
    command.append_range(arguments);
    return ask(command);
  }

  // After a failure, the jobs that have queued up behind it fail at once.
  Result<Words> ask(const Words& command) {
    constexpr auto kPause = std::chrono::milliseconds(250);
    if (net::Clock::now() < next_try_) return failure_;
    const Status ready = connection_.is_open() || is_joining_ ? Ok{} : connect();
    Result<Words> answer = ready ? connection_.ask(command) : ready.error();
    if (answer) return answer;
    connection_.close();
    next_try_ = net::Clock::now() + kPause;
    return failure_ = answer.error();
  }

  Status connect() {
    ++connection_count_;
    if (Status opened = connection_.open(); !opened || !membership_) return opened;
    is_joining_ = true;
    Status joined = agree("keys", membership_->keys);
    if (joined) joined = agree("ca", membership_->authorities);
    is_joining_ = false;
    is_member_ = is_member_ || joined;
    if (joined) dropped_.clear();
    return joined;
  }

  Status agree(std::string_view what, const Words& own) {
    bool differs = false;
    bool was_empty = false;
    Status updated = update(kFleet, what, [&](const std::string& known) {
      was_empty = known.empty();
      differs = !is_member_ && !known.empty() &&
                std::ranges::none_of(own, [&](const std::string& hash) { return known.contains(hash); });
      Entry all{known};
      for (const std::string& hash : dropped_) all.value = replaced(all.value, hash + " ", "");
      for (const std::string& hash : own) all.value += known.contains(hash) ? "" : hash + " ";
      return differs || all.value == known ? std::nullopt : std::optional(all);
    });
    if (updated && was_empty && what == "keys") {
      spdlog::warn(
          "the store is empty: Redis is new or has lost its data. Only the revocations, marks and budgets "
          "that a "
          "running replica knows are restored");
    }
    if (!differs) return updated;
    return Error{fmt::format(
        "{} in Redis: their `{}` is not this one's. Give all the same, or stop all and delete the key {}",
        kCannotJoin, what, key_of(kFleet.name))};
  }

  RedisConnection connection_;
  std::optional<Membership> membership_;
  Words dropped_;  // keys of its own, which no newcomer may bring back
  uint64_t connection_count_ = 0;
  bool is_joining_ = false;
  bool is_member_ = false;
  net::Time next_try_;
  Error failure_;
};

}  // namespace

std::unique_ptr<Backend> make_redis_store(RedisUrl url, const std::vector<Path>& ca_files) {
  return std::make_unique<RedisStore>(std::move(url), ca_files);
}

std::unique_ptr<Backend> open_store(const std::string& location, const std::vector<Path>& ca_files) {
  return location.starts_with('/') ? make_embedded_store(location)
                                   : make_redis_store(*RedisUrl::parse(location), ca_files);
}

}  // namespace postern::state
