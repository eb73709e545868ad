#pragma once

#include "policy/policy.h"
#include "proxy/supervisor/state_folder.h"
#include "sandbox/linux/plan.h"

// How `postern exec` finds a run, and learns the terms of its sandbox. All of these throw SetupError.
namespace postern {

// While it lives, the run can be joined.
class LiveRun : Pinned {
 public:
  LiveRun(const StateFolder& state, const sandbox::Plan& plan, pid_t init, const Policy& policy);
  ~LiveRun();

 private:
  Path file_;
  Fd lock_;
};

// Runs the command in the sandbox of this folder's project, and gives its exit code. `id` may be empty.
int exec_in_run(const StateFolder& state, const std::string& id, const std::vector<std::string>& command);

}  // namespace postern
