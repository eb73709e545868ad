#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// A random word in pieces within one line: "ab" + "cd", "ab" "cd", ["ab", "cd"], or long ones with a space
// between them, as `echo $KEY` leaves the lines of base64.
namespace postern::decode {

// `word` is a random one. Unless `is_final`, more text may follow.
Opening open_literals(std::string_view text, Span word, bool is_final);

}  // namespace postern::decode
