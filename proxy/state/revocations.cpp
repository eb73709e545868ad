#include "proxy/state/revocations.h"

#include <algorithm>

#include "base/text.h"

namespace postern::state {
namespace {

// Empty if `value` is missing or corrupt.
std::optional<WallTime> parse_revocation_time(std::string_view value) {
  const std::optional<uint64_t> millis = parse_decimal(value);
  if (!millis || *millis >= static_cast<uint64_t>(to_millis(kForever))) return std::nullopt;
  return from_millis(static_cast<int64_t>(*millis));
}

Entry serialize_revocation_time(WallTime time) {
  return {std::to_string(to_millis(time))};
}

}  // namespace

std::optional<Entry> merge_revocations(std::string_view known, std::string_view stored) {
  if (!stored.empty() && parse_revocation_time(stored) >= parse_revocation_time(known)) return std::nullopt;
  return Entry{std::string(known)};
}

Revocation Revocation::parse(std::string_view value, std::string_view undo_value) {
  if (value.empty()) return {};
  const WallTime time = parse_revocation_time(value).value_or(kForever);
  return {time, parse_revocation_time(undo_value) < time};
}

Result<Revocation> get_revocation(Store& store, std::string_view key) {
  const Result<std::string> value = store.get(kRevocations, key);
  if (!value) return value.error();
  if (value->empty()) return Revocation();
  const Result<std::string> undo_value = store.get(kRevocations, make_undo_key(key));
  if (!undo_value) return undo_value.error();
  return Revocation::parse(*value, *undo_value);
}

Status revoke(Store& store, std::string_view key, WallTime time) {
  // The result exceeds the previous time, and so any undo, even if this clock is behind.
  return store.update(kRevocations, key, [&](const std::string& value) {
    return serialize_revocation_time(
        std::max(time, parse_revocation_time(value).value_or(WallTime()) + Duration(1)));
  });
}

Result<bool> undo_revocation(Store& store, std::string_view key) {
  const Result<Revocation> revocation = get_revocation(store, key);
  if (!revocation) return revocation.error();
  if (!revocation->is_active) return false;
  const WallTime time = revocation->time.value_or(kForever);
  if (time == kForever)
    return Error{"the stored revocation is corrupt; revoke the agent again, then undo that"};
  const Status updated = store.update(kRevocations, make_undo_key(key), [&](const std::string& value) {
    return parse_revocation_time(value) < time ? std::optional(serialize_revocation_time(time))
                                               : std::nullopt;
  });
  if (!updated) return updated.error();
  return true;
}

}  // namespace postern::state
