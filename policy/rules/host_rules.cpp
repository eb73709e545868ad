#include "policy/rules/host_rules.h"

#include <algorithm>
#include <set>

#include "policy/rules/rules.h"

namespace postern {

HostRules::HostRules(std::vector<const Rule*> rules) : rules_(std::move(rules)) {
  constexpr size_t kFew = 4;
  if (rules_.size() <= kFew) return;
  std::vector<std::pair<const Rule*, std::vector<std::string>>> choices;
  StringMap<size_t> counts;
  for (const Rule* rule : rules_) {
    for (const Pattern& pattern : rule->patterns()) {
      for (std::vector<std::string>& keys :
           pattern.path ? pattern.path->keys() : std::vector(1, std::vector<std::string>(1))) {
        for (const std::string& key : keys) ++counts[key];
        choices.emplace_back(rule, std::move(keys));
      }
    }
  }
  for (const auto& [rule, keys] : choices) {
    const std::string& rarest =
        *std::ranges::min_element(keys, {}, [&](const std::string& key) { return counts[key]; });
    by_key_[rarest].push_back(rule);
    longest_key_ = std::max(longest_key_, rarest.size());
  }
}

std::optional<std::vector<const Rule*>> HostRules::near(const Request& request) const {
  if (longest_key_ == 0 || !request.paths().complete()) return std::nullopt;
  std::set<const std::vector<const Rule*>*> lists;
  for (const std::string& path : request.paths().all()) {
    for (const std::string& key : PathPattern::keys_of(path, longest_key_)) {
      if (const auto found = by_key_.find(key); found != by_key_.end()) lists.insert(&found->second);
    }
  }
  std::vector<const Rule*> near;
  for (const std::vector<const Rule*>* list : lists) near.append_range(*list);
  std::ranges::sort(near);
  near.erase(std::unique(near.begin(), near.end()), near.end());
  return near;
}

}  // namespace postern
