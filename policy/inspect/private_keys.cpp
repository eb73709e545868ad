#include "policy/inspect/private_keys.h"

#include <algorithm>

#include "base/text.h"
#include "policy/decode/words.h"
#include "policy/inspect/heuristics.h"

namespace postern {
namespace {

using decode::Span;

constexpr size_t kUsualLine = 64;
constexpr size_t kOpenSshLine = 70;
constexpr size_t kLongestKey = 64 << 10;
// An office file has this much markup between two lines, and OpenPGP as much in comments before the first.
constexpr size_t kLongestGap = 600;

bool is_base64(char c) {
  return is_alnum(c) || c == '+' || c == '/';
}

// The next run of base64's characters that starts before `limit`. Empty if none does.
Span next_run(std::string_view text, size_t at, size_t limit) {
  while (at < limit &&
         (!is_base64(text[at]) || (at > 0 && text[at - 1] == '\\' && contains("nrt", text[at]))))
    ++at;
  size_t end = at;
  while (at < limit && end < text.size() && is_base64(text[end])) ++end;
  return {at, end};
}

bool has_both_cases(std::string_view run) {
  return std::ranges::any_of(run, [](char c) { return c != to_lower(c); }) &&
         std::ranges::any_of(run, [](char c) { return c != to_upper(c); });
}

bool is_line_break(std::string_view gap) {
  return gap.find_first_not_of("\\nrt \t\r\n=") == kNowhere;
}

class KeyReader {
 public:
  KeyReader(std::string_view text, size_t from)
      : text_(text.substr(0, from + kLongestKey)), last_{from, from} {
    key_.may_go_on = text_.size() == text.size();
  }

  KeyLines read() && {
    for (size_t at = last_.end;;) {
      const size_t limit = std::min<size_t>(text_.size(), last_.end + kLongestGap);
      const Span run = next_run(text_, at, limit);
      const size_t dashes = text_.substr(0, run.begin).find("---", at);
      if (dashes != kNowhere || run.size() == 0) {
        key_.read_to = std::min<size_t>(dashes, run.begin);
        key_.may_go_on = key_.may_go_on && key_.read_to == text_.size();
        if (dashes != kNowhere && !key_.stretches.empty()) take_last_line(dashes);
        return std::move(key_);
      }
      if (is_line(run)) take(run);
      at = run.end;
    }
  }

 private:
  std::string_view text_of(Span span) const { return text_.substr(span.begin, span.size()); }

  // Each has about as much before it as the first. What comes later in a chat may be as random.
  bool is_line(Span run) const {
    constexpr size_t kShortest = 16;
    constexpr size_t kLongerThanNames = 40;
    const std::string_view line = text_of(run);
    if (line.size() < kShortest || !has_both_cases(line) || key_.start.contains(line)) return false;
    const bool is_as_the_last = run.size() == last_.size();
    if (!key_.stretches.empty() && !is_as_the_last && run.begin - last_.end > widest_gap_ + kShortest)
      return false;
    return is_as_the_last || (key_.is_random && line.size() >= kLongerThanNames) || decode::is_random(line);
  }

  void take(Span run) {
    constexpr size_t kTelling = 60;
    // A diff's mark is one of base64's characters.
    if (text_[run.begin] == '+' && (key_.stretches.empty() || has_marks_)) {
      has_marks_ = true;
      ++run.begin;
    }
    gap_ = run.begin - last_.end;
    widest_gap_ = std::max(widest_gap_, gap_);
    if (key_.stretches.empty() || !is_line_break(text_of({last_.end, run.begin})))
      key_.stretches.push_back(run);
    key_.stretches.back().end = run.end;
    last_ = run;
    key_.start += text_of(run).substr(0, 4 * kUsualLine - std::min(key_.start.size(), 4 * kUsualLine));
    key_.is_random = key_.is_random || (key_.start.size() >= kTelling && decode::is_random(key_.start) &&
                                        !looks_like_sample(key_.start));
  }

  // It is too short to look like anything, and stands where a line is to be expected.
  void take_last_line(size_t dashes) {
    const std::string_view text = text_.substr(0, dashes);
    for (Span run = next_run(text, last_.end, dashes); run.size() > 0;
         run = next_run(text, run.end, dashes)) {
      const size_t gap = run.begin - last_.end + (has_marks_ ? 1 : 0);
      if (gap + 1 >= gap_ && gap <= gap_ + 1 && run.size() > (has_marks_ ? 1 : 0)) take(run);
    }
    while (key_.stretches.back().end < dashes && text[key_.stretches.back().end] == '=')
      ++key_.stretches.back().end;
  }

  std::string_view text_;
  KeyLines key_;
  Span last_;
  size_t gap_ = 0;
  size_t widest_gap_ = 0;
  bool has_marks_ = false;
};

}  // namespace

KeyLines KeyLines::read(std::string_view text, size_t from) {
  return KeyReader(text, from).read();
}

// All of OpenSSH's keys of one type have the same first line.
std::string_view KeyLines::identity() const {
  const bool is_openssh = start.starts_with("b3BlbnNzaC1r") && start.size() >= kOpenSshLine + kUsualLine;
  return std::string_view(start).substr(is_openssh ? kOpenSshLine : 0, kUsualLine);
}

}  // namespace postern
