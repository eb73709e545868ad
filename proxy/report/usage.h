#pragma once

#include <map>
#include <string>

#include "policy/content/model_answer.h"
#include "proxy/report/audit_input.h"

namespace postern {

struct Usage {
  uint64_t requests = 0;
  models::Tokens tokens;
};

struct UsageKey {
  std::string name;     // the value of the grouping field
  std::string profile;  // only for agents, whose names are unique within a profile

  auto operator<=>(const UsageKey&) const = default;
};

// Sums the tokens of models, grouped by the record's `field`. Throws SetupError.
std::map<UsageKey, Usage> sum_usage(AuditInput& input, std::string_view field);

}  // namespace postern
