#pragma once

#include "base/files.h"

namespace postern::sandbox {

// Bound inside the sandbox's network and served from outside. All are non-blocking.
struct Sockets {
  Fd proxy;
  Fd capture;  // every TCP connection that leaves loopback lands here
  Fd dns;      // and every DNS question here
};

// Moves this process, which must have one thread, into new user and network namespaces. The network
// has no device but loopback, so capture is a convenience: without it nothing would get out at all.
// Throws SetupError.
Sockets enter_closed_network(const Path& nft);

// The name server gives out IPv4 addresses, and the firewall sees only connections that have some route. This
// makes one in a network that has IPv6 alone. Throws SetupError.
void route_stand_in_addresses();

}  // namespace postern::sandbox
