#include "policy/inspect/clean_starts.h"

#include <algorithm>

namespace postern {

CleanStart::Restart CleanStart::restart_within(uint64_t same) const {
  const auto after = std::ranges::upper_bound(restarts, same, {}, &Restart::needs);
  return after == restarts.begin() ? Restart() : *std::prev(after);
}

std::vector<CleanStarts::Shared> CleanStarts::of(const std::string& agent, uint64_t version) {
  if (version != version_) *this = CleanStarts();
  version_ = version;
  std::vector<Shared> found;
  for (const Entry& entry : entries_) {
    if (entry.agent == agent) found.push_back(entry.start);
  }
  return found;
}

void CleanStarts::add(const std::string& agent, uint64_t version, Shared start, const Shared& replaced) {
  if (version != version_) return;
  bytes_ += start->memory();
  entries_.push_front({agent, std::move(start)});
  size_t own = 0;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->start == replaced || (entry->agent == agent && ++own > kMostOfAgent)) forget(entry);
  }
  while (bytes_ > kMostBytes) forget(std::prev(entries_.end()));
}

void CleanStarts::forget(std::list<Entry>::iterator entry) {
  bytes_ -= entry->start->memory();
  entries_.erase(entry);
}

}  // namespace postern
