#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// UTF-16 in either byte order, as far as its characters fit a byte: every other byte is zero.
namespace postern::decode {

// False unless every other byte is a zero somewhere, three times over.
bool may_hold_utf16(std::string_view text);
Opening open_utf16(std::string_view text, Span candidate);
size_t unfinished_utf16(std::string_view text);

}  // namespace postern::decode
