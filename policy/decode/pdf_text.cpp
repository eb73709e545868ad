#include "policy/decode/pdf_text.h"

#include <charconv>
#include <utility>

#include "base/encoding.h"
#include "base/text.h"
#include "policy/decode/rewriter.h"

namespace postern::decode {
namespace {

// A font's own codes are in a table that may come much later. Those of two bytes most often number the
// glyphs in TrueType's standard order, which has ASCII's from the space on at 3.
std::string shown_by_hex(std::string_view digits) {
  constexpr int kGlyphToAscii = ' ' - 3;
  const bool is_wide = digits.size() % 4 == 0 && digits.starts_with("00");
  std::string text;
  for (size_t at = is_wide ? 2 : 0; at + 1 < digits.size(); at += is_wide ? 4 : 2)
    text += static_cast<char>(16 * hex_value(digits[at]) + hex_value(digits[at + 1]) +
                              (is_wide ? kGlyphToAscii : 0));
  return text;
}

class PdfText final : public Rewriter {
 public:
  explicit PdfText(size_t first) : Rewriter("pdf", first) {}

 private:
  std::optional<Edit> next_edit(std::string_view text, size_t at, size_t limit) override {
    if (depth_ == 0) return read_operators(text.substr(0, at + kContext), at);
    for (; at < limit; ++at) {
      if (text[at] == '\\' && at + 1 < text.size()) return read_escape_in_string(text, at);
      depth_ += text[at] == '(' ? 1 : 0;
      if (text[at] == ')' && --depth_ == 0) return Edit{at, at + 1, "", false};
    }
    return std::nullopt;
  }

  static Edit read_escape_in_string(std::string_view text, size_t at) {
    unsigned value = 0;
    const std::string_view digits = text.substr(at + 1, 3);
    const auto length =
        static_cast<size_t>(std::from_chars(digits.begin(), digits.end(), value, 8).ptr - digits.begin());
    if (length > 0) return {at, at + 1 + length, std::string(1, static_cast<char>(value)), false};
    return {at, at + 2, digits.front() == '\n' ? "" : std::string(1, digits.front()), false};
  }

  // Up to the start of the next string, or through one in hexadecimal.
  Edit read_operators(std::string_view text, size_t begin) {
    Edit edit{begin, begin, "", false};
    while (edit.end < text.size() && text[edit.end] != '(' && text[edit.end] != '<') {
      const size_t end = std::min(text.find_first_of(" \t\r\n[](<", edit.end), text.size());
      if (end == text.size() && edit.end > begin) return edit;
      edit.is_telling = follow(text.substr(edit.end, end - edit.end)) || edit.is_telling;
      if (end == edit.end && contains("[]", text[end])) is_in_array_ = text[end] == '[';
      edit.end = std::max(end, edit.end + 1);
    }
    if (edit.end == text.size()) return edit;
    if (line_ != std::exchange(shown_line_, line_)) gap_ = "\n";
    edit.text = std::exchange(gap_, "");
    const size_t start = ++edit.end;
    depth_ = text[start - 1] == '(' ? 1 : 0;
    if (depth_ == 1) return edit;
    while (edit.end < text.size() && hex_value(text[edit.end]) >= 0) ++edit.end;
    edit.text += shown_by_hex(text.substr(start, edit.end - start));
    return edit;
  }

  // Whether the word is an operator that shows text.
  bool follow(std::string_view word) {
    constexpr double kWordGap = -200;  // in thousandths of the font's size
    if (std::from_chars(word.begin(), word.end(), operand_).ec == std::errc()) {
      if (is_in_array_ && operand_ <= kWordGap) gap_ = " ";
      return false;
    }
    if (word == "BT") line_ = 0;
    if (word == "Td" || word == "TD") line_ += operand_;
    if (word == "Tm") line_ = operand_;
    if (word == "T*" || word == "'") gap_ = "\n";
    return word == "Tj" || word == "TJ" || word == "'";
  }

  int depth_ = 0;  // of a string's parentheses
  bool is_in_array_ = false;
  double operand_ = 0;
  double line_ = 0;
  double shown_line_ = 0;
  std::string_view gap_;
};

}  // namespace

bool shows_pdf_text(std::string_view text, size_t at) {
  const std::string_view before = text.substr(0, at > 0 && contains(" \n", text[at - 1]) ? at - 1 : at);
  const std::string_view after = text.substr(at, 3);
  return !before.empty() && contains(")]>", before.back()) && (after.size() == 2 || !is_alnum(after.back()));
}

// It has to start outside a string, as a line does.
Opening open_pdf_text(std::string_view text, size_t at) {
  const size_t earliest = at - std::min(at, 3 * kDecorationMargin);
  const size_t block = text.substr(earliest, at - earliest).rfind("BT");
  const size_t line = text.substr(earliest, at - earliest).find('\n') + 1;
  const size_t begin = earliest + (block != kNowhere ? block : line);
  return {begin, std::make_unique<PdfText>(at - begin)};
}

}  // namespace postern::decode
