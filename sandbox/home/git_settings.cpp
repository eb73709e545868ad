#include "sandbox/home/git_settings.h"

#include <fmt/core.h>
#include <array>

#include "base/encoding.h"
#include "sandbox/linux/process.h"

namespace postern::sandbox {
namespace {

constexpr std::string_view kGithub = "https://github.com/";

// The start of a URL by which git would use SSH (git-fetch(1), GIT URLS), up to its path.
struct SshPlace {
  std::string start;
  std::string host;
};

std::optional<SshPlace> ssh_place_of(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme != kNowhere && !url.substr(0, scheme).contains("ssh")) return std::nullopt;
  const size_t begin = scheme == kNowhere ? 0 : scheme + 3;
  const size_t end = url.find(scheme == kNowhere ? ':' : '/', begin);
  if (end == kNowhere) return std::nullopt;
  std::string_view host = url.substr(begin, end - begin);
  host.remove_prefix(host.rfind('@') + 1);
  return SshPlace{std::string(url.substr(0, end + (url.substr(end).starts_with(":/") ? 2 : 1))),
                  lowered(host.substr(0, host.find(':')))};
}

// Someone with two accounts has another name for it in ~/.ssh/config.
bool is_github(const std::string& host) {
  const auto is_its = [](std::string_view name) { return name == "github.com" || name == "ssh.github.com"; };
  if (is_its(host)) return true;
  const Path config = home_folder() / ".ssh/config";
  const std::optional<Path> ssh = system_program("ssh");
  if (!ssh || !is_there(config) || host.empty() || !is_alnum(host.front()) ||
      !std::ranges::all_of(host, is_unreserved))
    return false;
  const Result<std::string> settings =
      output_of({*ssh, "-F", config, "-G", host}, {"HOME=" + home_folder().string()});
  return settings && std::ranges::any_of(split(*settings, '\n'), [&](std::string_view line) {
           return line.starts_with("hostname ") && is_its(line.substr(line.find(' ') + 1));
         });
}

// Git rewrites a URL only once, so the user's own rewrites have to lead straight to HTTPS.
void send_ssh_by_https(const GitSettings& all, GitSettings& carried) {
  std::set<std::string> starts = {"git@github.com:", "ssh://git@github.com/", "ssh://git@github.com:22/",
                                  "ssh://git@ssh.github.com:443/"};
  GitSettings rewrites;
  for (const GitSetting& setting : all) {
    const std::string& key = setting.key;
    const bool is_rewrite = key.starts_with("url.") && key.ends_with("insteadof");
    const std::string url = is_rewrite ? key.substr(4, key.rfind('.') - 4) : setting.value;
    const std::optional<SshPlace> place =
        is_rewrite || key.ends_with("url") ? ssh_place_of(url) : std::nullopt;
    if (!place || (!starts.contains(place->start) && !is_github(place->host))) continue;
    starts.insert(place->start);
    if (!is_rewrite) continue;
    std::erase_if(carried, [&](const GitSetting& other) { return other.key == key; });
    rewrites.push_back(
        {fmt::format("url.{}{}", kGithub, key.substr(4 + place->start.size())), setting.value});
  }
  for (const std::string& start : starts)
    rewrites.push_back({fmt::format("url.{}.insteadof", kGithub), start});
  carried.insert(carried.begin(), rewrites.begin(), rewrites.end());
}

void add_github(const GitSettings& all, const Policy& policy, GitSettings& carried) {
  const Host github = *Host::parse("github.com");
  if (policy.settings().presets.contains("github") && !policy.opens_tunnel({Scheme::kTcp, github, 22}))
    send_ssh_by_https(all, carried);
  for (const char* name : {"GH_TOKEN", "GITHUB_TOKEN"}) {
    if (!std::ranges::contains(policy.settings().credentials, name, &CredentialSettings::name) ||
        !policy.keyring().is_bound({Scheme::kHttps, github, default_port(Scheme::kHttps)}))
      continue;
    carried.push_back({"credential.https://github.com.helper",
                       fmt::format("!f() {{ echo username=x-access-token; echo password=${}; }}; f", name)});
    return;
  }
}

// Gives where the copy is, if the setting has to be told.
std::optional<std::string> copy_named(const GitSetting& setting, const Plan& plan, HomeCopies& copies) {
  static const yaml::Node kAnyText;
  if (!setting.value.starts_with('/') && !setting.value.starts_with("~/")) return std::nullopt;
  const Path path = path_in_setting(setting, "/");
  if (plan.shows(path)) return std::nullopt;
  const bool is_in_home = is_within(path, plan.home);
  const Path place =
      is_in_home ? path.lexically_relative(plan.home) : Path(".config/git/named") / setting.key;
  copies.copy("git", kAnyText, path, place);
  return is_in_home ? std::nullopt : std::optional((plan.home / place).string());
}

// Says whether what is left is of use. A setting that has lost a login is named in `taken`.
bool mask_setting(GitSetting& setting, const Names& logins, const Policy& policy,
                  std::vector<std::string>& taken) {
  SecretMask mask(policy);
  const size_t first_dot = setting.key.find('.');
  const size_t last_dot = setting.key.rfind('.');
  const std::string name = setting.key.substr(last_dot + 1);
  const std::string subsection =
      first_dot < last_dot ? setting.key.substr(first_dot + 1, last_dot - first_dot - 1) : "";
  if (!subsection.empty())
    setting.key.replace(first_dot + 1, subsection.size(), mask.value("url", subsection));
  const bool is_login = logins.has(setting.key) && !setting.key.starts_with("alias.");
  // These are in every commit, whatever they look like.
  if (!is_any_of_ignoring_case(setting.key, std::array{"user.name", "user.email", "user.signingkey"}))
    setting.value = is_login ? mask.login(name, setting.value).value_or("") : mask.value(name, setting.value);
  if (mask.has_taken_any())
    taken.push_back(setting.key.substr(0, first_dot + 1) + (subsection.empty() ? "" : "*.") + name);
  return is_login ? !mask.has_taken_any() : !(setting.key + setting.value).contains(SecretMask::kMasked);
}

}  // namespace

GitForSandbox git_for_sandbox(const UsersGit& users, const Plan& plan, const Policy& policy,
                              HomeCopies& copies) {
  const yaml::Node& known = known_tools().get("git");
  const Names without(known, "without");
  const Names logins(known, "logins");
  const Names signing(known, "signing");
  const Names paths(known, "paths");
  GitForSandbox git;
  GitSettings carried;
  for (GitSetting setting : users.settings) {
    // Git finds a repository's inside by itself, and an agent could have written them.
    if (may_be_agents(setting, plan) || is_repositorys(setting)) continue;
    if (paths.has(setting.key)) setting.value = copy_named(setting, plan, copies).value_or(setting.value);
    if (is_within(setting.file, "/etc") || without.has(setting.key) ||
        (signing.has(setting.key) && !users.can_sign))
      continue;
    if (mask_setting(setting, logins, policy, git.logins)) carried.push_back(std::move(setting));
  }
  add_github(users.settings, policy, carried);
  git.config = as_git_config(carried) + users.overrides();
  return git;
}

}  // namespace postern::sandbox
