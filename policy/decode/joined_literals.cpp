#include "policy/decode/joined_literals.h"

#include "policy/decode/rewriter.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

constexpr size_t kLongestJoint = 24;
constexpr size_t kLongestPiece = 64;
constexpr size_t kLongestQuote = 8;  // with its escapes, and what follows it

std::string_view word_from(std::string_view text, size_t at) {
  text = text.substr(at, kLongestPiece);
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

std::string_view word_before(std::string_view text, size_t end) {
  size_t begin = end;
  while (begin > 0 && end - begin < kLongestPiece && is_word_character(text[begin - 1])) --begin;
  return text.substr(begin, end - begin);
}

// Where the joint ends that starts at `begin`, right after a word. Zero if none does.
size_t joint_end(std::string_view text, size_t begin) {
  constexpr size_t kShortestLine = 40;
  const std::string_view rest = text.substr(begin, kLongestJoint);
  if (rest.starts_with(' ')) {
    const std::string_view left = word_before(text, begin);
    return left.size() >= kShortestLine && is_random(left) && is_random(word_from(text, begin + 1))
               ? begin + 1
               : 0;
  }
  const size_t closing = rest.find_first_of("\"'`");
  if (closing == kNowhere ||
      !without_escaped_space(rest.substr(0, rest.substr(0, closing).find_last_not_of('\\') + 1)).empty())
    return 0;
  const size_t opening = rest.find_first_not_of("\\ +.,&|~", closing + 1);
  if (opening == kNowhere || rest[opening] != rest[closing]) return 0;
  const size_t end = begin + opening + 1;
  const std::string_view right = word_from(text, end);
  const std::string_view after = text.substr(end + right.size(), kLongestQuote);
  const size_t quote = after.find_first_not_of('\\');
  const bool is_key = quote != kNowhere && after.substr(quote).starts_with("\":");
  return !right.empty() && !is_key && (is_random(right) || is_random(word_before(text, begin))) ? end : 0;
}

// The first joint that starts from `at` on and before `limit`.
Span next_joint(std::string_view text, size_t at, size_t limit) {
  for (at = std::max<size_t>(at, 1); at < limit; ++at) {
    if (is_word_character(text[at]) || !is_word_character(text[at - 1])) continue;
    if (const size_t end = joint_end(text, at); end > 0) return {at, end};
  }
  return {};
}

class JoinedLiterals final : public Rewriter {
 public:
  explicit JoinedLiterals(size_t first) : Rewriter("literals", first) {}

 private:
  std::optional<Edit> next_edit(std::string_view text, size_t at, size_t limit) override {
    const Span joint = next_joint(text, at, limit);
    return joint.size() > 0 ? std::optional(Edit{joint.begin, joint.end}) : std::nullopt;
  }
};

}  // namespace

Opening open_literals(std::string_view text, Span word, bool is_final) {
  const size_t begin = word.begin - word_before(text, word.begin).size();
  const size_t end = word.end + word_from(text, word.end).size();
  if (next_joint(text, begin - std::min(begin, kLongestJoint), begin).size() > 0)
    return open_around<JoinedLiterals>(begin);
  const bool may_come = !is_final && end < text.size() && end + kLongestJoint + kLongestPiece > text.size();
  return may_come || joint_end(text, end) > 0 ? open_around<JoinedLiterals>(end) : Opening();
}

}  // namespace postern::decode
