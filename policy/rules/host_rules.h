#pragma once

#include <optional>
#include <vector>

#include "base/text.h"
#include "policy/rules/request.h"

namespace postern {

struct Rule;

// The rules for one host pattern. A request is not slowed by those that are for other paths.
class HostRules {
 public:
  // Borrows them. They must lie in one array, in this order.
  explicit HostRules(std::vector<const Rule*> rules);

  const std::vector<const Rule*>& all() const { return rules_; }
  // Those that could grant or touch the request, in order. Nothing means all().
  std::optional<std::vector<const Rule*>> near(const Request& request) const;

 private:
  std::vector<const Rule*> rules_;
  StringMap<std::vector<const Rule*>> by_key_;  // each under its rarest; empty if the rules are few
  size_t longest_key_ = 0;
};

}  // namespace postern
