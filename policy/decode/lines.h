#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// A random word that goes on in the next line. What two lines have in common at their starts and ends is a
// tool's: a gutter, a log's prefix, the quotes of a string literal.
namespace postern::decode {

// `word` is a random one, or a row of narrow lines. Unless `is_final`, more text may follow.
Opening open_lines(std::string_view text, Span word, bool is_final);

}  // namespace postern::decode
