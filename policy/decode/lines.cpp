#include "policy/decode/lines.h"

#include <iterator>

#include "policy/decode/rewriter.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

// How much of a line is looked at on each side of its break.
constexpr size_t kLineReach = 200;
static_assert(3 * kLineReach <= Rewriter::kContext);

// How far the second line starts as the first does, up to a character that is not a word's. Numbers and
// the padding before them may differ. With reverse iterators, the same of their ends.
template <class Iterator>
size_t shared_length(Iterator& first, Iterator first_end, Iterator second, Iterator second_end) {
  const auto is_space = [](char c) { return c == ' '; };
  const Iterator start = second;
  size_t shared = 0;
  for (Iterator one = first; one != first_end && second != second_end;) {
    const bool is_number = is_digit(*one) && is_digit(*second);
    const bool is_padding = *one == ' ' || *second == ' ';
    if (!is_number && !is_padding && *one != *second) break;
    // A diff's mark, or grep's after a line's number.
    const bool is_mark = contains("+-", *one) &&
                         (second == start || second[-1] == ' ' || (*one == '-' && is_digit(second[-1])));
    const bool is_escaped = second != start && second[-1] == '\\' && contains("nrt", *second);
    const bool is_apart = is_mark || is_escaped || !is_word_character(*second);
    const auto is_skipped = is_number ? is_digit : +is_space;
    const bool skips = is_number || is_padding;
    one = skips ? std::find_if_not(one, first_end, is_skipped) : one + 1;
    second = skips ? std::find_if_not(second, second_end, is_skipped) : second + 1;
    if (!is_apart) continue;
    shared = second - start;
    first = one;
  }
  return shared;
}

// The word that a line ends with, but for punctuation.
std::string_view last_word(std::string_view line) {
  while (true) {
    line = without_escaped_space(line);
    size_t begin = line.size();
    while (begin > 0 && is_word_character(line[begin - 1])) --begin;
    if (line.empty() || std::ranges::any_of(line.substr(begin), is_alnum)) return line.substr(begin);
    line = line.substr(0, std::min(begin, line.size() - 1));
  }
}

// The same of its start. Only punctuation that stands in ASCII or draws a box may come before it.
std::string_view first_word(std::string_view line) {
  while (!line.empty()) {
    const std::string_view word(line.begin(), std::ranges::find_if_not(line, is_word_character));
    if (std::ranges::any_of(word, is_alnum)) return word;
    const bool is_escape = line.size() > 1 && line[0] == '\\' && contains("nrt", line[1]);
    line.remove_prefix(is_escape ? 2 : std::max<size_t>(word.size(), 1));
  }
  return line;
}

// How far both lines have a column of names or ids: up to the last punctuation and space that stand at one
// place in both, and that a random word follows.
size_t aligned_length(std::string_view first, std::string_view second) {
  for (size_t length = std::min(first.size(), second.size()); length >= 2; --length) {
    const char mark = first[length - 2];
    if (second[length - 2] == mark && contains(")]|:", mark) && first[length - 1] == ' ' &&
        second[length - 1] == ' ' &&
        (is_random(last_word(first.substr(length))) || is_random(first_word(second.substr(length)))))
      return length;
  }
  return 0;
}

// Where the last of them ends. The library's rfind() calls memcmp() at every place.
size_t last_end_of(std::string_view opening, std::string_view line) {
  size_t end = kNowhere;
  for (size_t at = line.find(opening); at != kNowhere; at = line.find(opening, at + 1))
    end = at + opening.size();
  return end;
}

void remove_prefixes(std::string_view& first, std::string_view& second) {
  const std::string_view whole = first;
  size_t longest = 0;
  // A first line has the start of its JSON string before it.
  for (const std::string_view opening : {"", R"(":")", R"(": ")"}) {
    const size_t at = opening.empty() ? 0 : last_end_of(opening, whole);
    if (at == kNowhere) continue;
    const std::string_view line = whole.substr(at);
    const auto* rest = line.begin();
    const size_t shared = shared_length(rest, line.end(), second.begin(), second.end());
    const size_t aligned = aligned_length(line, second);
    if (std::max(shared, aligned) <= longest) continue;
    longest = std::max(shared, aligned);
    first = {aligned > shared ? line.begin() + aligned : rest, line.end()};
  }
  second.remove_prefix(longest);
}

// Whether the characters around a bare line break are random, though the lines are too narrow to tell.
bool is_narrow_fold(std::string_view text, Span gap) {
  constexpr size_t kReach = 28;
  constexpr size_t kTelling = 20;
  std::string before;
  std::string after;
  const auto add = [](std::string& side, std::string_view part) {
    for (size_t at = 0; at < part.size(); ++at) {
      if (part[at] != '\\' && part[at] != '\n' && part[at] != '\r' && (at == 0 || part[at - 1] != '\\'))
        side += part[at];
    }
  };
  add(before,
      text.substr(gap.begin - std::min<size_t>(gap.begin, kReach), std::min<size_t>(gap.begin, kReach)));
  add(after, text.substr(gap.end, kReach));
  before.erase(before.begin(), std::find_if_not(before.rbegin(), before.rend(), is_word_character).base());
  after.erase(std::ranges::find_if_not(after, is_word_character), after.end());
  const auto tells = [](const std::string& word) { return word.size() >= kTelling && is_random(word); };
  return tells(before) || tells(after) || tells(before + after);
}

struct Fold {
  Span gap;                  // empty if the line does not go on
  bool is_wrapping = false;  // of base64 as it usually comes, which is read anyway
};

Fold fold_at(std::string_view text, Span line_break) {
  constexpr size_t kLongestBareGap = 6;
  constexpr size_t kUsualWidth = 60;
  const size_t start =
      line_start(text, line_break.begin, line_break.begin - std::min<size_t>(line_break.begin, kLineReach));
  std::string_view line = text.substr(start, line_break.begin - start);
  // A line may have nothing but the rest of a statement, or be empty between two paragraphs.
  std::string_view next;
  size_t from = line_break.end;
  for (size_t tries = 0; tries < 2 && first_word(next).empty(); ++tries) {
    const Span end = next_line_break(text.substr(0, from + kLineReach), from);
    next = text.substr(from, end.begin - from);
    from = end.end;
  }
  remove_prefixes(line, next);
  auto back = line.rbegin();
  next.remove_suffix(shared_length(back, line.rend(), next.rbegin(), next.rend()));
  const std::string_view left = last_word({line.begin(), back.base()});
  const std::string_view right = first_word(next);
  if (left.empty() || right.empty()) return {};

  const Span gap{static_cast<size_t>(left.end() - text.begin()),
                 static_cast<size_t>(right.begin() - text.begin())};
  const std::string_view between = text.substr(gap.begin, gap.size());
  const bool is_bare = between.size() <= kLongestBareGap && between.find_first_not_of("\\rn\r\n") == kNowhere;
  if (between.substr(0, 1).contains('=') ||
      !(is_random(left) || is_random(right) || (is_bare && is_narrow_fold(text, gap))))
    return {};
  return {gap, is_bare && left.size() >= kUsualWidth && right.size() >= kUsualWidth};
}

class Lines final : public Rewriter {
 public:
  explicit Lines(size_t first) : Rewriter("lines", first) {}

 private:
  std::optional<Edit> next_edit(std::string_view text, size_t at, size_t limit) override {
    const std::string_view near = text.substr(0, limit + kLineReach);
    for (Span end = next_line_break(near, at); end.size() > 0; end = next_line_break(near, end.end)) {
      const Fold fold = fold_at(text, end);
      if (fold.gap.size() > 0 && fold.gap.begin >= at)
        return Edit{fold.gap.begin, fold.gap.end, "", !fold.is_wrapping};
    }
    return std::nullopt;
  }
};

}  // namespace

Opening open_lines(std::string_view text, Span word, bool is_final) {
  constexpr size_t kMostTried = 4;
  if (!is_final && word.end + 3 * kLineReach > text.size()) return open_around<Lines>(word.end);
  const size_t start = line_start(text, word.begin, word.begin - std::min<size_t>(word.begin, kLineReach));
  // The break before its line, those in it, and the one after.
  const std::string_view near = text.substr(0, word.end + kLineReach);
  Span end = next_line_break(near, start - std::min<size_t>(start, 6));
  for (size_t tries = 0; end.size() > 0 && tries < kMostTried;
       ++tries, end = next_line_break(near, end.end)) {
    if (const Span gap = fold_at(text, end).gap; gap.size() > 0) return open_around<Lines>(gap.begin);
    if (end.begin >= word.end) break;
  }
  return {};
}

}  // namespace postern::decode
