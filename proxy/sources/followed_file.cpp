#include "proxy/sources/followed_file.h"

#include <algorithm>

namespace postern {

bool FollowedFile::is_due(const std::string& stamp) {
  if (std::exchange(seen_, stamp) == stamp)
    return applied_ != stamp && (!failing_since_ || net::Clock::now() >= next_try_);
  failing_since_.reset();
  return false;
}

bool FollowedFile::settle(const Status& outcome) {
  constexpr net::Clock::duration kLongestPause = std::chrono::seconds(30);
  const bool is_news = outcome || !failing_since_ || outcome.error().message != failure_;
  fail_with(outcome ? "" : outcome.error().message);
  applied_ = outcome ? std::optional(seen_) : std::nullopt;
  const net::Time now = net::Clock::now();
  failing_since_ = outcome ? std::nullopt : std::optional(failing_since_.value_or(now));
  next_try_ = now + std::min((now - failing_since_.value_or(now)) / 4, kLongestPause);
  return is_news;
}

void FollowedFile::fail_with(const std::string& failure) {
  if (failure.empty() != failure_.empty()) failure.empty() ? --failing_ : ++failing_;
  failure_ = failure;
}

}  // namespace postern
