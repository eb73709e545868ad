#include "policy/rules/readings.h"

#include <array>

#include "base/encoding.h"
#include "base/text.h"

namespace postern {
namespace {

using namespace std::string_view_literals;

// Clients differ on escaping `@`, `~` or `é`, and it changes nothing. These are the escapes that can.
bool escape_matters(char c) {
  return is_alnum(c) || is_control(c) || contains("/\\.;%?#*", c);
}

std::string common_spelling(std::string_view sent) {
  std::string path = percent_decode(sent, [](char c) { return !escape_matters(c); });
  for (size_t at = path.find('%'); at != kNowhere; at = path.find('%', at + 1)) {
    if (!leading_percent_escape(std::string_view(path).substr(at))) continue;
    path[at + 1] = to_upper(path[at + 1]);
    path[at + 2] = to_upper(path[at + 2]);
  }
  return path.starts_with('/') ? path : "/" + path;
}

// Each of these is one thing that some servers do and others do not.

std::string decode_unreserved(std::string_view path) {
  return percent_decode(path, is_unreserved);
}

std::string decode_all(std::string_view path) {
  return percent_decode(path);
}

// Lax UTF-8 decoders take C0 AE for a dot.
std::string decode_overlong(std::string_view path) {
  std::string out;
  for (size_t at = 0; at < path.size(); ++at) {
    const bool overlong = (path[at] == '\xc0' || path[at] == '\xc1') && at + 1 < path.size();
    out += overlong ? static_cast<char>((path[at] & 1) << 6 | (path[at + 1] & 0x3f)) : path[at];
    if (overlong) ++at;
  }
  return out;
}

std::string turn_backslashes(std::string_view path) {
  return replaced(path, "\\", "/");
}

// What follows decoding, where the result is parsed again or handed to C.
std::string cut_at_terminator(std::string_view path) {
  return std::string(path.substr(0, path.find_first_of("?#\0"sv)));
}

std::string drop_parameters(std::string_view path) {
  std::string out;
  for (const std::string_view segment : split(path.substr(1), '/')) {
    out.append("/").append(segment.substr(0, segment.find(';')));
  }
  return out;
}

std::string cut_at_semicolon(std::string_view path) {
  return std::string(path.substr(0, path.find(';')));
}

std::string merge_slashes(std::string_view path) {
  std::string out(path);
  out.erase(std::unique(out.begin(), out.end(), [](char a, char b) { return a == '/' && b == '/'; }),
            out.end());
  return out;
}

// RFC 3986 §5.2.4
std::string remove_dot_segments(std::string_view path) {
  std::string out;
  bool ends_in_dots = false;
  for (const std::string_view segment : split(path.substr(1), '/')) {
    ends_in_dots = segment == "." || segment == "..";
    if (segment == ".." && !out.empty()) out.resize(out.rfind('/'));
    if (!ends_in_dots) out.append("/").append(segment);
  }
  return ends_in_dots ? out + "/" : out;
}

constexpr std::array kRewrites = {decode_unreserved, decode_all,        decode_overlong,
                                  turn_backslashes,  cut_at_terminator, drop_parameters,
                                  cut_at_semicolon,  merge_slashes,     remove_dot_segments};

bool is_unambiguous(std::string_view path) {
  return path.find_first_of("%\\;?#\xc0\xc1\0"sv) == kNowhere && !path.contains("//") && !path.contains("/.");
}

}  // namespace

// Servers stand in chains, so the rewrites are applied in every order and any number of times.
void Readings::add(std::string_view path) {
  size_t next = paths_.size();
  insert(common_spelling(path));
  for (; next < paths_.size() && complete_; ++next) {
    if (is_unambiguous(paths_[next])) continue;
    for (const auto rewrite : kRewrites) insert(rewrite(paths_[next]));
  }
}

void Readings::insert(std::string path) {
  if (!complete_ || std::ranges::contains(paths_, path)) return;
  bytes_ += path.size();
  paths_.push_back(std::move(path));
  complete_ = paths_.size() <= kMostReadings && bytes_ <= kMostBytes;
}

}  // namespace postern
