#pragma once

#include <optional>
#include <string>
#include "proxy/supervisor/state_folder.h"

namespace postern {

// What `serve` has been asked for.
struct ServingPlan {
  Locations locations;
  Endpoint listen;
  std::optional<Endpoint> transparent;
  std::optional<Endpoint> admin;
  size_t workers = 0;  // zero for one a core
  std::string audit;
  std::string export_folder;
  std::string advertise;
  std::string log_level;
  std::vector<IpRange> balancers;
};

// Runs the proxy until a signal stops it. Throws SetupError if it cannot start.
void serve_until_stopped(const ServingPlan& plan);

}  // namespace postern
