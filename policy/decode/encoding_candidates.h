#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "policy/decode/decoder.h"

namespace postern::decode {

// The encodings that can stand anywhere in a text, with nothing to announce them.
enum class TextEncoding : uint8_t {
  kEscapes,
  kBase64,
  kBase32,
  kHex,
  kUtf16,
  kDump,
  kSwappedDump,
  // Decorations. Under one, only those after it are looked for.
  kTerminal,
  kMarkup,
  kPdf,
  kLiterals,
  kLines,
};
constexpr size_t kTextEncodings = 12;

// For each encoding, the places that look like it, in order. Few places do, so only they get a closer look.
using EncodingCandidates = std::array<std::vector<Span>, kTextEncodings>;

// A candidate that more text could change lies within this of the text's end.
constexpr size_t kCandidateReach = 192;
// How much of the text before a candidate open() may want.
constexpr size_t kLongestLookBack = 2048;

// Where sixteen printable characters first stand in a row, or could come to.
size_t find_prose(std::string_view text, size_t from);
// Before `prose_from`, only UTF-16 is looked for.
EncodingCandidates find_candidates(std::string_view text, size_t from, size_t prose_from);
// What starts before `earliest` has been decoded already. Unless `is_final`, more text is to be waited for.
// The candidate before it has failed, and ends at `tried_to`.
Opening open(TextEncoding encoding, std::string_view text, Span candidate, size_t earliest, bool is_final,
             size_t tried_to = 0);
// The length of the end of `text` that more text could make the start of an encoding.
size_t unfinished_encoding(std::string_view text);

}  // namespace postern::decode
