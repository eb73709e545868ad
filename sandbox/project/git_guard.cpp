#include "sandbox/project/git_guard.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "migrations/migrations.h"
#include "sandbox/project/comparison.h"
#include "sandbox/project/git_view.h"
#include "sandbox/project/take_baseline.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;
using Kind = Mask::Kind;
using List = Baseline::List;

constexpr const char* kGitCopies = "git";
constexpr const char* kUnseenWorktrees = "outside";

GitSettings without(GitSettings settings, const GitSettings& others) {
  std::erase_if(settings, [&](const GitSetting& setting) { return std::ranges::contains(others, setting); });
  return settings;
}

bool is_plain_promise(const GitSetting& setting) {
  if (setting.key.ends_with(".promisor")) return setting.value == "true";
  return (setting.value.starts_with("blob:") || setting.value.starts_with("tree:")) &&
         std::ranges::all_of(setting.value, [](char c) { return is_alnum(c) || contains(":=", c); });
}

std::vector<Path> hooks_in(const Path& folder) {
  Survey found;
  found.add_as_setting(folder);
  std::erase_if(found.settings, [](const Path& hook) { return hook.extension() == ".sample"; });
  std::ranges::sort(found.settings);
  return std::move(found.settings);
}

}  // namespace

void GitGuard::consider(const Survey& found) {
  for (const Path& folder : found.git_folders) {
    if (parts_.baseline.is_guarded_repository(folder)) repositories_.insert(folder);
  }
  // The others must be removable, with their worktrees, and are swept.
  for (const Path& pointer : found.git_pointers) {
    if (std::ranges::contains(parts_.baseline.roots(), pointer.parent_path(), &Root::path) &&
        parts_.baseline.find(pointer) != nullptr)
      parts_.masks.set(pointer, {Kind::kReadOnly});
  }
}

void GitGuard::follow() {
  const std::map<Path, Mask> before = std::exchange(wanted_, {});
  std::erase_if(repositories_,
                [&](const Path& folder) { return !parts_.baseline.is_guarded_repository(folder); });
  for (const Path& folder : repositories_) guard_repository(folder);
  for (const Path& folder : parts_.baseline.all(List::kHookFolder)) guard_hooks(folder);
  for (const auto& [path, mask] : before) {
    if (!wanted_.contains(path)) parts_.masks.forget(path);
  }
  for (const auto& [path, mask] : wanted_) parts_.masks.set(path, mask);
}

void GitGuard::watch(const Path& folder) {
  if (!is_there(folder)) {
    watched_.erase(folder);
  } else if (watched_.insert(folder).second) {
    parts_.watch.add(folder);
  }
}

void GitGuard::guard_repository(const Path& folder) {
  watch(folder);
  watch(folder / "worktrees");
  wanted_[folder] = {Kind::kPinned};
  for (const Path& file : {folder / "config", folder / "config.worktree"}) {
    if (!is_there(file)) parts_.baseline.set_guarded(file, false);
    if (parts_.baseline.is_guarded(file) && !parts_.baseline.holds_within(List::kUnguarded, file))
      guard_config(file);
  }
  hold_back_redirections(folder);
  std::error_code missing;
  std::erase_if(watched_, [&](const Path& path) {
    return path.parent_path() == folder / "worktrees" && !is_there(path);
  });
  for (const Path& worktree : std::vector<Path>(fs::directory_iterator(folder / "worktrees", missing), {}))
    guard_worktree(worktree);
}

// Inside, a worktree that is not shown looks deleted, and `git worktree prune` would take its index and HEAD.
// So git is told that it is in a place which exists.
void GitGuard::guard_worktree(const Path& folder) {
  watch(folder);
  hold_back_redirections(folder);
  const Path pointer = worktree_pointer_of(folder);
  const Root* root = root_of(pointer, parts_.baseline.roots());
  if (pointer.empty() || (root != nullptr && root->path != pointer.parent_path())) return;
  if (!digest_of(folder / "commondir").empty()) wanted_[folder / "commondir"] = {Kind::kReadOnly};
  if (!digest_of(folder / "config.worktree").empty()) guard_config(folder / "config.worktree");
  if (root != nullptr) return;
  const Path stand_in = kUnseenWorktrees / pointer.relative_path();
  if (!is_there(parts_.copies.folder().path() / stand_in)) parts_.copies.folder().write(stand_in, {});
  wanted_[folder / "gitdir"] = {Kind::kContent, PrivateCopies::inside(stand_in).string() + "\n"};
}

// The host's git would obey these at once.
void GitGuard::hold_back_redirections(const Path& folder) {
  const std::string stamp = digest_of(folder / "commondir") + "/" + digest_of(folder / "config.worktree");
  if (std::exchange(checked_[folder], stamp) == stamp) return;
  for (const NewFile& file : new_in_git_folder(folder, parts_.baseline)) {
    checked_.erase(folder);
    hold_back(file, parts_.baseline, [&](const Path& store) { parts_.hide_store(store); });
    parts_.announce(fmt::format("{} could make your git run code, and is held back; see `postern review`",
                                parts_.state.shown(file.path)));
  }
}

// Git writes its configuration beside the file that a link leads to, and then renames it, which a mounted
// copy would not allow.
void GitGuard::guard_config(const Path& file) {
  // A link of the user's own is guarded as a tool setting, with what it leads to.
  if (parts_.baseline.all(List::kNamed).contains(file)) return;
  Copy& copy = copies_[file];
  if (const std::string stamp = stamp_of(file); stamp != copy.stamp || copy.name.empty()) {
    const std::string saved = text_of(file);
    // The filter is in the home's configuration too, which a tool may tell git to leave out.
    const auto for_sandbox = [&](const std::string& config) {
      return fmt::format("{}\n{}{}", parts_.without_credentials(config).text, GitView::kFilter,
                         contains_any_ignoring_case(config, {"gpgsign", "[include"}) ? overrides_ : "");
    };
    const std::string text = for_sandbox(saved);
    const Path name = PrivateCopies::name_for(kGitCopies, file, text);
    if (copy.name.empty()) {
      const Path released = migrations::get_git_config_copy_path(home_, file, saved);
      parts_.copies.folder().write(name,
                                   {text_of(released).empty() ? text : for_sandbox(text_of(released)), true});
      remove_plainly(released);
    } else if (name != copy.name) {
      parts_.copies.folder().write(name, {carried_over(file, copy, text)});
    }
    copy = {stamp, text, name};
  }
  wanted_[file] = {Kind::kLink, PrivateCopies::inside(copy.name)};
}

// The host's new configuration, with what the agent has changed in its copy of the last.
std::string GitGuard::carried_over(const Path& file, const Copy& last, const std::string& text) {
  const std::string agents_text = text_of(parts_.copies.folder().path() / last.name);
  const Result<GitSettings> old = parse_git_config(last.text);
  const Result<GitSettings> fresh = parse_git_config(text);
  if (!old || !fresh) return text;
  const GitSettings added = without(*fresh, *old);
  if (!std::ranges::all_of(added, is_inert)) changed_configs_.insert(file);
  if (file.parent_path().filename() == ".git")
    note_hook_folders(file.parent_path().parent_path(), added, parts_.repositories, parts_.baseline);

  const Result<GitSettings> agents = agents_text != last.text ? parse_git_config(agents_text) : Error{};
  if (!agents) return text;
  GitSettings merged = without(*fresh, without(*old, *agents));
  for (const GitSetting& setting : without(*agents, *old)) {
    if (!std::ranges::contains(added, setting.key, &GitSetting::key)) merged.push_back(setting);
  }
  return as_git_config(merged);
}

// After a filtered fetch, the host's git would take the repository for corrupt unless it knew which remote
// has the rest.
std::string GitGuard::settle_configs() const {
  std::string report;
  for (const auto& [file, copy] : copies_) {
    const std::string agents_text =
        copy.text.empty() ? "" : text_of(parts_.copies.folder().path() / copy.name);
    if (!contains_any_ignoring_case(agents_text, {"promisor", "[extensions", "sparse", "[submodule"}) ||
        agents_text == copy.text)
      continue;
    const Result<GitSettings> hosts = parse_git_config(copy.text);
    const Result<GitSettings> agents = parse_git_config(agents_text);
    if (!hosts || !agents) continue;
    std::set<std::string> left;
    for (const GitSetting& setting : without(*agents, *hosts)) {
      const std::string& key = setting.key;
      const bool is_promise =
          key.starts_with("remote.") && (key.ends_with(".promisor") || key.ends_with(".partialclonefilter"));
      const bool has_remote =
          is_promise &&
          std::ranges::contains(*hosts, key.substr(0, key.rfind('.')) + ".url", &GitSetting::key);
      if (has_remote && is_plain_promise(setting) && set_git_config(file, setting)) continue;
      if (is_promise || key.starts_with("extensions.") || key.starts_with("core.sparse") ||
          (key.starts_with("submodule.") && key.ends_with(".url")))
        left.insert(printable(key));
    }
    if (!left.empty())
      report +=
          fmt::format("postern: {} has {} only inside, so your git may see the repository differently\n",
                      parts_.state.shown(file), fmt::join(left, ", "));
  }
  return report;
}

void GitGuard::guard_hooks(const Path& folder) {
  if (!open_plainly(folder, O_PATH | O_DIRECTORY)) return;
  const std::vector<Path> hooks = hooks_in(folder);
  std::string stamp;
  for (const Path& hook : hooks)
    stamp += fmt::format("{} {} {}\n", hook.string(), identity_of(hook), stamp_of(hook));
  Copy& copy = copies_[folder];
  if (stamp != copy.stamp || copy.name.empty()) {
    std::map<Path, FileContent> contents;
    std::string all;
    for (const Path& hook : hooks) {
      FileContent content = read_plainly(hook).value_or(FileContent());
      content.bytes = parts_.without_credentials(std::move(content.bytes)).text;
      all += fmt::format("{} {} {}", hook.string(), content.mode, sha256(content.bytes));
      contents[hook.lexically_relative(folder)] = std::move(content);
    }
    const Path name = PrivateCopies::name_for(kGitCopies, folder, all);
    parts_.copies.folder().make_mount_point(name, true);
    for (const auto& [hook, content] : contents) {
      content.is_link ? parts_.copies.folder().make_link(name / hook, content.bytes)
                      : parts_.copies.folder().write(name / hook, {content.bytes, true, content.mode});
    }
    copy = {stamp, "", name};
  }
  wanted_[folder] = {Kind::kCopy, PrivateCopies::inside(copy.name)};
}

std::set<Path> GitGuard::copies() const {
  std::set<Path> names;
  for (const auto& [path, copy] : copies_) names.insert(copy.name);
  return names;
}

}  // namespace postern::sandbox
