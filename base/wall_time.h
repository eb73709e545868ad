#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace postern {

using Duration = std::chrono::milliseconds;
// For what is stored or shared, and for what must expire while a laptop sleeps.
using WallTime = std::chrono::system_clock::time_point;
constexpr WallTime kForever = WallTime::max();

inline WallTime wall_now() {
  return std::chrono::system_clock::now();
}

// Milliseconds since 1970, as they are stored. What the clock cannot hold is kForever.
int64_t to_millis(WallTime time);
WallTime from_millis(int64_t millis);

// RFC 3339, in UTC, to the second.
std::string format_time(WallTime time);
// RFC 3339, or a date alone, which stands for its start in UTC.
std::optional<WallTime> parse_time(std::string_view text);

}  // namespace postern
