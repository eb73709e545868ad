#pragma once

#include <optional>
#include <string>

#include "proxy/sources/snapshots.h"

namespace postern {

// Judges requests by the proxy's own steps, with no network and no secret.
class DryRun {
 public:
  explicit DryRun(const Settings& settings);

  struct Outcome {
    Verdict verdict;
    Decision decision;
    bool is_uninspected = false;

    Action action() const { return verdict ? decision.action : Action::kDeny; }
  };

  // An address is judged too if it is given, or known without asking DNS.
  Outcome judge(std::string_view method, const Url& url, const std::optional<IpAddress>& resolves_to = {},
                const std::string& profile = "", const Marks& marks = {}) const;
  // Far quicker, for a small policy.
  bool has_rule_for(const Host& host) const;

 private:
  std::shared_ptr<const Policy> policy_;
  SnapshotReader snapshots_;
  AddressGuard guard_;
};

}  // namespace postern
