#include "policy/decode/words.h"

#include <array>
#include <bit>
#include <cstring>

namespace postern::decode {
namespace {

size_t backslashes_at(std::string_view text, size_t at) {
  constexpr size_t kMost = 16;
  const std::string_view rest = text.substr(at, kMost);
  return std::min(rest.find_first_not_of('\\'), rest.size());
}

// A \n that a string ends with is its content's last, and the lines around that string are the ones to go by.
size_t escaped_break_length(std::string_view text, size_t at) {
  const size_t depth = backslashes_at(text, at);
  const size_t end = at + depth + 1;
  if (end > text.size() || text[end - 1] != 'n') return 0;
  const size_t next = backslashes_at(text, end);
  return next < depth && text.substr(end + next).starts_with('"') ? 0 : depth + 1;
}

enum Kind : uint8_t { kOther, kSmall, kCapital, kDigit, kKinds };

constexpr std::array<uint8_t, 256> kKindOf = [] {
  std::array<uint8_t, 256> kinds{};
  for (char c = 'a'; c <= 'z'; ++c) kinds.at(c) = kSmall;
  for (char c = 'A'; c <= 'Z'; ++c) kinds.at(c) = kCapital;
  for (char c = '0'; c <= '9'; ++c) kinds.at(c) = kDigit;
  return kinds;
}();

// All are kept in one number, so that a character takes one addition.
enum Count : uint8_t { kAlphanumerics, kSmalls, kCapitals, kSmallPairs, kCaseChanges, kDigitsBesideLetters };
constexpr unsigned kCountBits = 10;
constexpr uint64_t kMostCounted = (1 << kCountBits) - 1;

// By the first character's kind, then the second's.
constexpr auto kCountsOfPair = [] {
  std::array<uint64_t, size_t{kKinds} * kKinds> counts{};
  for (size_t pair = 0; pair < counts.size(); ++pair) {
    const size_t first = pair / kKinds;
    const size_t second = pair % kKinds;
    const auto add = [&](Count which, bool holds) {
      counts.at(pair) += uint64_t{holds} << which * kCountBits;
    };
    const bool is_change = first != second && first != kOther && second != kOther;
    add(kAlphanumerics, second != kOther);
    add(kSmalls, second == kSmall);
    add(kCapitals, second == kCapital);
    add(kSmallPairs, first == kSmall && second == kSmall);
    add(first == kDigit || second == kDigit ? kDigitsBesideLetters : kCaseChanges, is_change);
  }
  return counts;
}();

}  // namespace

// In base64 a sixth of the characters are small letters that follow another, and in names half or more. A
// third have the other case than the one before, and in names a few.
bool is_random(std::string_view word) {
  constexpr size_t kShortest = 12;
  if (word.size() < kShortest) return false;
  word = word.substr(0, kMostCounted);
  uint64_t counts = 0;
  uint8_t before = kOther;
  for (const char c : word) {
    const uint8_t kind = kKindOf[static_cast<uint8_t>(c)];
    counts += kCountsOfPair[std::exchange(before, kind) * kKinds + kind];
  }
  const auto count = [&](Count which) { return counts >> which * kCountBits & kMostCounted; };
  const size_t size = count(kAlphanumerics);
  if (size < kShortest || size * 4 < word.size() * 3) return false;
  return count(kDigitsBesideLetters) * 5 >= size ||
         (count(kSmalls) * 8 >= size && count(kCapitals) * 5 >= size && count(kSmallPairs) * 5 <= size * 2 &&
          count(kCaseChanges) >= size / 10);
}

// Eight bytes at a time. The lowest bit that is set marks the first that matches.
size_t find_either(std::string_view text, size_t from, char one, char other) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const auto marks = [](uint64_t bytes, char c) {
    bytes ^= kOnes * static_cast<uint8_t>(c);
    return (bytes - kOnes) & ~bytes & kOnes << 7;
  };
  size_t at = std::min(from, text.size());
  for (uint64_t bytes = 0; at + sizeof bytes <= text.size(); at += sizeof bytes) {
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    if (const uint64_t found = marks(bytes, one) | marks(bytes, other); found != 0)
      return at + std::countr_zero(found) / 8;
  }
  while (at < text.size() && text[at] != one && text[at] != other) ++at;
  return at;
}

Span next_line_break(std::string_view text, size_t from) {
  for (size_t at = from; (at = find_either(text, at, '\n', '\\')) < text.size();
       at += backslashes_at(text, at)) {
    if (text[at] == '\n') return {at, at + 1};
    if (const size_t length = escaped_break_length(text, at); length > 0) return {at, at + length};
  }
  return {text.size(), text.size()};
}

size_t line_start(std::string_view text, size_t at, size_t earliest) {
  for (size_t end = at; end > earliest; --end) {
    if (text[end - 1] == '\n') return end;
    if (text[end - 1] != 'n' || end < 2 || text[end - 2] != '\\') continue;
    size_t begin = end - 2;
    while (begin > earliest && text[begin - 1] == '\\') --begin;
    if (escaped_break_length(text, begin) > 0) return end;
  }
  return earliest;
}

std::string_view without_escaped_space(std::string_view text) {
  while (text.size() >= 2 && text[text.size() - 2] == '\\' && contains("nrt", text.back()))
    text = text.substr(0, text.find_last_not_of('\\', text.size() - 2) + 1);
  return text;
}

}  // namespace postern::decode
