#pragma once

#include <string>

#include "ca/root.h"
#include "policy/policy.h"
#include "proxy/supervisor/state_folder.h"

namespace postern {

// `serve --export`: what an agent's container may see. It is mounted there at the same path.
class ExportFolder {
 public:
  // These throw SetupError.
  ExportFolder(const Path& path, std::string advertised, const Endpoint& listen, const StateFolder& state);
  // Leaves alone what has not changed. `env` comes last, so once that is there, all is.
  void write(const Policy& policy, const ca::Root& root) const;

 private:
  Path path_;
  std::string proxy_;
};

}  // namespace postern
