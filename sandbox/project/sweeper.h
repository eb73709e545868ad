#pragma once

#include <sys/types.h>

#include <functional>

#include "base/files.h"
#include "base/owned.h"

namespace postern::sandbox {

// A process that outlives Postern, and sweeps if Postern has not: when it is killed, or has failed.
class Sweeper : Pinned {
 public:
  // Forks, so the process must still have one thread. The child begins with `prepare`. Throws SetupError.
  Sweeper(const std::function<void()>& prepare, const std::function<void()>& sweep);
  // Waits for it.
  ~Sweeper();

  // It sweeps only when this process, the first of the sandbox, has ended.
  void await(pid_t init) const;
  void dismiss() const;

 private:
  static bool is_needed(const Fd& lifeline);

  Fd lifeline_;
  pid_t child_ = 0;
};

}  // namespace postern::sandbox
