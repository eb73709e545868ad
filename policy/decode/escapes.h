#pragma once

#include <string_view>

#include "policy/decode/decoder.h"

// Percent escapes (RFC 3986 §2.1) and backslash escapes (RFC 8259 §7, and \xHH as many languages have it).
namespace postern::decode {

// How much text on each side of an escape is decoded with it. No token, with its label, is longer.
constexpr size_t kEscapeMargin = 400;

// Such an escape can stand for a character of a token: %41, \u0041, \x41 or \/. Escapes such as \n and \" are
// too common to be worth a second reading.
bool starts_with_hiding_escape(std::string_view text);
// Whether `text` ends like `%4%4`. That is a table of numbers, in which each escape would decode into the
// next.
bool ends_in_broken_escapes(std::string_view text);

// The length of the end of `text` that could be the start of an escape, at this layer or one below.
size_t cut_escape_length(std::string_view text);

Opening open_escapes(std::string_view text, size_t escape);

}  // namespace postern::decode
