#include "policy/decode/dump.h"

#include <array>
#include <charconv>
#include <span>

#include "policy/decode/offset_map.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

constexpr size_t kLongestRow = 200;
constexpr size_t kLongestGap = 8;

struct Layout {
  int base;       // zero for characters, as `od -c` has them
  size_t digits;  // zero for any number of them
  size_t bytes;
  bool is_swapped = false;
};

constexpr auto kFirstLayouts =
    std::to_array<Layout>({{16, 2, 1}, {16, 4, 2}, {16, 8, 4}, {16, 16, 8}, {8, 3, 1}, {0, 0, 1}});
constexpr auto kSecondLayouts = std::to_array<Layout>(
    {{16, 4, 2, true}, {16, 8, 4, true}, {16, 16, 8, true}, {8, 6, 2, true}, {10, 0, 1}});

struct Cell {
  size_t gap = 0;  // before it
  size_t end = 0;  // zero if there is none
  uint64_t value = 0;
};

// Each takes four columns. One that is shown by a name or a number is no part of a token.
Cell character_at(std::string_view text, size_t at) {
  const size_t begin = text.substr(0, at + 4 * kLongestGap).find_first_not_of(' ', at);
  if (begin == kNowhere || begin == at || text[begin] == '\n') return {};
  const std::string_view rest = text.substr(begin, kLongestGap);
  const size_t length = std::min<size_t>(rest.find(' '), next_line_break(rest, 1).begin);
  if (length > 3 || (length == 1 && begin - at < 3)) return {};
  return {begin - at, begin + length, static_cast<uint8_t>(length == 1 ? rest.front() : '\n')};
}

// The next one after the separators at `at`.
Cell cell_at(std::string_view text, size_t at, const Layout& layout) {
  if (layout.base == 0) return character_at(text, at);
  const size_t latest = std::min(text.size(), at + kLongestGap);
  size_t begin = at;
  while (begin < latest && contains(" \t,:-", text[begin])) ++begin;
  if (begin >= latest) return {};
  if (layout.base == 16 && iequals(text.substr(begin, 2), "0x")) begin += 2;
  const std::string_view rest = text.substr(begin, 17);
  uint64_t value = 0;
  const size_t length = std::from_chars(rest.begin(), rest.end(), value, layout.base).ptr - rest.begin();
  const bool fits = layout.digits > 0 ? length == layout.digits : length > 0 && length <= 3;
  const std::string_view after = text.substr(begin + length, 2);
  if (!fits || (layout.bytes < 8 && value >> 8 * layout.bytes != 0) || after == ": " ||
      (!after.empty() && is_alnum(after[0])))
    return {};
  return {begin - at, begin + length, value};
}

// A wider gap sets the column of text apart, unless it comes after half of a row's sixteen.
bool goes_on(const Cell& cell, size_t count, size_t usual_gap, const Layout& layout) {
  return cell.end > 0 &&
         (count < 2 || cell.gap <= usual_gap || count * layout.bytes == 8 || layout.digits == 0);
}

// How many follow each other from `at` on, up to `most`.
size_t count_cells(std::string_view text, size_t at, const Layout& layout, size_t most) {
  size_t count = 0;
  for (size_t gap = 0; count < most; ++count) {
    const Cell cell = cell_at(text, at, layout);
    if (!goes_on(cell, count, gap, layout) || (count == 2 && layout.digits > 0 && cell.gap != gap)) break;
    if (count == 1) gap = cell.gap;
    at = cell.end;
  }
  return count;
}

bool may_start_cell(std::string_view text, size_t at, size_t start, const Layout& layout) {
  if (layout.base == 0) return text[at] == ' ' && (at == start || text[at - 1] != ' ');
  return is_alnum(text[at]) && (at == start || !is_alnum(text[at - 1]) || (at >= 2 && text[at - 2] == '\\'));
}

class Dump final : public Decoder {
 public:
  Dump(const Layout& layout, size_t column) : layout_(layout), column_(column) {}

  Traits traits() const override {
    return {.name = layout_.base == 16 ? "hex" : "dump", .yields_files = true};
  }

  State step(std::string_view& input, bool last, Buffer& output) override {
    constexpr size_t kLookAhead = 3 * kLongestRow;
    const size_t ready = last ? input.size() : input.size() - std::min(input.size(), kLookAhead);
    if (ready == 0) return last ? State::kEnded : State::kHungry;
    size_t at = 0;
    bool has_more = true;
    while (has_more && at < std::min(ready, kStep))
      has_more = take_cell(input, at, output) || take_row(input, at);
    input.remove_prefix(at);
    taken_ += at;
    return has_more ? State::kWorking : State::kEnded;
  }

  // It takes in the rest of its last row, whose column of text shows the same bytes.
  std::optional<Span> spelling(Span output) const override {
    const uint64_t last = (output.end - 1) / layout_.bytes;
    return Span{begins_.source_of(output.begin / layout_.bytes), ends_.source_of(last)};
  }
  void forget(uint64_t offset) override {
    begins_.forget(offset / layout_.bytes);
    ends_.forget(offset / layout_.bytes);
  }
  size_t memory() const override { return begins_.memory() + ends_.memory(); }

 private:
  bool take_cell(std::string_view text, size_t& at, Buffer& output) {
    const Cell cell = cell_at(text, at, layout_);
    if (!goes_on(cell, in_row_, gap_, layout_)) return false;
    if (in_row_++ == 1) gap_ = cell.gap;
    if (in_row_ == 1) row_end_ = taken_ + text_column_end(text, at);
    if (layout_.base == 0 && cell.gap > 4) give(' ', at, at, output);
    give(cell.value, at + cell.gap, cell.end, output);
    at = cell.end;
    return true;
  }

  void give(uint64_t value, size_t begin, size_t end, Buffer& output) {
    const std::span<char> room = output.prepare(layout_.bytes);
    for (size_t byte = 0; byte < layout_.bytes; ++byte)
      room[layout_.is_swapped ? byte : layout_.bytes - 1 - byte] = static_cast<char>(value >> 8 * byte);
    output.commit(layout_.bytes);
    begins_.mark(cells_, taken_ + begin);
    ends_.mark(cells_++, std::max(taken_ + end, row_end_));
  }

  // Zero if the row that starts at `at` has none.
  size_t text_column_end(std::string_view text, size_t at) const {
    const std::string_view row = text.substr(0, at + kLongestRow);
    Span end = next_line_break(row, at);
    // The last row of a JSON string.
    if (const size_t last = row.find("\\n\"", at); last < end.begin) end = {last, last + 2};
    return layout_.base == 16 && end.size() > 0 && row.substr(at, end.begin - at).contains("  ") ? end.begin
                                                                                                 : 0;
  }

  // Goes to where the next line's cells start: at the most of them, or else under the last line's.
  bool take_row(std::string_view text, size_t& at) {
    constexpr size_t kTelling = 4;
    Span end = next_line_break(text.substr(0, at + kLongestRow), at);
    // A star stands for rows that repeat.
    if (end.size() > 0 && text.substr(end.end).starts_with('*'))
      end = next_line_break(text.substr(0, end.end + 8), end.end);
    if (end.size() == 0 || in_row_ == 0) return false;
    const size_t start = end.end;
    const std::string_view line =
        text.substr(0, next_line_break(text.substr(0, start + kLongestRow), start + 1).begin);
    size_t best = kNowhere;
    for (size_t place = start; place < line.size(); ++place) {
      if (!may_start_cell(text, place, start, layout_)) continue;
      const size_t count = count_cells(text, place, layout_, kTelling);
      const bool is_aligned = count > 0 && place - start + 2 >= column_ && place - start <= column_ + 2;
      if (count == kTelling || (is_aligned && best == kNowhere)) best = place;
      if (count == kTelling) break;
    }
    if (best == kNowhere) return false;
    at = best;
    column_ = best - start;
    in_row_ = 0;
    return true;
  }

  const Layout& layout_;
  size_t column_;
  size_t in_row_ = 0;
  size_t gap_ = 0;
  uint64_t row_end_ = 0;
  uint64_t cells_ = 0;
  uint64_t taken_ = 0;
  OffsetMap begins_;
  OffsetMap ends_;
};

// Tables of small numbers are everywhere, so those must spell text.
bool starts_dump(std::string_view text, size_t at, const Layout& layout) {
  const size_t enough = layout.base == 16 || layout.bytes > 1
                            ? std::max<size_t>(8 / layout.bytes, layout.bytes == 8 ? 2 : 4)
                            : 12;
  if (count_cells(text, at, layout, enough) < enough) return false;
  bool varies = false;
  const Cell first = cell_at(text, at, layout);
  for (size_t count = 0; count < enough; ++count) {
    const Cell cell = cell_at(text, at, layout);
    if (layout.base == 10 && (cell.value > '~' || (cell.value < ' ' && cell.value != '\n'))) return false;
    varies = varies || cell.value != first.value;
    at = cell.end;
  }
  return varies;
}

}  // namespace

Opening open_dump(std::string_view text, Span stretch, DumpReading reading, size_t tried_to) {
  constexpr size_t kLead = 64;
  const size_t start =
      line_start(text, stretch.begin, stretch.begin - std::min<size_t>(stretch.begin, kLongestRow));
  const std::span<const Layout> layouts =
      reading == DumpReading::kFirst ? std::span<const Layout>(kFirstLayouts) : kSecondLayouts;
  for (size_t at =
           std::max<size_t>({start, tried_to, stretch.begin - std::min<size_t>(stretch.begin, kLead)});
       at < stretch.end; ++at) {
    for (const Layout& layout : layouts) {
      if (may_start_cell(text, at, start, layout) && starts_dump(text, at, layout))
        return {at, std::make_unique<Dump>(layout, at - start)};
    }
  }
  return {};
}

size_t unfinished_dump(std::string_view text) {
  constexpr size_t kLongest = 48;
  const auto from_end = [&](size_t count) {
    return count < text.size() ? text[text.size() - 1 - count] : '\0';
  };
  size_t length = 0;
  while (length < 2 && hex_value(from_end(length)) >= 0) ++length;
  while (length < kLongest && contains(" :", from_end(length)) && hex_value(from_end(length + 1)) >= 0 &&
         hex_value(from_end(length + 2)) >= 0 && !is_alnum(from_end(length + 3))) {
    length += 3;
  }
  return length;
}

}  // namespace postern::decode
