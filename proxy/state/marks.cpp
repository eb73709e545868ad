#include "proxy/state/marks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <vector>

#include "base/text.h"

namespace postern::state {
namespace {

// LABEL,LABEL DAY [MARKED_AT CLEARED_AT], with the times in milliseconds.
struct MarksRecord {
  std::set<std::string> labels;
  WallTime day;  // of the latest marking or clearing
  bool has_times = false;
  int64_t marked_at = 0;  // the start of `day` unless `has_times`
  int64_t cleared_at = 0;

  static MarksRecord parse(std::string_view value) {
    const std::vector<std::string_view> fields = split(value, ' ');
    const auto parse_millis = [&](size_t index) {
      return static_cast<int64_t>(
          std::min<uint64_t>(parse_decimal(fields[index]).value_or(0), INT64_MAX - 1));
    };
    MarksRecord record{{std::from_range, parse_marks(value)}};
    if (fields.size() > 1) record.day = parse_time(fields[1]).value_or(WallTime());
    record.has_times = fields.size() > 3;
    record.marked_at = record.has_times ? parse_millis(2) : to_millis(record.day);
    record.cleared_at = record.has_times ? parse_millis(3) : 0;
    return record;
  }

  // At least 30 days after the latest marking.
  WallTime get_expiry() const { return std::min(day, wall_now()) + std::chrono::days(31); }

  Entry serialize() const {
    return {fmt::format("{} {} {} {}", fmt::join(labels, ","), format_time(day).substr(0, 10), marked_at,
                        cleared_at),
            get_expiry()};
  }
};

WallTime get_today() {
  return std::chrono::floor<std::chrono::days>(wall_now());
}

}  // namespace

Marks parse_marks(std::string_view value) {
  const std::vector<std::string_view> labels = split_list(value.substr(0, value.find(' ')));
  return {labels.begin(), labels.end()};
}

std::optional<Entry> merge_marks(std::string_view known, std::string_view stored) {
  constexpr int64_t kMillisPerDay = Duration(std::chrono::days(1)).count();
  const MarksRecord earlier = MarksRecord::parse(known);
  const MarksRecord current = MarksRecord::parse(stored);
  if (earlier.get_expiry() <= wall_now()) return std::nullopt;

  MarksRecord merged{.day = std::max(earlier.day, current.day),
                     .marked_at = std::max(earlier.marked_at, current.marked_at),
                     .cleared_at = std::max(earlier.cleared_at, current.cleared_at)};
  // A record's labels survive if it was written after the latest clearing.
  const auto add_surviving_labels = [&](const MarksRecord& record, int64_t marked_at) {
    if (record.cleared_at == merged.cleared_at || marked_at > merged.cleared_at)
      merged.labels.insert_range(record.labels);
  };
  add_surviving_labels(earlier, earlier.marked_at);
  add_surviving_labels(current, current.marked_at + (current.has_times ? 0 : kMillisPerDay));

  const bool has_lost_times =
      stored.empty() ||
      (current.has_times && (merged.marked_at > current.marked_at || merged.cleared_at > current.cleared_at));
  if (merged.labels == current.labels && !has_lost_times) return std::nullopt;
  return merged.serialize();
}

Status add_marks(Store& store, std::string_view bearer, const Marks& labels) {
  return store.update(kMarks, bearer, [&](const std::string& value) -> std::optional<Entry> {
    MarksRecord record = MarksRecord::parse(value);
    const size_t label_count = record.labels.size();
    record.labels.insert_range(labels);
    // Known labels are written again once a day, and not for every request.
    if (record.labels.size() == label_count && record.day >= get_today()) return std::nullopt;
    record.day = std::max(record.day, get_today());
    record.marked_at = std::max({to_millis(wall_now()), record.marked_at, record.cleared_at + 1});
    return record.serialize();
  });
}

Result<Marks> clear_marks(Store& store, std::string_view bearer) {
  Marks labels;
  const Status updated = store.update(kMarks, bearer, [&](const std::string& value) -> std::optional<Entry> {
    labels = parse_marks(value);
    if (labels.empty()) return std::nullopt;
    MarksRecord record = MarksRecord::parse(value);
    record.labels.clear();
    record.day = std::max(record.day, get_today());
    record.cleared_at = std::max({to_millis(wall_now()), record.marked_at, record.cleared_at + 1});
    return record.serialize();
  });
  if (!updated) return updated.error();
  return labels;
}

}  // namespace postern::state
