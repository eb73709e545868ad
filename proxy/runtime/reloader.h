#pragma once

#include <vector>

#include "proxy/runtime/policy_file.h"
#include "proxy/supervisor/supervisor.h"

namespace postern {

// Keeps `serve` in step with its policy file. It borrows the state folder and the supervisor.
class Reloader : Pinned {
 public:
  // Loads the first policy. `entrances` are --listen, and perhaps --transparent. Throws SetupError.
  Reloader(const Locations& locations, StateFolder& state, Supervisor& supervisor,
           std::vector<Endpoint> entrances);

  // Logs what is wrong with the policy in force.
  void warn() const;
  // Reloads if a file has changed. If that fails, the old policy stays.
  void look(bool is_asked_for);

 private:
  Settings read(PolicyFile::Asking asking) const;
  void take_stock_of_teams() const;

  PolicyFile file_;
  StateFolder& state_;
  Supervisor& supervisor_;
  std::vector<Endpoint> entrances_;
  std::optional<FollowedFile> followed_;
};

}  // namespace postern
