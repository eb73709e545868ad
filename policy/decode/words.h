#pragma once

#include <array>
#include <string_view>

#include "base/text.h"
#include "policy/decode/decoder.h"

// Words and lines of a text that may be inside a JSON string, or several.
namespace postern::decode {

// What tokens and base64 are made of.
inline bool is_word_character(char c) {
  static constexpr auto kMembers = [] {
    std::array<bool, 256> members{};
    for (char one = ' '; one <= 'z'; ++one) members.at(one) = is_alnum(one) || contains("+/_-", one);
    return members;
  }();
  return kMembers[static_cast<uint8_t>(c)];
}

// As a generator makes them: base64 or hexadecimal, as against a name or a path.
bool is_random(std::string_view word);

// Where either first stands from `from` on, or else the text's size.
size_t find_either(std::string_view text, size_t from, char one, char other);
// Where the first line break in `text` from `from` on stands, as it is or escaped. Empty, at the text's end,
// if there is none.
Span next_line_break(std::string_view text, size_t from);
// Where the line that holds `at` starts, if that is at `earliest` or later. Otherwise `earliest`.
size_t line_start(std::string_view text, size_t at, size_t earliest);
// Without the escaped white space at its end.
std::string_view without_escaped_space(std::string_view text);

}  // namespace postern::decode
