#pragma once

#include <functional>

#include "proxy/exchange/context.h"

namespace postern {

// A TCP port of one network's loopback that leads to the same port of another's: --publish or --host-port.
// Nothing in it is inspected.
struct PortCrossing {
  std::string flag;
  uint16_t port = 0;
  // A non-blocking socket of that family, in the network where connections go.
  std::function<Fd(int)> far_socket;
};

// On IPv4, and on IPv6 if there is that, in the network where connections come from. Throws SetupError.
std::vector<Fd> listen_for(const PortCrossing& crossing, const std::function<Fd(int)>& near_socket);

// Each connection to `listener` is an exchange that no rule is asked about.
net::Task<> relay_port(Context& context, PortCrossing crossing, net::Descriptor listener);

}  // namespace postern
