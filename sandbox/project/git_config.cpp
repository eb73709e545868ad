#include "sandbox/project/git_config.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <deque>

#include "base/encoding.h"
#include "base/text.h"
#include "base/yaml.h"
#include "sandbox/linux/process.h"

namespace postern::sandbox {
namespace {

constexpr uint8_t kGitSettings[] = {
#embed "git_settings.yaml"
};

// Each entry reads "file:PATH\0KEY\nVALUE\0".
Result<GitSettings> list_settings(Invocation invocation, const Path& folder) {
  const std::optional<Path> git = system_program("git");
  if (!git) return Error{"git is not installed"};
  invocation.arguments.insert(invocation.arguments.begin(),
                              {*git, "-C", folder, "config", "--list", "--null", "--show-origin"});
  const Outcome listing = run_program(std::move(invocation));
  if (!listing.status) return listing.status.error();
  GitSettings settings;
  const std::vector<std::string_view> fields = split(listing.output, '\0');
  for (size_t i = 0; i + 1 < fields.size(); i += 2) {
    const size_t line_end = fields[i + 1].find('\n');
    settings.push_back(
        {std::string(fields[i + 1].substr(0, line_end)),
         line_end != kNowhere ? std::string(fields[i + 1].substr(line_end + 1)) : "true",
         fields[i].starts_with("file:") ? folder / fields[i].substr(fields[i].find(':') + 1) : Path()});
  }
  return settings;
}

std::string config_quoted(std::string_view text) {
  return "\"" + replaced(replaced(replaced(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + "\"";
}

// An entry of git_settings.yaml.
struct InertSetting {
  explicit InertSetting(const yaml::Node& node)
      : key(node.get("key").text(), RE2::Latin1),
        is_remote(node.find("is_remote") != nullptr),
        value(is_remote ? "" : node.get("value").text(), RE2::Latin1) {}

  RE2 key;
  bool is_remote;
  RE2 value;
};

std::deque<InertSetting> read_inert_settings() {
  const yaml::Node root = yaml::Node::parse(as_text(kGitSettings), "git_settings.yaml");
  return {root.items().begin(), root.items().end()};
}

// The transports that are built into git, as git-fetch(1) lists them. Any other names a program.
bool is_network_url(const std::string& url) {
  static const RE2 kUrl(
      R"((https?|ssh|git)://[\w\[][^\x00-\x20]*|(\w[\w.-]*@)?\w[\w.-]*:(/?[\w.~][^\x00-\x20]*))",
      RE2::Latin1);
  return RE2::FullMatch(url, kUrl);
}

}  // namespace

Result<GitSettings> git_settings_in(const Path& folder) {
  if (!system_program("git")) return GitSettings();
  Invocation invocation;
  for (const char* name : {"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"}) {
    if (const auto value = environment_variable(name))
      invocation.environment.push_back(fmt::format("{}={}", name, *value));
  }
  return list_settings(std::move(invocation), folder);
}

Result<GitSettings> parse_git_config(std::string text) {
  return list_settings({.arguments = {"--no-includes", "--file", "-"}, .input = std::move(text)}, "/");
}

std::string as_git_config(const GitSettings& settings) {
  std::string text;
  std::string section;
  for (const auto& [key, value, file] : settings) {
    const size_t first = key.find('.');
    const size_t last = key.rfind('.');
    const std::string heading = fmt::format(
        "[{}{}]\n", key.substr(0, first),
        first != last ? " " + config_quoted(std::string_view(key).substr(first + 1, last - first - 1)) : "");
    if (std::exchange(section, heading) != heading) text += heading;
    text += fmt::format("\t{} = {}\n", key.substr(last + 1), config_quoted(value));
  }
  return text;
}

Status set_git_config(const Path& file, const GitSetting& setting) {
  const std::optional<Path> git = system_program("git");
  if (!git) return Error{"git is not installed"};
  return run_program({{*git, "-C", "/", "config", "--file", file, "--", setting.key, setting.value}}).status;
}

std::optional<Path> get_local_remote_path(std::string_view url) {
  constexpr std::string_view kFileScheme = "file://";
  if (url.starts_with("file:///")) return percent_decode(url.substr(kFileScheme.size()));
  if (url.starts_with('/')) return url;
  return std::nullopt;
}

bool is_inert(const GitSetting& setting) {
  static const std::deque<InertSetting> kInert = read_inert_settings();
  return std::ranges::any_of(kInert, [&](const InertSetting& inert) {
    return RE2::FullMatch(setting.key, inert.key) &&
           (inert.is_remote ? is_network_url(setting.value) : RE2::FullMatch(setting.value, inert.value));
  });
}

Path path_in_setting(const GitSetting& setting, const Path& base) {
  const Path given =
      setting.value.starts_with("~/") ? home_folder() / setting.value.substr(2) : base / setting.value;
  return (given / "").lexically_normal().parent_path();
}

}  // namespace postern::sandbox
