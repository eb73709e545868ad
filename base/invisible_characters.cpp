#include "base/invisible_characters.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"

namespace postern {

Status check_no_invisible_characters(std::string_view text) {
  struct Range {
    char32_t first;
    char32_t last;
    std::string_view name;
  };
  // Unicode's categories Zs, Zl and Zp, and the common members of Cf.
  static constexpr auto kRanges = std::to_array<Range>({
      {0x00a0, 0x00a0, "no-break space"},
      {0x00ad, 0x00ad, "soft hyphen"},
      {0x1680, 0x1680, "Ogham space"},
      {0x2000, 0x200a, "typographic space"},
      {0x200b, 0x200d, "zero-width character"},
      {0x200e, 0x200f, "direction mark"},
      {0x2028, 0x2029, "line separator"},
      {0x202a, 0x202e, "direction mark"},
      {0x202f, 0x202f, "narrow no-break space"},
      {0x205f, 0x205f, "typographic space"},
      {0x2060, 0x2064, "zero-width character"},
      {0x2066, 0x2069, "direction mark"},
      {0x3000, 0x3000, "ideographic space"},
      {0xfeff, 0xfeff, "byte order mark"},
  });
  if (std::ranges::all_of(text, is_ascii)) return Ok{};
  for (const auto& [first, last, name] : kRanges) {
    for (char32_t code_point = first; code_point <= last; ++code_point) {
      std::string encoded;
      append_utf8(encoded, code_point);
      if (text.contains(encoded))
        return Error{fmt::format("invisible character U+{:04X} ({}); delete it, or replace it with a space",
                                 static_cast<uint32_t>(code_point), name)};
    }
  }
  return Ok{};
}

}  // namespace postern
