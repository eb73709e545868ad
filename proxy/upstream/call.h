#pragma once

#include <string>

#include "proxy/upstream/connector.h"

namespace postern {

// A request of Postern's own, to a URL that the user has written. It needs no rule, and the address guard
// holds.
struct Call {
  std::string method;
  Url url;
  Fields fields;
  std::string body;
  bool may_be_private = false;  // its host may have any address but a cloud's metadata service's
};

struct Answer {
  static constexpr size_t kLargest = 16 << 20;

  int status = 0;
  Fields fields;
  std::string body;

  bool is_ok() const { return status / 100 == 2; }
};

// On a connection of its own, and without following a redirect. The caller bounds the time.
net::Task<Result<Answer>> call(const Connector& connector, Call request);

}  // namespace postern
