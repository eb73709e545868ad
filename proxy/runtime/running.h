#pragma once

#include <functional>

#include "policy/config/settings.h"
#include "proxy/supervisor/state_folder.h"
#include "sandbox/linux/plan.h"
#include "sandbox/project/sweep.h"

namespace postern {

struct RunOptions : Locations {
  std::vector<std::string> command;
  std::vector<std::string> allow;
  std::vector<std::string> secrets;
  std::string audit;
  std::string log_level;
  std::vector<uint16_t> publish;
  std::vector<uint16_t> host_ports;
  bool console = false;
  bool is_quiet = false;  // a drill's run has no summary
  // How a person is asked about new settings, if there is one.
  std::function<sandbox::KeepQuestion(const sandbox::ProjectState&)> keep_question;
};

// Runs the command in a sandbox, under the policy file and the flags, and gives its exit code.
int run_in_project(const RunOptions& options);
// The same under settings that never change. `prepare` may add to the plan's folders and files.
int run_under(const Settings& settings, const RunOptions& options,
              const std::function<void(sandbox::Plan&)>& prepare = {});

}  // namespace postern
