#include "base/json_scanner.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_plain(char c) {
  return c != '"' && c != '\\' && static_cast<signed char>(c) >= ' ';
}

#ifdef __x86_64__
// Goes as far as the loop of skip_plain() would, at twice the width.
__attribute__((target("avx2"))) size_t skip_with_avx2(std::string_view text, size_t at) {
  using Bytes = signed char __attribute__((vector_size(32)));
  for (; at + sizeof(Bytes) < text.size(); at += sizeof(Bytes)) {
    Bytes block;
    Bytes next;
    std::memcpy(&block, text.data() + at, sizeof block);
    std::memcpy(&next, text.data() + at + 1, sizeof next);
    const Bytes quotes = next == '"';
    const Bytes stops = ((block == '\\') ^ quotes) & ~((block == '\\') & ((next == 'n') | (next == 't')));
    const auto found =
        static_cast<uint32_t>(_mm256_movemask_epi8(reinterpret_cast<__m256i>(stops | (next < ' '))));
    if (found != 0) return at + std::countr_zero(found);
  }
  return at;
}
#endif

// Skips from `at` over what is plain in a string, and over the escapes that source code is full of. Each byte
// is compared together with the next, so these cost no branch.
size_t skip_plain(std::string_view text, size_t at) {
  using Bytes = signed char __attribute__((vector_size(16)));
  using Words = uint64_t __attribute__((vector_size(16)));
  static_assert(std::endian::native == std::endian::little);
  const size_t start = at;
  if (at == text.size() || (!is_plain(text[at]) && text[at] != '\\')) return at;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) at = skip_with_avx2(text, at);
#endif
  for (; at + sizeof(Bytes) < text.size(); at += sizeof(Bytes)) {
    Bytes block;
    Bytes next;
    std::memcpy(&block, text.data() + at, sizeof block);
    std::memcpy(&next, text.data() + at + 1, sizeof next);
    const Bytes escapes = block == '\\';
    const Bytes quotes = next == '"';
    const auto found = std::bit_cast<Words>((escapes & ~(quotes | (next == 'n') | (next == 't'))) |
                                            (~escapes & quotes) | (next < ' '));
    if ((found[0] | found[1]) == 0) continue;
    at += (found[0] != 0 ? std::countr_zero(found[0]) : 64 + std::countr_zero(found[1])) / 8;
    return text[at] == '\\' ? at : at + 1;
  }
  if (at > start && text[at - 1] == '\\') ++at;
  while (at < text.size() && is_plain(text[at])) ++at;
  return at;
}

// [ minus ] int [ frac ] [ exp ]
bool is_number(std::string_view text) {
  const auto take = [&](std::string_view any_of) {
    const bool is_there = !text.empty() && any_of.contains(text.front());
    if (is_there) text.remove_prefix(1);
    return is_there;
  };
  const auto take_digits = [&] {
    const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
    text.remove_prefix(count);
    return count > 0;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (!take("eE")) return text.empty();
  take("+-");
  return take_digits() && text.empty();
}

// Consumes \uXXXX from the front of `input`. Returns nullopt if `input` does not start with a complete one.
std::optional<char32_t> consume_code_unit(std::string_view& input) {
  constexpr size_t kEscapeBytes = 6;
  if (input.size() < kEscapeBytes || !input.starts_with("\\u")) return std::nullopt;
  char32_t unit = 0;
  for (const char digit : input.substr(2, 4)) unit = unit << 4 | static_cast<char32_t>(hex_value(digit));
  input.remove_prefix(kEscapeBytes);
  return unit;
}

// Consumes one validated escape, or a surrogate pair. An unpaired surrogate or truncated escape is U+FFFD.
char32_t consume_escape(std::string_view& input) {
  constexpr char32_t kReplacement = 0xfffd;
  constexpr std::string_view kLetters = R"("\/bfnrt)";
  constexpr std::string_view kValues = "\"\\/\b\f\n\r\t";
  if (input.size() > 1 && input[1] != 'u') {
    const char value = kValues[kLetters.find(input[1])];
    input.remove_prefix(2);
    return static_cast<char32_t>(value);
  }
  const std::optional<char32_t> unit = consume_code_unit(input);
  if (!unit) input = {};
  if (!unit || *unit < 0xd800 || *unit > 0xdfff) return unit.value_or(kReplacement);
  std::string_view rest = input;
  const char32_t low = consume_code_unit(rest).value_or(0);
  if (*unit >= 0xdc00 || low < 0xdc00 || low > 0xdfff) return kReplacement;
  input = rest;
  return 0x10000 + ((*unit - 0xd800) << 10) + (low - 0xdc00);
}

// Decodes the escapes of `text` in place.
void unescape(std::string& text) {
  size_t length = text.find('\\');
  if (length == std::string::npos) return;
  std::string character;
  for (std::string_view input = std::string_view(text).substr(length); !input.empty();) {
    std::string_view decoded = input.substr(0, input.find('\\'));
    input.remove_prefix(decoded.size());
    if (decoded.empty()) {
      character.clear();
      append_utf8(character, consume_escape(input));
      decoded = std::string_view(character).substr(0, text.size() - length);
    }
    std::memmove(text.data() + length, decoded.data(), decoded.size());
    length += decoded.size();
  }
  text.resize(length);
}

}  // namespace

JsonScanner::Token JsonScanner::next(std::string_view& input, bool wants_text) {
  while (within_ == Within::kNothing) {
    if (input.empty()) return Token::kHungry;
    const char c = input.front();
    const bool is_space = c == ' ' || c == '\n' || c == '\r' || c == '\t' ||
                          (offset_ < kByteOrderMark.size() && !has_begun() && c == kByteOrderMark[offset_]);
    if (!is_space) begin_ = offset_;
    const Token token = is_space ? Token::kHungry : take_punctuation(c);
    consume(input, 1, within_ == Within::kLiteral);
    if (token != Token::kHungry) return token;
  }
  return within_ == Within::kLiteral ? take_literal(input) : take_string(input, wants_text);
}

JsonScanner::Token JsonScanner::take_punctuation(char c) {
  using enum Expected;
  const bool is_at_value = expected_ == kValue || expected_ == kFirstValue;
  if (c == '{' || c == '[') return is_at_value || expected_ == kDocument ? open(c == '{') : Token::kInvalid;
  if ((expected_ == kComma || expected_ == kFirstKey || expected_ == kFirstValue) && c == brackets_.back()) {
    brackets_.pop_back();
    expected_ = brackets_.empty() ? kNothing : kComma;
    return Token::kClose;
  }
  if ((c == ',' && expected_ == kComma) || (c == ':' && expected_ == kColon)) {
    expected_ = c == ',' && brackets_.back() == '}' ? kKey : kValue;
    return Token::kHungry;
  }
  if (!is_at_value && (c != '"' || !is_at_key())) return Token::kInvalid;
  within_ = c == '"' ? Within::kString : Within::kLiteral;
  text_.clear();
  return Token::kHungry;
}

JsonScanner::Token JsonScanner::open(bool is_object) {
  if (depth() == kDeepest) return Token::kInvalid;
  brackets_ += is_object ? '}' : ']';
  expected_ = is_object ? Expected::kFirstKey : Expected::kFirstValue;
  return is_object ? Token::kObject : Token::kArray;
}

JsonScanner::Token JsonScanner::take_string(std::string_view& input, bool wants_text) {
  size_t at = 0;
  for (;; ++at) {
    if (within_ == Within::kString) at = skip_plain(input, at);
    if (at == input.size() || (within_ == Within::kString && input[at] == '"')) break;
    if (!take_in_string(input[at])) {
      consume(input, at, false);
      return Token::kInvalid;
    }
  }
  consume(input, at, wants_text);
  if (input.empty()) return Token::kHungry;

  consume(input, 1, false);
  within_ = Within::kNothing;
  unescape(text_);
  const bool is_key = is_at_key();
  expected_ = is_key ? Expected::kColon : Expected::kComma;
  return is_key ? Token::kKey : Token::kString;
}

// UTF-8 is checked (RFC 3629 §4), since a lenient decoder could make a quote of what is not, or swallow one.
bool JsonScanner::take_in_string(unsigned char c) {
  if (within_ == Within::kEscape) {
    within_ = c == 'u' ? Within::kHexDigits : Within::kString;
    owed_ = 4;
    return contains(R"("\/bfnrtu)", static_cast<char>(c));
  }
  if (within_ == Within::kString) {
    within_ = c == '\\' ? Within::kEscape : Within::kCharacter;
    owed_ = std::countl_one(c) - 1;
    least_ = c == 0xe0 ? 0xa0 : (c == 0xf0 ? 0x90 : 0x80);
    most_ = c == 0xed ? 0x9f : (c == 0xf4 ? 0x8f : 0xbf);
    return c == '\\' || (c >= 0xc2 && c <= 0xf4);
  }
  const bool fits =
      within_ == Within::kHexDigits ? hex_value(static_cast<char>(c)) >= 0 : c >= least_ && c <= most_;
  least_ = 0x80;
  most_ = 0xbf;
  if (--owed_ == 0) within_ = Within::kString;
  return fits;
}

JsonScanner::Token JsonScanner::take_literal(std::string_view& input) {
  const auto goes_on = [](char c) { return is_alnum(c) || c == '.' || c == '-' || c == '+'; };
  consume(input, std::ranges::find_if_not(input, goes_on) - input.begin(), true);
  if (text_.size() == kLongestKept) return Token::kInvalid;
  if (input.empty()) return Token::kHungry;
  within_ = Within::kNothing;
  expected_ = Expected::kComma;
  const bool is_valid = text_ == "true" || text_ == "false" || text_ == "null" || is_number(text_);
  return is_valid ? Token::kLiteral : Token::kInvalid;
}

void JsonScanner::consume(std::string_view& input, size_t size, bool keeps) {
  if (keeps) text_.append(input.substr(0, std::min(size, kLongestKept - text_.size())));
  input.remove_prefix(size);
  offset_ += size;
}

}  // namespace postern
