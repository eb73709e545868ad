#pragma once

#include <map>
#include <set>

#include "sandbox/project/guard_parts.h"

namespace postern::sandbox {

// Keeps the agent from the hooks and the configuration of the repositories that were there at the start. It
// gets private copies, which follow the user's.
class GitGuard {
 public:
  // `home` is the sandbox's.
  GitGuard(GuardParts parts, Path home, std::string overrides)
      : parts_(std::move(parts)), home_(std::move(home)), overrides_(std::move(overrides)) {}

  // Git folders and .git files that have been found, at the start or after a move.
  void consider(const Survey& found);
  // Brings the masks up to date. Throws SetupError.
  void follow();

  // For the end of the run. Gives what the user should be told of settings that describe a repository's data.
  std::string settle_configs() const;

  // Those whose events are only a reason to follow().
  bool watches(const Path& folder) const { return watched_.contains(folder); }
  // The names of the private copies that are in use.
  std::set<Path> copies() const;
  // Those that have gained a setting that is not known to be inert.
  const std::set<Path>& changed_configs() const { return changed_configs_; }

 private:
  struct Copy {
    std::string stamp;
    std::string text;  // of a configuration, as it began
    Path name;
  };

  void guard_repository(const Path& folder);
  void guard_worktree(const Path& folder);
  void guard_config(const Path& file);
  void guard_hooks(const Path& folder);
  std::string carried_over(const Path& file, const Copy& last, const std::string& text);
  void hold_back_redirections(const Path& folder);
  void watch(const Path& folder);

  GuardParts parts_;
  Path home_;
  std::string overrides_;  // see UsersGit
  std::set<Path> repositories_;
  std::set<Path> watched_;
  std::map<Path, Copy> copies_;
  std::map<Path, std::string> checked_;  // stamps, by git folder
  std::set<Path> changed_configs_;
  std::map<Path, Mask> wanted_;
};

}  // namespace postern::sandbox
