#include "sandbox/project/users_git.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "sandbox/linux/links.h"

namespace postern::sandbox {
namespace {

std::string last_value(const GitSettings& settings, std::string_view key) {
  std::string value;
  for (const GitSetting& setting : settings) {
    if (setting.key == key) value = setting.value;
  }
  return value;
}

bool is_on(const GitSettings& settings, std::string_view key) {
  return !is_any_of_ignoring_case(last_value(settings, key), std::array{"", "false", "no", "off", "0"});
}

// The policy may show the key.
bool is_key_at_hand(const GitSettings& settings, const Plan& plan) {
  if (last_value(settings, "gpg.format") != "ssh") return plan.shows(plan.home / ".gnupg");
  const std::string key = last_value(settings, "user.signingkey");
  return (key.starts_with('/') || key.starts_with("~/")) &&
         plan.shows(path_in_setting({"", key}, "/").replace_extension());
}

// As git-config(1) says under core.excludesFile and core.attributesFile.
std::pair<Path, std::string> read_named_file(std::string_view key, const char* usual_name, const Plan& plan,
                                             UsersGit& git) {
  constexpr size_t kLargest = 4 << 20;
  Path file =
      Path(environment_variable("XDG_CONFIG_HOME").value_or(plan.home / ".config")) / "git" / usual_name;
  bool is_named_inside = false;
  for (const GitSetting& setting : git.settings) {
    if (setting.key != key || may_be_agents(setting, plan)) continue;
    file = path_in_setting(setting, plan.working_folder);
    is_named_inside = is_repositorys(setting);
  }
  if (stamp_of(file).empty() || crosses_writable_link(file, plan.writable)) return {};
  // An agent could have made the repository, to have a key of the user's shown.
  if (is_named_inside && !plan.shows(file) &&
      std::filesystem::weakly_canonical(file).native().contains("/.") &&
      !contains_any_ignoring_case(file.filename().string(), {"ignore", "exclude", "attributes"})) {
    throw SetupError(fmt::format(
        "the repository's {} names {}, which may be private; if it is not, add it to sandbox.read", key,
        printable(file.string())));
  }
  Result<std::string> text = read_file(file, kLargest);
  if (!text) throw SetupError(fmt::format("git's {} file: {}", usual_name, printable(text.error().message)));
  if (is_named_inside) git.named_files[file] = *text;
  return {file, std::move(*text)};
}

}  // namespace

bool is_repositorys(const GitSetting& setting) {
  return setting.file.filename() == "config" && is_there(setting.file.parent_path() / "objects");
}

bool may_be_agents(const GitSetting& setting, const Plan& plan) {
  const Path file = std::filesystem::weakly_canonical(setting.file);
  return !is_repositorys(setting) && std::ranges::any_of(plan.writable, [&](const Path& root) {
    return is_within(file, std::filesystem::weakly_canonical(root));
  });
}

std::string UsersGit::overrides() const {
  if (!signs || can_sign) return "";
  return as_git_config({{"commit.gpgsign", "false"}, {"tag.gpgsign", "false"}});
}

UsersGit UsersGit::read(const Plan& plan) {
  Result<GitSettings> settings = git_settings_in(plan.working_folder);
  if (!settings)
    throw SetupError(
        fmt::format("git cannot read its configuration: {}", printable(settings.error().message)));
  UsersGit git{*settings};
  git.signs = is_on(git.settings, "commit.gpgsign") || is_on(git.settings, "tag.gpgsign");
  git.can_sign = git.signs && is_key_at_hand(git.settings, plan);
  std::tie(git.ignore_file, git.ignore) = read_named_file("core.excludesfile", "ignore", plan, git);
  git.attributes = read_named_file("core.attributesfile", "attributes", plan, git).second;
  return git;
}

}  // namespace postern::sandbox
