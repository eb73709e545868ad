#include "sandbox/project/sweep.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sandbox/project/git_patterns.h"
#include "sandbox/project/released_files.h"
#include "sandbox/project/review.h"
#include "sandbox/project/take_baseline.h"

namespace postern::sandbox {
namespace {

using List = Baseline::List;

class Sweep {
 public:
  Sweep(const ProjectState& state, Baseline& baseline) : state_(state), baseline_(baseline) {
    attempt([&] { baseline_.reload(); });
    attempt([&] { settle_mount_points(); });
    attempt([&] { restored_ = ReleasedFiles(state_, baseline_).restore(); });
    attempt([&] { found_ = compare_with(baseline_, state_); });
  }

  const std::vector<NewFile>& new_files() const { return found_.new_files; }

  std::string finish() {
    std::vector<Path> held;
    for (const NewFile& file : found_.new_files) {
      attempt([&] {
        hold_back(file, baseline_);
        held.push_back(file.path);
        remove_emptied_folders(file.path);
      });
    }
    remove_mount_points();
    std::set<Path> changed_copies;
    attempt([&] {
      const Review review(state_, baseline_.roots());
      review.tidy();
      for (const Review::Item& item : review.items()) {
        if (item.origin == Review::Origin::kPrivateCopy && item.time >= baseline_.start())
          changed_copies.insert(item.path);
      }
    });
    failures_.append_range(found_.failures);
    if (failures_.empty()) baseline_.remove();

    tell(
        "these are new, and your tools would obey them, so they are held back; `postern review` keeps or "
        "drops them",
        held);
    tell("the agent has changed its own copies of these, and yours are as they were; see `postern review`",
         {changed_copies.begin(), changed_copies.end()});
    tell("the agent has had git change or remove these, and yours are put back; see `postern review`",
         restored_);
    tell("the run has changed these tracked settings; read them before your tools do", found_.changed);
    tell("these were replaced during the run, which opens a file to the agent; check that they are yours",
         found_.replaced);
    tell("`git rebase --continue` would run the commands in", found_.rebases);
    for (const std::string& failure : failures_)
      report_ +=
          fmt::format("postern: warning: the project may hold code that would run outside the sandbox: {}\n",
                      printable(failure));
    return report_;
  }

 private:
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      failures_.emplace_back(error.what());
    }
  }

  // A held file that the agent has added to git is a tracked one now, and belongs in the project.
  void settle_mount_points() {
    Repositories repositories;
    const Review review(state_, baseline_.roots());
    for (const Review::Item& item : review.items()) {
      if (!is_there(item.path) || !digest_of(item.path).empty() || !baseline_.is_guarded(item.path)) continue;
      Repository* repository = repositories.tracking(item.path);
      if (repository == nullptr || is_blob(FileContent(), repository->blob_of(item.path))) continue;
      review.keep_newest(item.path);
      baseline_.set_guarded(item.path, false);
    }
  }

  void remove_mount_points() {
    for (const Path& file : baseline_.all(List::kExcludeFile)) attempt([&] { remove_host_excludes(file); });
    Repositories repositories;
    const std::set<Path>& made = baseline_.all(List::kMountPoint);
    for (const Path& path : std::vector(made.rbegin(), made.rend())) {
      const bool is_spare = path.native().contains("/.git/")
                                ? digest_of(path).empty()
                                : is_unused_mount_point(path) && repositories.tracking(path) == nullptr;
      if ((is_spare || open_plainly(path, O_PATH | O_DIRECTORY)) && remove_plainly(path))
        remove_emptied_folders(path);
    }
  }

  void remove_emptied_folders(const Path& file) const {
    const Root& root = *root_of(file, baseline_.roots());
    for (Path folder = file.parent_path(); root.kind_of(folder).is_setting() && remove_plainly(folder);)
      folder = folder.parent_path();
  }

  void tell(std::string_view what, const std::vector<Path>& paths) {
    if (!paths.empty()) report_ += fmt::format("postern: {}:\n", what);
    // By folder where there are many, but all of them: the agent must not be able to push one out of sight.
    constexpr size_t kMostInAFolder = 5;
    std::map<Path, std::vector<Path>> by_folder;
    for (const Path& path : paths) by_folder[path.parent_path()].push_back(path);
    for (const auto& [folder, files] : by_folder) {
      const bool is_short = files.size() <= kMostInAFolder || folder == state_.project;
      if (!is_short) report_ += fmt::format("  {} files in {}\n", files.size(), state_.shown(folder));
      for (const Path& file : is_short ? files : std::vector<Path>())
        report_ += fmt::format("  {}\n", state_.shown(file));
    }
  }

  const ProjectState& state_;
  Baseline& baseline_;
  Differences found_;
  std::vector<Path> restored_;
  std::vector<std::string> failures_;
  std::string report_;
};

}  // namespace

std::string sweep(const ProjectState& state, const RunLock& runs, Baseline& baseline,
                  const KeepQuestion& ask) {
  // The user may have removed the state folder, which is no reason to leave the project as it is.
  Fd lock = is_there(state.folder) ? lock_folder(state.folder) : Fd();
  if (!runs.leave() || !baseline.exists()) return "";
  Sweep first(state, baseline);
  if (!ask || first.new_files().empty()) return first.finish();

  // Other runs may start meanwhile.
  runs.join();
  lock = Fd();
  for (const Path& path : ask(first.new_files()))
    baseline.add_file(path, {digest_of(path), identity_of(path)});
  baseline.save();
  return sweep(state, runs, baseline);
}

std::string sweep_after_crash(const ProjectState& state, const RunLock& runs) {
  if (!runs.leave()) return "";
  Baseline baseline(state);
  const std::string report = baseline.exists() ? Sweep(state, baseline).finish() : "";
  return report.empty() ? "" : "postern: an earlier run has ended without a look at the project\n" + report;
}

}  // namespace postern::sandbox
