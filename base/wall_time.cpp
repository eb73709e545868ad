#include "base/wall_time.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/text.h"

namespace postern {
namespace {

namespace chrono = std::chrono;

// Whether `text` starts as `shape` does, in which 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text.substr(0, shape.size()), shape,
                            [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; });
}

int digits_at(std::string_view text, size_t at, size_t count = 2) {
  return static_cast<int>(parse_decimal(text.substr(at, count)).value_or(0));
}

// partial-time time-offset
std::optional<chrono::seconds> parse_time_of_day(std::string_view text) {
  if (!has_shape(text, "00:00:00")) return std::nullopt;
  const auto minutes_at = [&](size_t at) {
    return chrono::minutes(60 * digits_at(text, at) + digits_at(text, at + 3));
  };
  const chrono::seconds local = minutes_at(0) + chrono::seconds(digits_at(text, 6));
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(".0123456789", 8)));
  if (iequals(text, "Z")) return local;
  if (text.size() != 6 || !contains("+-", text.front()) || !has_shape(text.substr(1), "00:00"))
    return std::nullopt;
  return text.front() == '+' ? local - minutes_at(1) : local + minutes_at(1);
}

}  // namespace

int64_t to_millis(WallTime time) {
  return chrono::duration_cast<Duration>(time.time_since_epoch()).count();
}

WallTime from_millis(int64_t millis) {
  return millis >= to_millis(kForever) ? kForever : WallTime(Duration(std::max<int64_t>(millis, 0)));
}

std::string format_time(WallTime time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(chrono::system_clock::to_time_t(time)));
}

std::optional<WallTime> parse_time(std::string_view text) {
  constexpr std::string_view kDate = "0000-00-00";
  if (!has_shape(text, kDate)) return std::nullopt;
  const chrono::year_month_day date =
      chrono::year(digits_at(text, 0, 4)) / digits_at(text, 5) / digits_at(text, 8);
  std::optional<chrono::seconds> time = chrono::seconds(0);
  if (text.size() > kDate.size()) {
    time =
        contains("Tt ", text[kDate.size()]) ? parse_time_of_day(text.substr(kDate.size() + 1)) : std::nullopt;
  }
  if (!date.ok() || !time) return std::nullopt;
  return from_millis(Duration(chrono::sys_days(date).time_since_epoch() + *time).count());
}

}  // namespace postern
