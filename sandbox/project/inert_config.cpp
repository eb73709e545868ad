#include "sandbox/project/inert_config.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "sandbox/project/repository.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

// NAME, if `key` is `SECTION.NAME.VARIABLE`.
std::optional<std::string> get_subsection(std::string_view key, std::string_view section,
                                          std::string_view variable) {
  const size_t first_dot = key.find('.');
  const size_t last_dot = key.rfind('.');
  if (first_dot == last_dot || key.substr(0, first_dot) != section || key.substr(last_dot + 1) != variable)
    return std::nullopt;
  return std::string(key.substr(first_dot + 1, last_dot - first_dot - 1));
}

class ConfigFile {
 public:
  ConfigFile(const GitSettings& settings, const Path& path, const Baseline& baseline)
      : path_(path), git_directory_(path.parent_path()), baseline_(baseline) {
    for (const GitSetting& setting : settings) {
      if (const auto remote = get_subsection(setting.key, "remote", "url"))
        urls_by_remote_.emplace(*remote, &setting);
    }
  }

  bool may_keep(const GitSetting& setting) const {
    if (baseline_.had_git_setting(path_, setting)) return true;
    const std::string& key = setting.key;
    if (is_inert(setting)) return true;
    if (get_subsection(key, "branch", "remote") || get_subsection(key, "branch", "pushremote") ||
        key == "remote.pushdefault")
      return has_only_urls(setting.value, [&](const GitSetting& url) { return may_keep(url); });
    if (key == "core.worktree") return is_own_work_tree(setting.value);
    if (key == "extensions.partialclone") return is_local_remote(setting.value);
    if (const auto remote = get_subsection(key, "remote", "promisor")) return is_local_remote(*remote);
    const bool is_url = get_subsection(key, "remote", "url") || get_subsection(key, "remote", "pushurl") ||
                        get_subsection(key, "submodule", "url");
    return is_url && is_checked_repository(setting.value);
  }

 private:
  // As a submodule's is.
  bool is_own_work_tree(const std::string& value) const {
    std::error_code error;
    const Path work_tree = fs::weakly_canonical(git_directory_ / value, error);
    return !error && root_of(work_tree, baseline_.roots()) != nullptr &&
           git_folder_behind(work_tree / ".git") == git_directory_;
  }

  // A push runs the hooks of a local remote. The agent can write its home, in the state directory, and no
  // sweep checks the repositories there. So the path must mean the same to every process: absolute, existing,
  // and without links.
  bool is_checked_repository(const std::string& url) const {
    const std::optional<Path> remote = get_local_remote_path(url);
    if (!remote || std::ranges::contains(*remote, Path(".."))) return false;
    const Path path = (*remote / "").lexically_normal().parent_path();
    std::error_code error;
    // Git also tries the path with this suffix.
    return fs::canonical(path, error) == path && !is_within(path, baseline_.get_projects_directory()) &&
           !fs::is_symlink(Path(path).concat(".git"), error);
  }

  // False for a remote without a URL, whose name git would take for a path.
  bool has_only_urls(const std::string& remote,
                     const std::function<bool(const GitSetting&)>& is_accepted) const {
    const auto [first, last] = urls_by_remote_.equal_range(remote);
    return first != last &&
           std::all_of(first, last, [&](const auto& entry) { return is_accepted(*entry.second); });
  }

  // `git status` fetches missing objects from a promisor remote, so a URL of the agent's would carry data
  // out.
  bool is_local_remote(const std::string& remote) const {
    return has_only_urls(remote, [&](const GitSetting& url) { return is_checked_repository(url.value); });
  }

  std::multimap<std::string, const GitSetting*> urls_by_remote_;
  const Path& path_;
  Path git_directory_;
  const Baseline& baseline_;
};

}  // namespace

GitSettings select_inert_settings(const GitSettings& settings, const Path& config_file,
                                  const Baseline& baseline) {
  const ConfigFile file(settings, config_file, baseline);
  return settings | std::views::filter([&](const GitSetting& setting) { return file.may_keep(setting); }) |
         std::ranges::to<GitSettings>();
}

}  // namespace postern::sandbox
