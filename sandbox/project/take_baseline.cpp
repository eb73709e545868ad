#include "sandbox/project/take_baseline.h"

#include <sys/stat.h>

#include "base/text.h"
#include "sandbox/linux/links.h"
#include "sandbox/project/users_git.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;
using List = Baseline::List;

constexpr time_t kMountPointTime = 946'684'800;  // the start of 2000, which any file system can hold

// With the links on the way to it. The result is empty unless it lies in the project.
Path note_named(const Path& path, Baseline& baseline) {
  const auto note = [&](const Path& place) {
    const Root* root = root_of(place, baseline.roots());
    if (root == nullptr || root->path == place) return Path();
    baseline.add(List::kNamed, place);
    return place;
  };
  std::ranges::for_each(links_on_the_way(path), note);
  std::error_code unreadable;
  return note(fs::weakly_canonical(path, unreadable));
}

void note_hook_folder(const Path& path, bool may_make, Repositories& repositories, Baseline& baseline) {
  const Path folder = note_named(path, baseline);
  if (folder.empty() || baseline.holds_within(List::kHookFolder, folder) ||
      baseline.holds_within(List::kUnguarded, folder))
    return;
  const auto tracks_it = [&](Repository* repository) { return repository->tracks_below(folder); };
  if (!folder.native().contains("/.git/") && std::ranges::any_of(repositories.around(folder), tracks_it))
    return;
  if (may_make && is_there(folder.parent_path())) make_mount_point(folder, true, baseline);
  if (std::error_code missing; !fs::is_directory(folder, missing)) return;
  baseline.add(List::kHookFolder, folder);
  baseline.set_guarded_folder(folder);
}

class BaselineTaker {
 public:
  BaselineTaker(const BaselineOrders& orders, std::vector<Root> roots, Survey& survey,
                Repositories& repositories, Baseline& baseline)
      : orders_(orders),
        roots_(std::move(roots)),
        survey_(survey),
        repositories_(repositories),
        baseline_(baseline) {}

  void take() {
    for (const Root& root : roots_) baseline_.add_root(root);
    for (const Path& path : orders_.written) {
      const Root* root = root_of(path, baseline_.roots());
      if (root == nullptr || root->path == path || path.filename() == ".git") continue;
      if (const PathKind kind = root->kind_of(path); kind.is_setting() || kind.is_in_git)
        baseline_.add(List::kUnguarded, path);
    }
    if (!roots_.empty()) note_repositories();
    for (const Path& policy : orders_.policies) note_named(policy, baseline_);
    note_settings();
    std::vector<Path> unseen = survey_.closed;
    std::ranges::copy(survey_.hidden, std::back_inserter(unseen));
    for (const Path& path : ours(unseen)) baseline_.add(List::kUnguarded, path);
  }

 private:
  std::vector<Path> ours(std::vector<Path> paths) const {
    std::erase_if(paths, [&](const Path& path) { return root_of(path, roots_) == nullptr; });
    return paths;
  }

  void note_file(const Path& path, bool is_guarded) {
    const std::string digest = digest_of(path);
    if (digest.empty()) return;
    const bool is_tracked =
        !root_of(path, roots_)->kind_of(path).is_in_git && repositories_.tracking(path) != nullptr;
    baseline_.add_file(path, {digest, identity_of(path), is_tracked});
    if (is_guarded && !is_tracked) baseline_.set_guarded(path, true);
  }

  void note_repositories() {
    std::map<Path, std::vector<Path>> work_trees;  // by git folder
    for (const Path& folder : ours(survey_.git_folders)) {
      if (folder.filename() == ".git") work_trees[folder].push_back(folder.parent_path());
    }
    for (const Path& pointer : ours(survey_.git_pointers)) {
      note_file(pointer, false);
      if (const Repository* repository = repositories_.nearest(pointer))
        work_trees[repository->common_folder()].push_back(pointer.parent_path());
    }
    for (const Path& folder : ours(survey_.git_folders)) {
      // Package managers must be able to remove theirs. A bare one may be a test's, which git is to add as it
      // is.
      const PathKind kind = root_of(folder, roots_)->kind_of(folder);
      note_git_folder(folder, !kind.is_installed && (kind.is_in_git || work_trees.contains(folder)),
                      work_trees[folder]);
    }
    note_includes(orders_.users_git_settings);
    if (const Repository* repository = repositories_.nearest(orders_.working_folder / ".git"))
      note_hook_folders(repository->top(), orders_.users_git_settings, repositories_, baseline_);
    for (const Root& root : roots_) {
      for (const std::string& usual : usual_hook_folders()) {
        if (is_there((root.path / usual).parent_path()))
          note_hook_folder(root.path / usual, true, repositories_, baseline_);
      }
    }
    for (const GitSetting& setting : orders_.users_git_settings) {
      if (!setting.file.native().contains("/.git/") && !is_repositorys(setting))
        note_named(setting.file, baseline_);
    }
  }

  // A worktree's folder comes and goes, so it is only swept.
  void note_git_folder(const Path& folder, bool may_be_guarded, const std::vector<Path>& work_trees) {
    const bool is_guarded = may_be_guarded && is_there(folder / "objects");
    baseline_.add_repository(folder, is_guarded, {});
    note_file(folder / "commondir", false);
    if (is_guarded) note_hook_folder(folder / "hooks", true, repositories_, baseline_);
    for (const Path& file : {folder / "config", folder / "config.worktree"}) {
      if (is_guarded && file.filename() == "config") make_mount_point(file, false, baseline_);
      if (std::error_code missing; is_guarded && fs::is_symlink(file, missing)) note_named(file, baseline_);
      if (is_guarded && is_there(file)) baseline_.set_guarded(file, true);
      note_file(file, false);
      note_config(file, is_guarded, work_trees);
    }
  }

  void note_config(const Path& file, bool is_guarded, const std::vector<Path>& work_trees) {
    const Baseline::File* known = baseline_.find(file);
    std::string text = known != nullptr && !known->is_tracked ? text_of(file) : "";
    if (text.empty() || (is_guarded && !contains_any_ignoring_case(text, {"hookspath", "[include"}))) return;
    Result<GitSettings> settings = parse_git_config(std::move(text));
    if (!settings) return;
    for (GitSetting& setting : *settings) {
      if (!is_inert(setting)) baseline_.add_git_setting(file, setting);
      setting.file = file;
    }
    if (!is_guarded) return;
    note_includes(*settings);
    for (const Path& work_tree : work_trees)
      note_hook_folders(work_tree, *settings, repositories_, baseline_);
  }

  void note_includes(const GitSettings& settings) {
    for (const GitSetting& setting : settings) {
      if (setting.key.starts_with("include") && setting.key.ends_with(".path"))
        note_named(path_in_setting(setting, setting.file.parent_path()), baseline_);
    }
  }

  // A setting may be a link to other files of the project, which then are settings too.
  void note_settings() {
    std::set<Path> surveyed;
    std::set<Path> found;
    for (size_t next = 0;
         surveyed.size() < baseline_.all(List::kNamed).size() || next < survey_.settings.size();) {
      for (const Path& path : baseline_.all(List::kNamed)) {
        if (surveyed.insert(path).second) survey_.add_as_setting(path);
      }
      for (; next < survey_.settings.size(); ++next) {
        const Path path = survey_.settings[next];
        if (!found.insert(path).second || root_of(path, roots_) == nullptr) continue;
        if (std::error_code missing; fs::is_symlink(path, missing))
          note_named(path.parent_path() / fs::read_symlink(path, missing), baseline_);
        note_file(path, is_covered_singly(path));
      }
    }
    survey_.settings.assign(found.begin(), found.end());
    for (const Path& path : orders_.written) {
      if (baseline_.holds_within(List::kNamed, path) && !std::ranges::contains(orders_.policies, path))
        baseline_.add(List::kUnguarded, path);
    }
    note_tips();
  }

  // The hooks of a repository that is only swept are not.
  bool is_covered_singly(const Path& setting) const {
    return !baseline_.holds_within(List::kHookFolder, setting) &&
           (baseline_.holds_within(List::kNamed, setting) ||
            root_of(setting, roots_)->kind_of(setting).is_setting());
  }

  // Of the repositories at the roots, and of others that track settings.
  void note_tips() {
    std::set<Repository*> wanted;
    for (const Root& root : roots_)
      wanted.insert(root.is_git_folder ? nullptr : repositories_.nearest(root.path / ".git"));
    for (const auto& [path, file] : baseline_.files()) {
      if (file.is_tracked && root_of(path, roots_) != nullptr) wanted.insert(repositories_.tracking(path));
    }
    wanted.erase(nullptr);
    for (const Repository* repository : wanted) {
      const Path folder = repository->common_folder();
      std::vector<std::string> tips = baseline_.tips_of(folder);
      std::ranges::move(repository->tips(), std::back_inserter(tips));
      baseline_.add_repository(folder, baseline_.is_guarded_repository(folder), tips);
    }
  }

  const BaselineOrders& orders_;
  std::vector<Root> roots_;  // those that are new
  Survey& survey_;
  Repositories& repositories_;
  Baseline& baseline_;
};

}  // namespace

void take_baseline(const BaselineOrders& orders, Survey& survey, Repositories& repositories,
                   Baseline& baseline) {
  std::vector<Root> roots = orders.roots;
  std::erase_if(roots, [&](const Root& root) { return root_of(root.path, baseline.roots()) != nullptr; });
  BaselineTaker(orders, std::move(roots), survey, repositories, baseline).take();
  baseline.save();
}

void note_hook_folders(const Path& work_tree, const GitSettings& settings, Repositories& repositories,
                       Baseline& baseline) {
  for (const GitSetting& setting : settings) {
    const Path folder = path_in_setting(setting, work_tree);
    if (setting.key != "core.hookspath" || folder == work_tree) continue;
    // Husky makes a folder of that name, which is the hooks' or, before version 9, lies among them.
    note_hook_folder(folder, folder.filename() == "_", repositories, baseline);
    if (is_there(folder / "_")) note_hook_folder(folder / "_", false, repositories, baseline);
  }
}

void make_mount_point(const Path& path, bool is_folder, Baseline& baseline) {
  if (is_there(path)) return;
  make_mount_point(path.parent_path(), true, baseline);
  baseline.add(List::kMountPoint, path);
  // Where the user cannot write, neither can the agent.
  if (!(is_folder ? make_folders(path) : create_plainly(path, {.mode = 0644})) || is_folder) return;
  const std::array<timespec, 2> times = {{{kMountPointTime}, {kMountPointTime}}};
  futimens(open_plainly(path, O_RDONLY | O_NONBLOCK).get(), times.data());
}

bool is_unused_mount_point(const Path& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) == 0 && status.st_size == 0 && status.st_mtim.tv_sec == kMountPointTime;
}

}  // namespace postern::sandbox
