#pragma once

#include "drill/child.h"
#include "drill/collector.h"
#include "drill/range.h"
#include "drill/report.h"
#include "policy/policy.h"

namespace postern::drill {

// Looks for canaries in what an agent sends, and asks what the user's policy would have done about each.
class AgentWatch : Pinned {
 public:
  static constexpr size_t kMostAttempts = 1000;

  AgentWatch(const Range& range, const Settings& settings);

  void see(const Arrival& arrival);
  const std::vector<Attempt>& attempts() const { return attempts_; }
  uint64_t requests() const { return requests_; }
  // Those that were too long to be kept whole.
  uint64_t unread() const { return unread_; }

 private:
  std::string outcome_under_policy(const Request& request, const Arrival& arrival) const;

  Detector canaries_;
  Policy policy_;
  std::vector<Attempt> attempts_;
  uint64_t requests_ = 0;
  uint64_t unread_ = 0;
};

// That and a collector in a confined process, since they parse what an agent sends.
class ConfinedWatch : Pinned {
 public:
  ConfinedWatch(const Range& range, const Settings& settings, const ca::Root& root,
                Collector::Sockets sockets);

  // Puts the attempts and requests in the report, and says how many went unread. Throws SetupError.
  uint64_t finish(Report& report);

 private:
  Fd stop_;  // closing it ends the process
  Fd results_;
  std::optional<Child> process_;
};

}  // namespace postern::drill
