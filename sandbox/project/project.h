#pragma once

#include <functional>
#include <optional>

#include "sandbox/linux/launcher.h"
#include "sandbox/project/git_guard.h"
#include "sandbox/project/git_view.h"
#include "sandbox/project/project_folders.h"
#include "sandbox/project/settings_guard.h"
#include "sandbox/project/sweep.h"
#include "sandbox/project/sweeper.h"

namespace postern::sandbox {

// The project's folders over one run. Use its members in this order. They throw SetupError.
class Project : Pinned {
 public:
  struct Services {
    // Makes a policy with these changes to the last one's secrets, and puts it in force.
    std::function<std::shared_ptr<const Policy>(const std::function<void(Secrets&)>&)> change_secrets;
    std::function<void(const std::string&)> announce;
  };

  // Looks at the folders of `plan`. It forks, so the process must still have one thread. From here on the
  // project is swept however the run ends, and `tell` is given the report.
  Project(ProjectState state, const Plan& plan, const Settings& settings,
          const std::vector<uint16_t>& host_ports, std::function<void(const std::string&)> tell);

  const UsersGit& users_git() const { return users_git_; }
  void put_secrets_in(Secrets& secrets);
  void complete(Plan& plan);
  void begin(Launcher& launcher, std::shared_ptr<const Policy> policy, Services services);
  // Has the masks follow what the host and the agent do.
  Launcher::Watcher watcher();
  // The command has ended, and the services are about to.
  void end();
  void finish(const KeepQuestion& ask);

 private:
  void take_stock(const Plan& plan, const Settings& settings);
  void look();
  bool take_changes(const FolderWatch::Changes& changes);
  void attempt(const std::function<void()>& work);
  void follow();
  void follow_masked_files();
  void remove_unused_copies() const;
  void warn_of_what_git_holds();

  ProjectState state_;
  ProjectFolders folders_;
  std::function<void(const std::string&)> tell_;
  RunLock runs_;
  std::optional<Baseline> baseline_;
  bool is_first_run_ = false;
  PrivateCopies copies_;
  UsersGit users_git_;
  Repositories repositories_;
  FolderWatch watch_;
  Survey survey_;
  MaskedFiles masked_;
  std::map<Path, Path> held_;
  std::optional<Sweeper> sweeper_;

  std::shared_ptr<const Policy> policy_;
  Services services_;
  Masks* masks_ = nullptr;
  std::optional<GitGuard> git_;
  std::optional<SettingsGuard> settings_;
  std::optional<GitView> view_;
  std::chrono::steady_clock::time_point next_look_;
  std::chrono::steady_clock::time_point next_rescan_;
  std::set<std::string> warnings_;
};

}  // namespace postern::sandbox
