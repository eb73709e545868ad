#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// Bytes as rows of numbers, as od, xxd, hexdump, debuggers and arrays in source code have them. Whatever else
// a line has, such as an offset or a column of text, is left out.
namespace postern::decode {

// A number of several bytes is in either order, and one of three digits in either base.
enum class DumpReading : uint8_t { kFirst, kSecond };

// None starts before `tried_to`.
Opening open_dump(std::string_view text, Span stretch, DumpReading reading, size_t tried_to);
// The length of the end of `text` that more text could make the start of one.
size_t unfinished_dump(std::string_view text);

}  // namespace postern::decode
