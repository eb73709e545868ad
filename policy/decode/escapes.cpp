#include "policy/decode/escapes.h"

#include "base/text.h"
#include "policy/decode/encoding_candidates.h"
#include "policy/decode/offset_map.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

constexpr size_t kLongestEscape = 6;

struct Escape {
  char32_t value = 0;
  size_t length = 0;  // zero if there is none
  bool is_hiding = false;
  bool is_cut = false;
};

Escape read_digits(std::string_view text, size_t first, size_t count) {
  char32_t value = 0;
  for (size_t at = first; at < first + count; ++at) {
    if (at == text.size()) return {.is_cut = true};
    if (hex_value(text[at]) < 0) return {};
    value = value << 4 | hex_value(text[at]);
  }
  return {value, first + count, true};
}

Escape read_escape(std::string_view text) {
  if (text.front() == '%') return read_digits(text, 1, 2);
  if (text.front() != '\\') return {};
  if (text.size() == 1) return {.is_cut = true};
  switch (text[1]) {
    case 'u': return read_digits(text, 2, 4);
    case 'x': return read_digits(text, 2, 2);
    case '/': return {'/', 2, true};
    case 'n': return {'\n', 2};
    case 'r': return {'\r', 2};
    case 't': return {'\t', 2};
    case 'b': return {'\b', 2};
    case 'f': return {'\f', 2};
    case '"':
    case '\'':
    case '\\': return {static_cast<char32_t>(text[1]), 2};
    default: return {};
  }
}

// RFC 8259 §7: a character beyond the first plane is a pair of surrogates.
Escape read_character(std::string_view text) {
  const Escape high = read_escape(text);
  if (high.value >> 10 != 0xd800 >> 10) return high;
  const Escape low =
      text.size() > high.length ? read_escape(text.substr(high.length)) : Escape{.is_cut = true};
  if (low.value >> 10 != 0xdc00 >> 10) return {high.value, high.length, true, low.is_cut};
  return {0x10000 + ((high.value & 0x3ff) << 10 | (low.value & 0x3ff)), high.length + low.length, true};
}

// What encoded text is made of. Decoding neither starts nor stops in the middle of it.
bool is_encoded_text(char c) {
  return is_alnum(c) || contains("+/_-=%\\\r\n.~*", c);
}

// One family of escapes at a time: binary data under one may happen to spell the other.
class Escapes final : public Decoder {
 public:
  Escapes(char mark, size_t first) : mark_(mark), quiet_from_(first + kEscapeMargin) {}

  Traits traits() const override { return {.name = mark_ == '%' ? "percent" : "json"}; }

  State step(std::string_view& input, bool last, Buffer& output) override {
    const size_t most = std::min(input.size(), kStep);
    // No escape is shorter than its character.
    char* const room = output.prepare(most + kLongestEscape).data();
    size_t taken = 0;
    size_t given = 0;
    State state = State::kWorking;
    while (taken < most && state == State::kWorking) {
      const char c = input[taken];
      if (c == '%' || c == '\\') {
        state = take_escape(input, last, taken, room, given);
      } else if (taken_ + taken < quiet_from_ && !is_form_) {
        const size_t end =
            find_either(input.substr(0, std::min(most, quiet_from_ - taken_)), taken, '%', '\\');
        given += input.copy(room + given, end - taken, taken);
        taken = end;
      } else if (taken_ + taken >= quiet_from_ && !is_encoded_text(c)) {
        state = State::kEnded;
      } else {
        room[given++] = c == '+' && is_form_ ? ' ' : c;
        ++taken;
      }
    }
    input.remove_prefix(taken);
    output.commit(given);
    taken_ += taken;
    given_ += given;
    if (state == State::kWorking && input.empty()) return last ? State::kEnded : State::kHungry;
    return state;
  }

  std::optional<Span> spelling(Span output) const override {
    return Span{map_.source_of(output.begin), map_.source_of(output.end)};
  }
  void forget(uint64_t offset) override { map_.forget(offset); }
  size_t memory() const override { return map_.memory(); }

 private:
  State take_escape(std::string_view input, bool last, size_t& taken, char* room, size_t& given) {
    const Escape escape = read_character(input.substr(taken));
    if (escape.is_cut && !last) return State::kHungry;
    // In JSON inside JSON, an escape's backslash is escaped itself.
    if (escape.is_hiding || (escape.value == '\\' && starts_with_hiding_escape(input.substr(taken + 1))))
      quiet_from_ = std::max(quiet_from_, taken_ + taken + kEscapeMargin);
    if (escape.length == 0 || input[taken] != mark_) {
      room[given++] = input[taken++];
      return State::kWorking;
    }
    // Up to \u00ff an escape is taken for one byte, which is how binary data is put into JSON.
    if (escape.value <= 0xff) {
      const char byte = room[given++] = static_cast<char>(escape.value);
      // In text a plus may be base64's. In binary data it is a form's space.
      is_form_ =
          is_form_ || (mark_ == '%' && (!is_ascii(byte) || (is_control(byte) && !contains("\t\r\n", byte))));
    } else {
      std::string character;
      append_utf8(character, escape.value);
      given += character.copy(room + given, character.size());
    }
    taken += escape.length;
    map_.mark(given_ + given, taken_ + taken);
    return State::kWorking;
  }

  char mark_;
  uint64_t quiet_from_;
  bool is_form_ = false;
  uint64_t taken_ = 0;
  uint64_t given_ = 0;
  OffsetMap map_;
};

}  // namespace

bool starts_with_hiding_escape(std::string_view text) {
  return read_escape(text).is_hiding;
}

bool ends_in_broken_escapes(std::string_view text) {
  const std::string_view end = text.substr(text.size() - std::min<size_t>(text.size(), 4));
  return end.size() == 4 && end[0] == '%' && end[2] == '%' && hex_value(end[1]) >= 0 &&
         hex_value(end[3]) >= 0;
}

size_t cut_escape_length(std::string_view text) {
  constexpr size_t kLongest = 64;
  size_t end = text.size();
  for (size_t length = 1; length < kLongestEscape && length <= end && text.size() - end < kLongest;
       ++length) {
    if (!read_escape(text.substr(end - length, length)).is_cut) continue;
    end -= length;
    length = 0;
  }
  return text.size() - end;
}

Opening open_escapes(std::string_view text, size_t escape) {
  size_t begin = escape - std::min(escape, kEscapeMargin);
  while (begin > 0 && escape - begin < kLongestLookBack / 2 + kEscapeMargin &&
         is_encoded_text(text[begin - 1]))
    --begin;
  return {begin, std::make_unique<Escapes>(text[escape], escape - begin)};
}

}  // namespace postern::decode
