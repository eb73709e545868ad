#include "policy/decode/encoding_candidates.h"

#include <bit>
#include <utility>

#include "base/text.h"
#include "policy/decode/byte_map.h"
#include "policy/decode/dump.h"
#include "policy/decode/escapes.h"
#include "policy/decode/joined_literals.h"
#include "policy/decode/lines.h"
#include "policy/decode/markup.h"
#include "policy/decode/pdf_text.h"
#include "policy/decode/radix.h"
#include "policy/decode/rewriter.h"
#include "policy/decode/terminal.h"
#include "policy/decode/utf16.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

using namespace std::string_view_literals;

// `_` and `-` are left out: names in source code are full of them, and base64 has few.
constexpr ByteClass kSymbols("AZaz/9++");
constexpr ByteClass kHexDigits("09AFaf");
constexpr ByteClass kBase32Capitals("AZ27");
constexpr ByteClass kBase32Small("az27");
constexpr ByteClass kInDump("09AFafxx  ,,::--");
constexpr ByteClass kInFold("AZaz/9++--__\n\n\r\r\\\\");
constexpr PairClass kMarks = {{"\\", "ux"},    {"\\<&", "/#"},  {"%", "0123456789ABCDEFabcdef"},
                              {"&", "aglqps"}, {"\x1b[", "[]"}, {"e3", "["},
                              {"<", "bBw"},    {"T", "jJ"}};
constexpr ByteClass kZero("\0\0"sv);

// Logs and lock files have one in every line, and it is whole.
bool is_digest(std::string_view word) {
  return (word.size() == 32 || word.size() == 40 || word.size() == 64) &&
         std::ranges::all_of(word, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
}

// Empty lines, and those of a letter or two, say nothing either way.
bool starts_with_narrow_lines(std::string_view text) {
  constexpr size_t kNarrow = 18;
  constexpr size_t kTelling = 4;
  constexpr size_t kMostLines = 8;
  size_t from = 0;
  for (size_t line = 0; line < kMostLines; ++line) {
    const Span end = next_line_break(text.substr(0, from + kNarrow), from);
    if (end.size() == 0) return false;
    if (line > 0 && end.begin - from >= kTelling) return true;
    from = end.end;
  }
  return true;
}

// Collects candidates in a part of a text that starts at `base`.
class Survey {
 public:
  Survey(EncodingCandidates& candidates, std::string_view text, size_t base)
      : candidates_(candidates), text_(text), base_(base) {}

  void find_in_prose() {
    const ByteMap symbols(text_, kSymbols);
    // Stretches that are close together, as the lines of wrapped base64 are, make one zone.
    constexpr size_t kClose = 64;
    // All else needs punctuation, so it is not looked for in the middle of a long stretch.
    constexpr size_t kEdge = 256;
    Span zone;
    size_t punctuated_from = 0;
    for (Span stretch = symbols.next_stretch(0); stretch.size() > 0;
         stretch = symbols.next_stretch(stretch.end)) {
      add(TextEncoding::kBase64, stretch);
      note_word(stretch);
      if (stretch.begin > zone.end + kClose) find_narrow_alphabets(std::exchange(zone, stretch));
      zone.end = stretch.end;
      if (stretch.size() < 4 * kEdge) continue;
      const Span punctuated{std::exchange(punctuated_from, stretch.end - kEdge), stretch.begin + kEdge};
      part(punctuated).find_punctuated();
    }
    find_narrow_alphabets(zone);
    if (punctuated_from == 0) return find_punctuated(symbols);
    part({punctuated_from, text_.size()}).find_punctuated();
  }

  // Another byte and a zero, seven times over.
  void find_utf16() {
    find_rhythm(TextEncoding::kUtf16, ByteMap(text_, kZero), [](uint64_t bits) -> uint64_t {
      if (std::popcount(bits) < 7) return 0;
      const uint64_t unit = ~bits & bits >> 1;
      const uint64_t two = unit & unit >> 2;
      const uint64_t four = two & two >> 4;
      return four & four >> 6;
    });
  }

 private:
  Survey part(Span span) { return {candidates_, text_.substr(span.begin, span.size()), base_ + span.begin}; }

  void find_punctuated() { find_punctuated(ByteMap(text_, kSymbols)); }
  void find_punctuated(const ByteMap& symbols) {
    find_dumps(symbols);
    find_narrow_lines();
    ByteMap(text_, kMarks).visit([this](size_t at) { note_mark(at); });
  }

  void note_mark(size_t at) {
    const std::string_view rest = text_.substr(at);
    if (rest[1] == '[' || rest[1] == ']') {
      if (is_due(TextEncoding::kTerminal, at) && starts_control_sequence(text_, at + 1))
        add(TextEncoding::kTerminal, {at + 1, at + 2});
    } else if (rest[0] == '<' || rest[0] == '&') {
      if (is_due(TextEncoding::kMarkup, at) && starts_with_markup(rest))
        add(TextEncoding::kMarkup, {at, at + 1});
    } else if (rest[0] == 'T') {
      if (is_due(TextEncoding::kPdf, at) && shows_pdf_text(text_, at)) add(TextEncoding::kPdf, {at, at + 1});
    } else if (is_due(TextEncoding::kEscapes, at) && starts_with_hiding_escape(rest)) {
      add(TextEncoding::kEscapes, {at, at + 1});
    }
  }

  // Decoding goes on for a while after a mark, so the next few need no candidate.
  bool is_due(TextEncoding encoding, size_t at) {
    static_assert(kDecorationMargin == kEscapeMargin);
    return all(encoding).empty() || base_ + at >= all(encoding).back().begin + kEscapeMargin / 2;
  }

  // Of wrapped base64, the first lines are enough.
  void note_word(Span stretch) {
    constexpr size_t kLongestBreak = 3;
    constexpr size_t kTelling = 64;
    if (last_word_end_ == 0 || stretch.begin > last_word_end_ + kLongestBreak) wrapped_from_ = stretch.begin;
    last_word_end_ = stretch.end;
    if (stretch.begin > wrapped_from_ + kDecorationMargin ||
        is_digest(text_.substr(stretch.begin, stretch.size())) ||
        !is_random(text_.substr(stretch.begin, std::min<size_t>(stretch.size(), kTelling))))
      return;
    add(TextEncoding::kLiterals, stretch);
    add(TextEncoding::kLines, stretch);
  }

  // Lines of a word each, which are too short to be noticed as words.
  void find_narrow_lines() {
    std::vector<Span>& lines = all(TextEncoding::kLines);
    const auto known = std::ssize(lines);
    const ByteMap map(text_, kInFold);
    for (Span row = map.next_long_stretch(0); row.size() > 0; row = map.next_long_stretch(row.end)) {
      const std::string_view text = text_.substr(0, row.end);
      for (size_t at = row.begin; at < row.end; at += kDecorationMargin / 2) {
        if (!starts_with_narrow_lines(text.substr(at))) break;
        add(TextEncoding::kLines, {at, std::min<size_t>(row.end, at + kDecorationMargin / 2)});
      }
    }
    std::ranges::inplace_merge(lines, lines.begin() + known, {}, &Span::begin);
  }

  // Indentation is made of a dump's characters too, and so is one long number.
  void find_dumps(const ByteMap& symbols) {
    constexpr size_t kSample = 32;
    constexpr uint64_t kSampled = (uint64_t{1} << kSample) - 1;
    const ByteMap map(text_, kInDump);
    for (Span row = map.next_long_stretch(0); row.size() > 0; row = map.next_long_stretch(row.end)) {
      for (size_t at = row.begin; at + kSample <= row.end; at += kSample / 2) {
        const int count = std::popcount(symbols.bits(at) & kSampled);
        if (count < 12 || count == kSample) continue;
        add(TextEncoding::kDump, {at, at + kSample});
        add(TextEncoding::kSwappedDump, {at, at + kSample});
      }
    }
    // A character and three spaces, four times over.
    std::vector<Span>& dumps = all(TextEncoding::kDump);
    const auto known = std::ssize(dumps);
    find_rhythm(TextEncoding::kDump, symbols, [](uint64_t bits) {
      const uint64_t lone = bits & ~(bits >> 1 | bits >> 2 | bits >> 3);
      const uint64_t two = lone & lone >> 4;
      return two & two >> 8;
    });
    const auto lacks_spaces = [&](Span span) {
      return !text_.substr(span.begin - base_, span.size()).contains("   ");
    };
    dumps.erase(std::remove_if(dumps.begin() + known, dumps.end(), lacks_spaces), dumps.end());
    std::ranges::inplace_merge(dumps, dumps.begin() + known, {}, &Span::begin);
  }

  std::vector<Span>& all(TextEncoding encoding) { return candidates_.at(static_cast<size_t>(encoding)); }
  void add(TextEncoding encoding, Span span) {
    all(encoding).push_back({base_ + span.begin, base_ + span.end});
  }

  void find_narrow_alphabets(Span zone) {
    if (zone.size() < kShortestBase32) return;
    Survey inner = part(zone);
    std::vector<Span>& base32 = all(TextEncoding::kBase32);
    const auto known = std::ssize(base32);
    inner.find_stretches(TextEncoding::kHex, kHexDigits, kShortestHex);
    inner.find_stretches(TextEncoding::kBase32, kBase32Capitals, kShortestBase32);
    inner.find_stretches(TextEncoding::kBase32, kBase32Small, kShortestBase32);
    std::sort(base32.begin() + known, base32.end(), [](Span a, Span b) { return a.begin < b.begin; });
  }

  void find_stretches(TextEncoding encoding, const ByteClass& members, size_t shortest) {
    const ByteMap map(text_, members);
    for (Span stretch = map.next_stretch(0); stretch.size() > 0; stretch = map.next_stretch(stretch.end)) {
      if (stretch.size() >= shortest) add(encoding, stretch);
    }
  }

  // `starts` keeps the bits at which a pattern of at most 16 starts. Patterns that overlap make one
  // candidate.
  template <class Starts>
  void find_rhythm(TextEncoding encoding, const ByteMap& map, Starts starts) {
    constexpr size_t kStride = 48;
    constexpr size_t kPattern = 14;
    Span candidate;
    for (size_t at = 0; at < text_.size(); at += kStride) {
      for (uint64_t found = starts(map.bits(at)) & ((uint64_t{1} << kStride) - 1); found != 0;
           found &= found - 1) {
        const size_t begin = at + std::countr_zero(found);
        if (begin + kPattern > candidate.end + 3 || candidate.size() == 0) {
          if (candidate.size() > 0) add(encoding, candidate);
          candidate.begin = begin;
        }
        candidate.end = begin + kPattern;
      }
    }
    if (candidate.size() > 0) add(encoding, candidate);
  }

  EncodingCandidates& candidates_;
  std::string_view text_;
  size_t base_;
  size_t last_word_end_ = 0;
  size_t wrapped_from_ = 0;
};

}  // namespace

size_t find_prose(std::string_view text, size_t from) {
  constexpr size_t kShortest = 16;
  const Span stretch = ByteMap(text.substr(from), kPrintable).next_stretch(0);
  return from + (stretch.size() > 0 ? stretch.begin : std::max(text.size() - from, kShortest) - kShortest);
}

EncodingCandidates find_candidates(std::string_view text, size_t from, size_t prose_from) {
  EncodingCandidates candidates;
  Survey(candidates, text.substr(prose_from), prose_from).find_in_prose();
  if (may_hold_utf16(text.substr(from))) Survey(candidates, text.substr(from), from).find_utf16();
  return candidates;
}

Opening open(TextEncoding encoding, std::string_view text, Span candidate, size_t earliest, bool is_final,
             size_t tried_to) {
  const Span rest{std::max<uint64_t>(candidate.begin, earliest),
                  std::min<uint64_t>(candidate.end, text.size())};
  if (rest.begin >= rest.end) return {};
  switch (encoding) {
    case TextEncoding::kEscapes: return open_escapes(text, candidate.begin);
    case TextEncoding::kBase64: return open_base64(text, rest, earliest);
    case TextEncoding::kBase32: return open_base32(text, rest);
    case TextEncoding::kHex: return open_hex(text, rest);
    case TextEncoding::kUtf16: return open_utf16(text, rest);
    case TextEncoding::kDump: return open_dump(text, rest, DumpReading::kFirst, tried_to);
    case TextEncoding::kSwappedDump: return open_dump(text, rest, DumpReading::kSecond, tried_to);
    case TextEncoding::kTerminal: return open_terminal(rest.begin);
    case TextEncoding::kMarkup: return open_markup(rest.begin);
    case TextEncoding::kPdf: return open_pdf_text(text, rest.begin);
    case TextEncoding::kLiterals: return open_literals(text, rest, is_final);
    case TextEncoding::kLines: return open_lines(text, rest, is_final);
  }
  return {};
}

size_t unfinished_encoding(std::string_view text) {
  return std::max({unfinished_radix(text), unfinished_utf16(text), unfinished_dump(text)});
}

}  // namespace postern::decode
