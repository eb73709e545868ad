#include "policy/inspect/heuristics.h"

#include <bitset>

#include "base/encoding.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr size_t kShortestPassword = 8;
constexpr size_t kShortestKey = 16;

enum Kind : uint8_t { kSmall, kCapital, kDigit, kOther };

Kind kind_of(char c) {
  if (is_digit(c)) return kDigit;
  if (!is_letter(c)) return kOther;
  return c == to_lower(c) ? kSmall : kCapital;
}

size_t count_kinds(std::string_view word) {
  std::bitset<4> kinds;
  for (const char c : word) kinds[kind_of(c)] = kinds[kind_of(c)] || !contains("-_. ", c);
  return kinds.count();
}

size_t variety(std::string_view word) {
  std::bitset<256> seen;
  for (const char c : word) seen.set(static_cast<unsigned char>(c));
  return seen.count();
}

}  // namespace

bool looks_like_sample(std::string_view token) {
  constexpr size_t kLeastVariety = 8;
  return variety(token) < kLeastVariety ||
         contains_any_ignoring_case(token, {"23456789", "abcdefgh", "xxxxxxxx", "example"});
}

bool looks_unset(std::string_view value) {
  const bool is_reference = value.starts_with("${") || value.starts_with("$(") || value.starts_with("{{") ||
                            (value.starts_with('<') && value.ends_with('>')) ||
                            (value.starts_with('$') && (value == uppered(value) || count_kinds(value) < 3));
  return is_reference ||
         contains_any_ignoring_case(value, {"example", "changeme", "change_me", "change-me", "your_", "your-",
                                            "placeholder", "xxxx", "****", "redacted"});
}

// Words change from one kind of character to another only every few letters, and have few capitals.
bool looks_random(std::string_view word) {
  constexpr size_t kLeastVariety = 7;
  size_t changes = 0;
  size_t double_capitals = 0;
  for (size_t at = 1; at < word.size(); ++at) {
    const Kind before = kind_of(word[at - 1]);
    const Kind now = kind_of(word[at]);
    const bool starts_word = before == kCapital && now == kSmall;
    double_capitals += before == kCapital && now == kCapital ? 1 : 0;
    changes +=
        before != now && !starts_word && !contains("-_./: ", word[at]) && !contains("-_./: ", word[at - 1])
            ? 1
            : 0;
  }
  if (changes >= 2 && word != uppered(word)) changes += double_capitals / 2;
  return variety(word) >= kLeastVariety && changes >= 3 && (changes * 5 >= word.size() || changes >= 12);
}

bool looks_like_password(std::string_view word) {
  const std::string plain = percent_decode(word);
  if (plain.size() < kShortestPassword || looks_unset(plain) || plain.starts_with("%(") ||
      contains_any_ignoring_case(
          plain, {"pass", "p@ss", "p4ss", "secret", "s3cr", "token", "12345", "abcde", "abc123", "foobar"})) {
    return false;
  }
  return looks_random(plain) || count_kinds(plain) >= 3 ||
         (plain.size() >= kShortestKey && count_kinds(plain) >= 2 && !plain.contains('_') &&
          !plain.contains('-'));
}

}  // namespace postern
