#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

// Git's configuration, read by `git config`, which runs nothing.
namespace postern::sandbox {

struct GitSetting {
  std::string key;  // section[.subsection].name
  std::string value;
  Path file;

  bool operator==(const GitSetting&) const = default;
};
using GitSettings = std::vector<GitSetting>;

// All that holds for the user in `folder`, in order. Empty if git is not installed.
Result<GitSettings> git_settings_in(const Path& folder);
// One file's, without what it includes. They have no `file`.
Result<GitSettings> parse_git_config(std::string text);
std::string as_git_config(const GitSettings& settings);
// Under git's own lock.
Status set_git_config(const Path& file, const GitSetting& setting);

// Whether git_settings.yaml lists the key with that value, so that it is safe in any repository.
bool is_inert(const GitSetting& setting);
// Set if `url` is an absolute path or a file:// URL.
std::optional<Path> get_local_remote_path(std::string_view url);

// Where a setting's path leads, if `base` is what git takes it to be relative to.
Path path_in_setting(const GitSetting& setting, const Path& base);

}  // namespace postern::sandbox
