#include "sandbox/home/home.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "sandbox/home/git_settings.h"
#include "sandbox/home/package_tools.h"
#include "sandbox/home/sign_ins.h"
#include "sandbox/project/repository.h"

namespace postern::sandbox {
namespace {

constexpr std::string_view kUnsigned =
    "commits and tags made inside are not signed, since your key stays outside; "
    "`git rebase --force-rebase --gpg-sign BASE` there signs the commits";

}  // namespace

Home::Home(Plan& plan, const Policy& policy, const UsersGit& git, const Path& owner)
    : plan_(plan), policy_(policy), copies_(plan, policy, {plan.working_folder, owner}) {
  const Settings& settings = policy.settings();
  std::set<std::string> names = {"git"};
  for (const yaml::Node& group : known_tools().get("groups").entries()) {
    if (group.key() != "tools" && !settings.presets.contains(group.key())) continue;
    groups_.push_back(&group);
    names.insert(group.key());
    add_variables(group);
    add_installed(group);
  }
  const std::map<Path, std::string> additions = direct_package_tools(plan, policy);
  for (const yaml::Node* group : groups_) {
    if (!settings.without_settings.contains(group->key())) copy_files(*group, additions);
  }
  add_git(git);
  copies_.remove_others(names);
  name_agent_preset();
}

void Home::add_variables(const yaml::Node& group) {
  if (const yaml::Node* fixed = group.find("set")) {
    for (const yaml::Node& variable : fixed->entries())
      plan_.environment.emplace(variable.key(), variable.text());
  }
  const Names wanted(group, "variables");
  std::optional<Names> logins;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (!wanted.has(name) || plan_.environment.contains(name)) continue;
    if (!logins) logins.emplace(known_tools(), "login_variables");
    const std::string value = environment_variable(name).value_or("");
    if (logins->has(name) || value.starts_with('/') || value.starts_with('~')) continue;
    SecretMask mask(policy_);
    const std::string shown = mask.value(name, value);
    if (!shown.contains(SecretMask::kMasked)) plan_.environment.emplace(name, shown);
    if (mask.has_taken_any())
      tell_once(fmt::format("${} holds a login, which stays outside; to use it, make it a credential",
                            printable(name)));
  }
}

// Each entry is shown by itself, so that the tool can still install another beside it.
void Home::add_installed(const yaml::Node& group) {
  for (const yaml::Node& known : items_under(group, "installed")) {
    const std::string variable = known.find("variable") != nullptr ? known.get("variable").text() : "";
    const Path usual = plan_.home / known.get("folder").text();
    const Path named = environment_variable(variable).value_or("");
    const Path folder = named.is_absolute() ? named : users_path(known.get("folder").text());
    std::error_code missing;
    const std::filesystem::directory_iterator entries(folder, missing);
    if (missing) continue;
    if (folder != usual && !variable.empty()) plan_.environment.emplace(variable, folder);
    const Names names(known, "names");
    for (const auto& entry : entries) {
      if (names.has(entry.path().filename().string())) plan_.installed.push_back(entry.path());
    }
  }
}

void Home::copy_files(const yaml::Node& group, const std::map<Path, std::string>& additions) {
  for (const yaml::Node& entry : items_under(group, "files")) {
    for (const std::string& pattern : entry.get("path").texts()) {
      for (const Path& place : expand_home_pattern(pattern))
        copies_.copy(group.key(), entry, users_path(place), place,
                     additions.contains(place) ? additions.at(place) : "");
    }
  }
}

void Home::add_git(const UsersGit& git) {
  GitForSandbox given = git_for_sandbox(git, plan_, policy_, copies_);
  plan_.home_files[".config/git/config"].content = std::move(given.config);
  if (!given.logins.empty())
    tell_once(
        printable(fmt::format("git's {} has a login, which stays outside; to use it, make it a credential",
                              fmt::join(given.logins, ", "))));
  if (!git.signs || git.can_sign) return;
  tell_once(std::string(kUnsigned));
  if (report_.contains(kUnsigned)) return;
  commit_log_ = git_folder_behind(plan_.working_folder / ".git") / "logs/HEAD";
  commit_log_stamp_ = stamp_of(commit_log_);
}

// It may be started by npx or the like.
void Home::name_agent_preset() {
  constexpr size_t kMostWords = 3;
  for (const yaml::Node& group : known_tools().get("groups").entries()) {
    if (group.find("commands") == nullptr || policy_.settings().presets.contains(group.key())) continue;
    const Names commands(group, "commands");
    const bool is_launcher =
        contains_any_ignoring_case(Path(plan_.command.front()).filename().string(), {"npx", "bunx", "pnpx"});
    const auto words =
        std::span(plan_.command).first(is_launcher ? std::min(kMostWords, plan_.command.size()) : 1);
    if (std::ranges::any_of(words, [&](const Path& word) { return commands.has(word.filename().string()); }))
      report_ += fmt::format(
          "postern: with the preset `{}`, this agent has its own endpoints and your settings, and its "
          "telemetry is refused quietly\n",
          group.key());
  }
}

void Home::tell_once(const std::string& text) {
  if (copies_.is_first_time(text)) report_ += fmt::format("postern: {}\n", text);
}

void Home::sign_in(const std::vector<Captured>& tokens) {
  for (const yaml::Node* group : groups_) {
    take_sign_in(*group, tokens, copies_);
    write_api_key(*group, plan_, copies_);
  }
  copies_.save();
}

std::string Home::report() const {
  constexpr size_t kMostNamed = 5;
  std::string report = report_;
  if (!commit_log_.empty() && stamp_of(commit_log_) != commit_log_stamp_)
    report += fmt::format("postern: {}\n", kUnsigned);
  for (const std::string& failure :
       std::span(copies_.failures()).first(std::min(copies_.failures().size(), kMostNamed)))
    report += fmt::format("postern: {}\n", failure);
  const std::vector<Path>& masked = copies_.masked();
  if (masked.empty()) return report;
  report += "postern: the logins and secrets in";
  for (size_t i = 0; i < std::min(masked.size(), kMostNamed); ++i)
    report += fmt::format("{} ~/{}", i > 0 ? "," : "", printable(masked[i].string()));
  return report +
         (masked.size() > kMostNamed ? fmt::format(" and {} more", masked.size() - kMostNamed) : "") +
         " stay outside; to use one, make it a credential\n";
}

}  // namespace postern::sandbox
