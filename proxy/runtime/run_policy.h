#pragma once

#include <functional>

#include "proxy/runtime/policy_file.h"
#include "proxy/runtime/running.h"
#include "proxy/supervisor/supervisor.h"

namespace postern {

// The policy of a `run`: its file, if there is one, and the flags. Borrows both.
class RunPolicy {
 public:
  // An empty text says that all is in force.
  using Tell = std::function<void(const std::string&)>;

  RunPolicy(const RunOptions& options, const StateFolder& state);

  // Throws SetupError.
  Settings read_first();
  // For the proxy's process.
  Settings replay(PolicyInputs::Notes notes) const { return with_flags(file_.replay(std::move(notes))); }
  // Reloads if a file has changed. `writable` is what the agent can change.
  void look(Supervisor& supervisor, const std::vector<Path>& writable, const Tell& tell);

 private:
  Settings with_flags(Settings settings) const;
  Settings read_again(const Settings& before, const std::vector<Path>& writable);
  Status reload(Supervisor& supervisor, const std::vector<Path>& writable, const Tell& tell);

  const RunOptions& options_;
  const StateFolder& state_;
  PolicyFile file_;
  size_t failing_ = 0;
  std::optional<FollowedFile> followed_;
  std::string first_identity_;
  SandboxSettings sandbox_;  // as last read, where the supervisor keeps the first
};

}  // namespace postern
