#pragma once

#include "proxy/sources/snapshots.h"
#include "proxy/state/notices.h"
#include "proxy/state/questions.h"

namespace postern {

// Tells the log and `approvals.webhook` that a request is waiting, or of a notice.
class Notifier : Pinned {
 public:
  explicit Notifier(const Snapshots& snapshots) : snapshots_(snapshots) {}

  // Their tasks must all run on one loop.
  net::Task<> tell(state::Question question);
  net::Task<> tell(const state::Notice& notice);

 private:
  net::Task<> call_webhook(JsonObject body, WallTime until);

  const Snapshots& snapshots_;
  size_t webhook_calls_ = 0;
};

}  // namespace postern
