#pragma once

#include <chrono>
#include <string>

#include "proxy/state/state.h"

namespace postern::state {

// Held by one coroutine among all the processes that share the state, until it is destroyed.
class Lock : Pinned {
 public:
  // It lapses this long after its holder has died.
  static constexpr auto kLease = std::chrono::seconds(6);

  Lock(State& state, std::string name);
  ~Lock();

  // The caller bounds the wait.
  net::Task<Status> acquire();

 private:
  net::Task<Result<bool>> claim();
  net::Task<> keep();

  State& state_;
  std::string name_;
  std::string holder_;
  net::Task<> keeping_;
};

}  // namespace postern::state
