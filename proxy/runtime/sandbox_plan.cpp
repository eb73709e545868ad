#include "proxy/runtime/sandbox_plan.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "ca/java_keystore.h"
#include "policy/config/proxy_url.h"
#include "policy/credentials/placeholders.h"
#include "sandbox/home/agent_variables.h"
#include "sandbox/linux/links.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/project/git_places.h"

namespace postern {
namespace {

namespace fs = std::filesystem;
using Kind = sandbox::Mask::Kind;

constexpr auto kHarmlessVariables = std::to_array<std::string_view>(
    {"PATH", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "COLUMNS", "LINES",
     "LANG", "LANGUAGE", "TZ", "EDITOR", "VISUAL", "PAGER", "CI", "JAVA_HOME", "VIRTUAL_ENV"});

// All that a server inside may print as its address. Few clients understand a range. What a client sends
// directly for matching one of these by mistake is captured.
std::string own_addresses() {
  constexpr int kLastListed = 9;
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  std::string list = fmt::format(",.localhost,0.0.0.0,::,{},127.0.0.0/8,127.0.1.1", sandbox::kGateAddress);
  for (int last = 2; last <= kLastListed; ++last) list += fmt::format(",127.0.0.{}", last);
  return Host::parse(name.data()) ? fmt::format("{},{}", list, lowered(name.data())) : list;
}

std::map<std::string, std::string> environment_for(const Policy& policy) {
  const std::vector<Credential>& credentials = policy.keyring().credentials();
  const std::vector<std::string>& asked = policy.settings().sandbox.env;
  auto variables = agent_variables(fmt::format("http://{}:{}", sandbox::kGateAddress, sandbox::kProxyPort),
                                   sandbox::kTrustBundle, credentials);
  variables["no_proxy"] = variables["NO_PROXY"] += own_addresses();
  variables.emplace("HOME", fs::weakly_canonical(home_folder()));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (name.starts_with("LC_") || std::ranges::contains(kHarmlessVariables, name) ||
        std::ranges::contains(asked, name)) {
      variables.emplace(name, with_placeholders(environment_variable(name).value_or(""), credentials).text);
    }
  }
  return variables;
}

void mask(sandbox::Plan& plan, const Path& path, sandbox::Mask mask) {
  sandbox::refuse_writable_link(path, plan.writable);
  plan.masks.emplace(path, std::move(mask));
}

void hide_logins(sandbox::Plan& plan, const Policy& policy) {
  if (policy.parent() && policy.parent()->basic) {
    for (auto& [name, value] : plan.environment) value = without_logins(value);
  }
  const auto has_login = [](const Source* source) {
    return without_logins(source->written) != source->written;
  };
  if (std::ranges::none_of(policy.settings().sources(), has_login)) return;
  const Result<std::string> text = read_file(policy.settings().file, Settings::kLargestFile);
  mask(plan, policy.settings().file, {Kind::kContent, text ? without_logins(as_plain_utf8(*text)) : ""});
}

}  // namespace

void take_terminal_variables(std::map<std::string, std::string>& variables) {
  for (const char* name : {"TERM", "COLORTERM", "TERM_PROGRAM", "COLUMNS", "LINES"}) {
    variables.erase(name);
    if (const std::optional<std::string> value = environment_variable(name)) variables[name] = *value;
  }
}

std::vector<Source> file_sources(const Settings& settings) {
  std::vector<Source> sources;
  for (const Source* source : settings.sources()) {
    if (!source->path.empty()) sources.push_back(*source);
  }
  return sources;
}

sandbox::Plan plan_folders(const Settings& settings, const StateFolder& state) {
  sandbox::Plan plan{
      .working_folder = fs::current_path(), .home = home_folder(), .readable = settings.sandbox.read};
  sandbox::check_working_folder(plan.working_folder, plan.home);
  plan.private_home = state.project_folder(state.home_owner(plan.working_folder)) / "home";
  for (const Path& path : settings.sandbox.write) plan.writable.push_back(fs::absolute(path));
  const bool may_commit = std::ranges::contains(plan.writable, plan.working_folder,
                                                [](const Path& path) { return fs::weakly_canonical(path); });
  if (const std::optional<Path> repository = sandbox::confirmed_git_folder(plan.working_folder))
    (may_commit ? plan.writable : plan.readable).push_back(*repository);

  for (const Path& path : settings.sandbox.hide) {
    if (!fs::exists(path))
      throw SetupError(fmt::format("sandbox.hide names {}, which does not exist", path.string()));
    mask(plan, path, {Kind::kEmpty});
  }
  for (const Path& path : {state.path(), StateFolder::default_path()}) mask(plan, path, {Kind::kEmpty});
  for (const std::optional<KeyPair>& pair : {settings.shared.ca, settings.listen_tls, settings.admin_tls}) {
    if (pair) mask(plan, pair->key, {Kind::kEmpty, "", fs::exists(pair->key)});
  }
  for (const Source& source : file_sources(settings)) {
    sandbox::refuse_writable_link(source.path, plan.writable);
    if (source.kind == Source::Kind::kFile) mask(plan, source.path, {Kind::kEmpty});
  }
  // Only root can read these.
  for (const char* path :
       {"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"}) {
    if (geteuid() == 0) plan.masks.emplace(path, sandbox::Mask{Kind::kEmpty, "", false});
  }
  return plan;
}

void complete_plan(sandbox::Plan& plan, const std::vector<std::string>& command, const Path& audit,
                   const Policy& policy, std::string trust_bundle) {
  const Settings& settings = policy.settings();
  const std::vector<Credential>& credentials = policy.keyring().credentials();
  plan.environment = environment_for(policy);
  for (const std::string& word : command) plan.command.push_back(with_placeholders(word, credentials).text);
  plan.commands = settings.sandbox.commands;
  plan.limits = {settings.sandbox.memory, settings.sandbox.processes};
  plan.java_keystore = ca::java_keystore(trust_bundle);
  plan.trust_bundle = std::move(trust_bundle);

  hide_logins(plan, policy);
  for (const Path& path : settings.upstream.ca_files) mask(plan, path, {Kind::kReadOnly});
  if (!settings.file.empty()) mask(plan, settings.file, {Kind::kReadOnly});
  if (settings.inputs) {
    for (const auto& [file, text] : settings.inputs->all(PolicyInputs::Kind::kFile))
      mask(plan, file, {Kind::kReadOnly});
  }
  if (!audit.empty()) mask(plan, fs::absolute(audit), {Kind::kReadOnly});
  // With --policy, this is the next run's. A new one would need acceptance, so that can wait for the sweep.
  if (const Path next = plan.working_folder / "postern.yaml"; fs::exists(next))
    plan.masks.emplace(next, sandbox::Mask{Kind::kReadOnly});
  for (const Source& source : file_sources(settings)) {
    // Its mask comes later. This pins the folders above it.
    if (source.kind == Source::Kind::kDotenv) plan.masks.emplace(source.path, sandbox::Mask{Kind::kContent});
  }
}

}  // namespace postern
