#include "policy/inspect/redactor.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "policy/inspect/formats.h"

namespace postern {

bool Redactor::add(Match match) {
  match.begin += match.label;
  if (match.is_in_container || waiting_.size() == kMostWaiting) return false;
  // Decoding may start a little way back, and so find again what has been written over. Any other match
  // whose start has gone began in an earlier message.
  const auto covers_it = [&](decode::Span span) { return span.begin < match.end && match.begin < span.end; };
  if (match.begin < offset_ && std::ranges::none_of(hidden_, covers_it)) return false;
  if (match.end <= offset_) return true;
  waiting_.push_back(std::move(match));
  return true;
}

Redactor::Output Redactor::pass(std::string_view bytes) {
  // The first is the last. Of those that start together, the longest gives the mark.
  std::ranges::sort(waiting_, [](const Match& a, const Match& b) {
    return std::tie(b.begin, a.end, b.fingerprint) < std::tie(a.begin, b.end, a.fingerprint);
  });
  const uint64_t start = offset_;
  const uint64_t end = start + bytes.size();
  bool is_copied = false;
  while (offset_ < end) {
    for (; !waiting_.empty() && waiting_.back().begin <= offset_; waiting_.pop_back()) {
      if (hidden_to_ <= offset_) {
        current_ = waiting_.back();
        mark_ = "REDACTED-" + current_.fingerprint;
      }
      hidden_to_ = std::max(hidden_to_, waiting_.back().end);
      hidden_.push_back({waiting_.back().begin, waiting_.back().end});
    }
    if (offset_ >= hidden_to_ && !is_hiding_character_) {
      const uint64_t next = waiting_.empty() ? end : std::min(end, waiting_.back().begin);
      place_.skip(bytes.substr(offset_ - start, next - offset_));
      offset_ = next;
      continue;
    }
    if (!std::exchange(is_copied, true)) output_ = bytes;
    if (!write_over(output_[offset_ - start])) return {.unsafe = &current_};
    ++offset_;
  }
  while (!hidden_.empty() && hidden_.front().end + 2 * decode::kLongestLookBack < offset_)
    hidden_.pop_front();
  return {is_copied ? output_ : bytes};
}

// An escape or a UTF-8 character goes or stays as a whole, and its first byte decides.
bool Redactor::write_over(char& byte) {
  const JsonPlace::Role role = place_.read(byte);
  if (role != JsonPlace::Role::kRestOfCharacter) is_hiding_character_ = offset_ < hidden_to_;
  if (!is_hiding_character_) return true;
  if (role == JsonPlace::Role::kSyntax) {
    is_hiding_character_ = false;
    return !is_alnum(byte);
  }
  // Models make up connection URLs as they think, and that must not end the chat.
  if (place_.is_signed())
    return has_skipped_secret_ = current_.format != nullptr && current_.format->is_password();
  if (place_.is_binary() || (current_.is_in_run && place_.may_be_file())) return false;
  byte = mark_.empty() ? '*' : mark_.front();
  mark_.erase(0, 1);
  return true;
}

}  // namespace postern
