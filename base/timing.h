#pragma once

#include <chrono>
#include <optional>

namespace postern {

// How long each step of reaching an origin took. A kept connection has only the last.
struct Timing {
  using Step = std::optional<std::chrono::steady_clock::duration>;

  Step resolve;
  Step connect;     // with TLS
  Step first_byte;  // from sending the request's head to having the response's
};

}  // namespace postern
