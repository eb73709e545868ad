#pragma once

#include "proxy/supervisor/supervisor.h"

namespace postern {

// What the proxy's process knows before its first order.
struct ProxyPlan {
  Log::Style log;
  size_t workers = 0;
  std::vector<IpRange> balancers;
  // Comes to the supervisor's settings from what that has read.
  std::function<Settings(PolicyInputs::Notes)> read_policy;
};

// It confines itself, and then does as it is told.
Supervisor::ProxyMain proxy_main(ProxyPlan plan);

size_t usable_cores();

}  // namespace postern
