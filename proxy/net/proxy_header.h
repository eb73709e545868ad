#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "policy/rules/address.h"

namespace postern::net {

// What a load balancer sends first, by HAProxy's PROXY protocol, versions 1 and 2.
struct ProxyHeader {
  size_t size = 0;                 // zero while it is incomplete
  std::optional<Endpoint> client;  // none for the balancer's own connections

  static Result<ProxyHeader> parse(std::string_view start);
};

}  // namespace postern::net
