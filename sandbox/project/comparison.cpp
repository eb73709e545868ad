#include "sandbox/project/comparison.h"

#include "base/text.h"
#include "sandbox/project/git_places.h"
#include "sandbox/project/held_files.h"
#include "sandbox/project/inert_config.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;
using List = Baseline::List;

constexpr const char* kUsualCommondir = "../..\n";

bool is_users(const Path& path, const Baseline& baseline) {
  return baseline.is_as_host_left_it(path) || digest_of(path).empty() || baseline.is_guarded(path) ||
         baseline.holds_within(List::kUnguarded, path);
}

std::optional<NewFile> new_in_config(const Path& file, const Baseline& baseline) {
  const std::optional<FileContent> content = read_plainly(file);
  Result<GitSettings> settings = content && !content->is_link ? parse_git_config(content->bytes) : Error{};
  if (!settings) return NewFile{file};
  const GitSettings kept = select_inert_settings(*settings, file, baseline);
  return kept.size() < settings->size() ? std::optional(NewFile{file, as_git_config(kept)}) : std::nullopt;
}

class Comparison {
 public:
  Comparison(const Baseline& baseline, const ProjectState& state) : baseline_(baseline), state_(state) {}

  Differences run() {
    now_.hidden = baseline_.all(List::kUnguarded);
    for (const Root& root : baseline_.roots()) {
      if (!is_there(root.path))
        found_.failures.push_back(root.path.string() + " has been moved or removed during the run");
      attempt([&] { now_.add(root, root.path); });
    }
    for (const Path& path : baseline_.all(List::kNamed)) attempt([&] { now_.add_as_setting(path); });
    look_into_closed_folders();
    for (const Path& folder : now_.git_folders) compare_git_folder(folder);
    swept_.insert(now_.git_folders.begin(), now_.git_folders.end());
    for (const Path& pointer : now_.git_pointers) attempt([&] { compare_pointer(pointer); });
    std::set<Path> settings(now_.settings.begin(), now_.settings.end());
    for (const auto& [path, file] : baseline_.files()) {
      if (file.is_tracked) settings.insert(path);
    }
    for (const Path& path : settings) compare_setting(path);
    for (const auto& [repository, files] : tracked_) compare_with_history(*repository, files);
    std::ranges::sort(found_.changed);
    return std::move(found_);
  }

 private:
  // One failure must not spare the rest.
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      found_.failures.emplace_back(error.what());
    }
  }

  // The agent may have closed a folder, or made it too deep, to keep it from this.
  void look_into_closed_folders() {
    for (std::set<Path> opened; !now_.closed.empty();) {
      const Path folder = now_.closed.back();
      now_.closed.pop_back();
      const Root* root = root_of(folder, baseline_.roots());
      if (root == nullptr || now_.hidden.contains(folder)) continue;
      if (!opened.insert(folder).second) {
        found_.new_files.push_back({folder});
        continue;
      }
      std::error_code ignored;
      fs::permissions(folder, fs::perms::owner_read | fs::perms::owner_exec, fs::perm_options::add, ignored);
      const bool is_named = baseline_.holds_within(List::kNamed, folder) || folder.filename() == "hooks";
      attempt([&] { is_named ? now_.add_as_setting(folder) : now_.add(*root, folder); });
    }
  }

  Repository* tracking(const Path& path) {
    const Root* root = root_of(path, baseline_.roots());
    return root != nullptr && !root->kind_of(path).is_in_git ? repositories_.tracking(path) : nullptr;
  }

  void compare_git_folder(const Path& folder) {
    for (NewFile& file : new_in_git_folder(folder, baseline_)) {
      Repository* repository = tracking(file.path);
      repository != nullptr ? tracked_[repository].push_back(file.path)
                            : found_.new_files.push_back(std::move(file));
    }
    const Path steps = folder / "rebase-merge/git-rebase-todo";
    const std::optional<FileContent> todo = read_plainly(steps);
    const bool is_readable = todo && !todo->is_link;
    if (is_readable ? has_command(todo->bytes) : is_there(steps)) found_.rebases.push_back(steps);
  }

  static bool has_command(std::string_view steps) {
    return std::ranges::any_of(split(steps, '\n'), [](std::string_view line) {
      const std::string_view word = trim(line).substr(0, trim(line).find_first_of(" \t"));
      return word == "exec" || word == "x";
    });
  }

  // It may lead to a folder that is swept, or to a repository elsewhere that knows it as its worktree.
  void compare_pointer(const Path& pointer) {
    if (baseline_.is_unchanged(pointer)) return;
    const Path folder = git_folder_behind(pointer);
    const bool is_elsewhere = root_of(folder, baseline_.roots()) == nullptr &&
                              !is_within(folder, fs::weakly_canonical(state_.folder));
    if (!swept_.contains(folder) && !(is_elsewhere && main_git_folder(pointer.parent_path())))
      return found_.new_files.push_back({pointer});
    // A new worktree's hooks may lie in itself.
    const Result<GitSettings> settings = git_settings_in(pointer.parent_path());
    if (!settings) return found_.new_files.push_back({pointer});
    for (const GitSetting& setting : *settings) {
      const Path hooks = path_in_setting(setting, pointer.parent_path());
      if (setting.key == "core.hookspath" && hooks != pointer.parent_path() &&
          is_within(hooks, pointer.parent_path()))
        now_.add_as_setting(hooks);
    }
  }

  void compare_setting(const Path& path) {
    if (baseline_.is_unchanged(path) || baseline_.holds_within(List::kUnguarded, path)) return;
    const Baseline::File* before = baseline_.find(path);
    if (Repository* repository = tracking(path); repository != nullptr && !baseline_.is_guarded(path)) {
      tracked_[repository].push_back(path);
    } else if (!is_there(path)) {
      if (Repository* nearest = repositories_.nearest(path)) tracked_[nearest].push_back(path);
    } else if (!is_users(path, baseline_) && !is_accepted_policy(path, state_)) {
      found_.new_files.push_back({path});
    } else if (before != nullptr && before->identity != identity_of(path) && !digest_of(path).empty() &&
               !is_accepted_policy(path, state_)) {
      found_.replaced.push_back(path);
    }
  }

  // A checkout changes them too, but to what the user had already.
  void compare_with_history(Repository& repository, const std::vector<Path>& files) {
    const std::vector<std::string> earlier = baseline_.tips_of(repository.common_folder());
    std::vector<std::string> later = {"HEAD"};
    for (const std::string& tip : earlier) later.push_back("^" + tip);
    std::vector<Path> removed;
    std::ranges::copy_if(files, std::back_inserter(removed), std::not_fn(is_there));
    auto known = repository.versions(files, earlier);
    auto recent = repository.versions(removed, later);
    for (const Path& file : files) {
      const std::optional<FileContent> content = read_plainly(file);
      const auto is_it = [&](const std::string& blob) { return content && is_blob(content, blob); };
      if (is_there(file) ? std::ranges::none_of(known[file], is_it)
                         : !repository.blob_of(file).empty() || recent[file].contains(""))
        found_.changed.push_back(file);
    }
  }

  const Baseline& baseline_;
  const ProjectState& state_;
  Repositories repositories_;
  Survey now_;
  std::set<Path> swept_;
  std::map<Repository*, std::vector<Path>> tracked_;
  Differences found_;
};

}  // namespace

Differences compare_with(const Baseline& baseline, const ProjectState& state) {
  return Comparison(baseline, state).run();
}

std::vector<NewFile> new_in_git_folder(const Path& folder, const Baseline& baseline) {
  std::vector<NewFile> found;
  const Path commondir = folder / "commondir";
  const bool is_worktrees = folder.parent_path().filename() == "worktrees" && is_there(folder / "../../HEAD");
  if (!is_users(commondir, baseline) && !(is_worktrees && text_of(commondir) == kUsualCommondir))
    found.push_back({commondir, is_worktrees ? std::optional(kUsualCommondir) : std::nullopt});
  for (const Path& file : {folder / "config", folder / "config.worktree"}) {
    if (is_users(file, baseline)) continue;
    if (std::optional<NewFile> config = new_in_config(file, baseline)) found.push_back(std::move(*config));
  }
  return found;
}

bool is_accepted_policy(const Path& path, const ProjectState& state) {
  return path == state.project / "postern.yaml" && state.is_accepted(path, text_of(path));
}

void hold_back(const NewFile& file, const Baseline& baseline,
               const std::function<void(const Path&)>& made_store) {
  const Root* root = root_of(file.path, baseline.roots());
  HeldFiles(*root).hold(file.path, made_store);
  require(!file.harmless_part || create_plainly(file.path, {*file.harmless_part, false, 0644}),
          "cannot write the inert settings of " + printable(file.path.string()));
}

}  // namespace postern::sandbox
