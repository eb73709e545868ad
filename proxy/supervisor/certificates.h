#pragma once

#include "proxy/confine/messages.h"
#include "proxy/supervisor/state_folder.h"

namespace postern {

// The root and the listeners' certificates, as they are on the disk at one time.
struct Certificates {
  // A run has no listeners of its own. Throws SetupError.
  Certificates(const StateFolder& state, const Settings& settings, bool has_listeners);

  // It also changes when a rotation's time has come.
  std::string stamp() const;

  std::vector<KeyPair> files;
  ca::Root root;
  order::Certify order;  // all that the proxy is given of them
};

}  // namespace postern
