#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/wall_time.h"
#include "base/yaml.h"

namespace postern {

// Every limit that the policy can set. docs/reference/policy.md says what each one bounds.
struct Limits {
  Duration head_timeout = std::chrono::seconds(30);
  Duration idle_timeout = std::chrono::minutes(5);
  Duration connect_timeout = std::chrono::seconds(15);
  Duration stream_timeout = std::chrono::minutes(10);
  Duration pool_timeout = std::chrono::seconds(50);
  Duration drain = std::chrono::seconds(30);
  Duration drain_delay{};
  Duration state_grace = std::chrono::seconds(30);
  Duration inspection_time = std::chrono::seconds(4);
  size_t head_size = 64 << 10;
  size_t audit_file_size = 64 << 20;
  size_t connections = 16384;
  size_t agent_connections = 1024;
  size_t agent_requests = 1024;
  size_t pool_size = 256;
  size_t whole_body = 1 << 20;
  size_t held_body = 64 << 20;    // model APIs take half of this at most
  size_t parsed_body = 16 << 20;  // parsing this much keeps a worker for some tens of milliseconds
  size_t held_back = 8 << 20;
  size_t decoder_memory = 256 << 20;
  size_t memory = 0;  // zero if it is left to the machine
  size_t nesting = 16;
  size_t expansion = 200;

  static Limits read(const yaml::Node& node);
};

// 500ms, 30s, 10m, 8h
Result<Duration> parse_duration(std::string_view text);
// 512, 64KiB, 1GB
Result<size_t> parse_size(std::string_view text);
Result<size_t> parse_count(std::string_view text);
// 5000, 200k, 1.5M
Result<size_t> parse_tokens(std::string_view text);
// As parse_size reads it, in the largest unit that is exact.
std::string size_text(size_t bytes);

}  // namespace postern
