#include "policy/config/limits.h"

#include <array>
#include <charconv>
#include <span>

#include "base/text.h"
#include "policy/config/schema.h"

namespace postern {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr auto kTimeUnits =
    std::to_array<Unit>({{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}});
constexpr auto kSizeUnits = std::to_array<Unit>({{"", 1},
                                                 {"B", 1},
                                                 {"KB", 1e3},
                                                 {"MB", 1e6},
                                                 {"GB", 1e9},
                                                 {"KiB", 0x1p10},
                                                 {"MiB", 0x1p20},
                                                 {"GiB", 0x1p30}});

constexpr auto kTokenUnits = std::to_array<Unit>({{"", 1}, {"k", 1e3}, {"M", 1e6}});

// A positive amount, small enough for any sum with a clock or an offset.
std::optional<size_t> parse_amount(std::string_view text, std::span<const Unit> units) {
  constexpr double kLargest = 1e12;
  double number = 0;
  const auto parsed =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const std::string_view name = trim(text.substr(parsed.ptr - text.data()));
  for (const Unit& unit : units) {
    const double amount = number * unit.factor;
    if (iequals(unit.name, name) && amount >= 1 && amount <= kLargest) return static_cast<size_t>(amount);
  }
  return std::nullopt;
}

// Beyond these, ordinary bodies would be refused or the stack would not do.
void check_workable(const Limits& limits, const yaml::Node& node) {
  if (limits.held_back < 1 << 20) node.find("held_back")->fail("`held_back` is at least 1MiB");
  if (limits.decoder_memory < 64 << 20)
    node.find("decoder_memory")->fail("`decoder_memory` is at least 64MiB");
  if (limits.memory != 0 && limits.memory < 64 << 20) node.find("memory")->fail("`memory` is at least 64MiB");
  if (limits.nesting > 64) node.find("nesting")->fail("`nesting` is at most 64");
  if (limits.whole_body > limits.held_body) node.fail("`whole_body` cannot be larger than `held_body`");
}

}  // namespace

Result<size_t> parse_count(std::string_view text) {
  const std::optional<uint64_t> count = parse_decimal(text);
  if (!count || *count == 0 || *count > INT32_MAX) return Error{"expected a whole number above zero"};
  return static_cast<size_t>(*count);
}

Result<Duration> parse_duration(std::string_view text) {
  if (const auto amount = parse_amount(text, kTimeUnits)) return Duration(*amount);
  return Error{"expected a time above zero with its unit, such as 500ms, 30s, 10m or 8h"};
}

Result<size_t> parse_size(std::string_view text) {
  if (const auto amount = parse_amount(text, kSizeUnits)) return *amount;
  return Error{"expected a size above zero, such as 64KiB or 1GB"};
}

Result<size_t> parse_tokens(std::string_view text) {
  if (const auto amount = parse_amount(text, kTokenUnits)) return *amount;
  return Error{"expected a number of tokens above zero, such as 5000, 200k or 1.5M"};
}

std::string size_text(size_t bytes) {
  const Unit* largest = kSizeUnits.data();
  for (const Unit& unit : kSizeUnits) {
    if (unit.factor >= largest->factor && bytes % static_cast<size_t>(unit.factor) == 0) largest = &unit;
  }
  return std::to_string(bytes / static_cast<size_t>(largest->factor)).append(" ").append(largest->name);
}

Limits Limits::read(const yaml::Node& node) {
  Limits limits;
  node.allow_keys(keys_of("limits"));
  const auto read_one = [&](std::string_view key, auto& value, auto parse) {
    if (const yaml::Node* given = node.find(key)) value = given->checked(parse(given->text()));
  };
  read_one("head_timeout", limits.head_timeout, parse_duration);
  read_one("idle_timeout", limits.idle_timeout, parse_duration);
  read_one("connect_timeout", limits.connect_timeout, parse_duration);
  read_one("stream_timeout", limits.stream_timeout, parse_duration);
  read_one("pool_timeout", limits.pool_timeout, parse_duration);
  const auto parse_wait = [](std::string_view text) {
    return text == "0s" || text == "0" ? Duration() : parse_duration(text);
  };
  read_one("drain", limits.drain, parse_wait);
  read_one("inspection_time", limits.inspection_time, parse_duration);
  read_one("head_size", limits.head_size, parse_size);
  read_one("audit_file_size", limits.audit_file_size, parse_size);
  read_one("connections", limits.connections, parse_count);
  read_one("agent_connections", limits.agent_connections, parse_count);
  read_one("agent_requests", limits.agent_requests, parse_count);
  read_one("drain_delay", limits.drain_delay, parse_wait);
  read_one("state_grace", limits.state_grace, parse_duration);
  read_one("pool_size", limits.pool_size, parse_count);
  read_one("whole_body", limits.whole_body, parse_size);
  read_one("held_body", limits.held_body, parse_size);
  read_one("parsed_body", limits.parsed_body, parse_size);
  read_one("held_back", limits.held_back, parse_size);
  read_one("decoder_memory", limits.decoder_memory, parse_size);
  read_one("memory", limits.memory, parse_size);
  read_one("nesting", limits.nesting, parse_count);
  read_one("expansion", limits.expansion, parse_count);
  check_workable(limits, node);
  return limits;
}

}  // namespace postern
