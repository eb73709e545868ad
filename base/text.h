#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

// Text helpers that ignore the locale.
namespace postern {

constexpr size_t kNowhere = std::string_view::npos;

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
}
constexpr char to_upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c & ~0x20) : c;
}
constexpr bool is_letter(char c) {
  return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}
constexpr bool is_alnum(char c) {
  return is_letter(c) || is_digit(c);
}
constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
}
constexpr bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}
// The value of a hexadecimal digit, or -1.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

constexpr bool iequals(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}
// Unlike string_view::contains, this is a few comparisons and no call to memchr().
template <size_t Size>
constexpr bool contains(const char (&literal)[Size], char c) {
  return [&]<size_t... At>(std::index_sequence<At...>) {
    return ((literal[At] == c) || ...);
  }(std::make_index_sequence<Size - 1>());
}

template <class Words>
bool is_any_of_ignoring_case(std::string_view word, const Words& words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return iequals(word, other); });
}

// `parts` must be in small letters.
bool contains_any_ignoring_case(std::string_view text, std::initializer_list<std::string_view> parts);

// For an array that #embed has filled.
inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string lowered(std::string_view text);
std::string uppered(std::string_view text);
std::string_view trim(std::string_view text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
std::vector<std::string_view> split(std::string_view text, char separator);
// The trimmed, non-empty members of a comma-separated list.
std::vector<std::string_view> split_list(std::string_view text);

// Decimal digits and nothing else.
std::optional<uint64_t> parse_decimal(std::string_view text);

// Undoes what editors add: a byte order mark, UTF-16, and CRLF or CR line ends.
std::string as_plain_utf8(std::string_view saved);
void append_utf8(std::string& out, char32_t code_point);

// Safe for a terminal or a log: all but visible ASCII and the space is written as %XX.
std::string printable(std::string_view text);

// Safe for a terminal, and otherwise as it is: control characters but the line break become question marks.
std::string without_controls(std::string_view text);

// One word for a POSIX shell, quoted only if it has to be.
std::string shell_quoted(std::string_view word);

// A star stands for any run of characters.
bool matches_wildcard(std::string_view pattern, std::string_view text);

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string_view> nearest(std::string_view word,
                                        const std::vector<std::string_view>& candidates);

struct StringHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

// A hash map that can be searched with a string_view.
template <class T>
using StringMap = std::unordered_map<std::string, T, StringHash, std::equal_to<>>;

}  // namespace postern
