#pragma once

#include <string_view>
#include <vector>

#include "policy/decode/decoder.h"

// Base64 in both alphabets, base32 and hexadecimal (RFC 4648), also wrapped, and wrapped inside JSON.
// Nothing says where in a run the first group starts, so its bits are read at every shift.
namespace postern::decode {

// What 16 bytes take.
constexpr size_t kShortestBase32 = 25;
constexpr size_t kShortestHex = 32;

Opening open_base64(std::string_view text, Span stretch, size_t earliest);
Opening open_base32(std::string_view text, Span stretch);
Opening open_hex(std::string_view text, Span stretch);
size_t unfinished_radix(std::string_view text);

// The symbols that `bytes` alone decides, for each place in a group at which it could start.
std::vector<std::string> radix_cores(std::string_view bytes, std::string_view alphabet);

constexpr std::string_view kBase64Alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view kUrlSafeAlphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
constexpr std::string_view kBase32Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
constexpr std::string_view kHexAlphabet = "0123456789abcdef";

}  // namespace postern::decode
