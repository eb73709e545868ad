#include "base/encoding.h"

#include <array>

#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void append_hex(std::string& out, char byte, std::string_view digits) {
  out += digits[static_cast<unsigned char>(byte) >> 4];
  out += digits[byte & 0xf];
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string out;
  out.reserve(2 * bytes.size());
  for (const char byte : bytes) append_hex(out, byte, "0123456789abcdef");
  return out;
}

std::string to_big_endian(uint64_t number, size_t width) {
  std::string bytes(width, '\0');
  for (size_t at = width; at-- > 0; number >>= 8) bytes[at] = static_cast<char>(number);
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  std::string out;
  unsigned bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) out += kBase64[bits >> (count - 6) & 0x3f];
  }
  if (count > 0) out += kBase64[bits << (6 - count) & 0x3f];
  return out.append((4 - out.size() % 4) % 4, '=');
}

std::optional<std::string> from_base64(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);
  static constexpr auto kValues = [] {
    std::array<int8_t, 256> values{};
    values.fill(-1);
    for (size_t value = 0; value < kBase64.size(); ++value)
      values.at(kBase64[value]) = static_cast<int8_t>(value);
    values['-'] = values['+'];
    values['_'] = values['/'];
    return values;
  }();
  std::string out;
  unsigned bits = 0;
  int count = 0;
  for (const char c : text) {
    const int8_t value = kValues[static_cast<uint8_t>(c)];
    if (value < 0) return std::nullopt;
    bits = bits << 6 | static_cast<unsigned>(value);
    count += 6;
    if (count >= 8) {
      count -= 8;
      out += static_cast<char>(bits >> count);
    }
  }
  return out;
}

bool is_unreserved(char c) {
  return is_alnum(c) || contains("-._~", c);
}

std::string percent_encode(std::string_view bytes, bool (*keep)(char)) {
  std::string out;
  out.reserve(bytes.size());
  for (const char byte : bytes) {
    if (keep(byte)) {
      out += byte;
    } else {
      out += '%';
      append_hex(out, byte, "0123456789ABCDEF");
    }
  }
  return out;
}

std::optional<char> leading_percent_escape(std::string_view text) {
  if (text.size() < 3 || text[0] != '%' || hex_value(text[1]) < 0 || hex_value(text[2]) < 0) {
    return std::nullopt;
  }
  return static_cast<char>(hex_value(text[1]) << 4 | hex_value(text[2]));
}

std::string percent_decode(std::string_view text, bool (*wanted)(char)) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const std::optional<char> byte = leading_percent_escape(text);
    const bool decode = byte && (wanted == nullptr || wanted(*byte));
    out += decode ? *byte : text.front();
    text.remove_prefix(decode ? 3 : 1);
  }
  return out;
}

std::string to_base64url(std::string_view bytes) {
  return replaced(replaced(replaced(to_base64(bytes), "+", "-"), "/", "_"), "=", "");
}

std::string xml_escaped(std::string_view text) {
  std::string escaped(text);
  for (const auto& [special, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})
    escaped = replaced(escaped, special, entity);
  return escaped;
}

}  // namespace postern
