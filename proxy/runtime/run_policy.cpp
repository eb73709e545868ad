#include "proxy/runtime/run_policy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "proxy/runtime/sandbox_plan.h"
#include "proxy/runtime/source_commands.h"
#include "sandbox/linux/plain_files.h"

namespace postern {
namespace {

std::set<Path> files_read_by(const Settings& settings) {
  std::set<Path> files(settings.upstream.ca_files.begin(), settings.upstream.ca_files.end());
  for (const Source& source : file_sources(settings)) files.insert(source.path);
  for (const auto& [file, text] : settings.inputs->all(PolicyInputs::Kind::kFile)) files.insert(file);
  return files;
}

// Masks are planned at the start.
void refuse_unmasked_files(const Settings& fresh, const Settings& before, const std::vector<Path>& writable) {
  const std::set<Path> masked = files_read_by(before);
  for (const Path& file : files_read_by(fresh)) {
    if (!masked.contains(file) && can_be_written(file, writable))
      throw SetupError(fmt::format(
          "the agent can write {}, so the policy can name it only from the next run on", file.string()));
  }
}

}  // namespace

RunPolicy::RunPolicy(const RunOptions& options, const StateFolder& state)
    : options_(options), state_(state), file_(options, PolicyFile::BaseUrls::kModelEndpoints) {}

Settings RunPolicy::with_flags(Settings settings) const {
  for (const std::string& pattern : options_.allow) settings.add_allow_flag(pattern);
  for (const std::string& secret : options_.secrets) settings.add_secret_flag(secret);
  return settings;
}

Settings RunPolicy::read_first() {
  first_identity_ =
      sandbox::identity_of(std::filesystem::weakly_canonical(std::filesystem::absolute(file_.path())));
  Settings settings =
      file_.is_absent() ? file_.from_flags() : file_.read_accepted(state_, PolicyFile::Asking::kAtTerminal);
  followed_.emplace(failing_, file_.stamp_as_read(state_));
  sandbox_ = settings.sandbox;
  return with_flags(std::move(settings));
}

// When an editor replaces a file, its mask is off for a moment, in which the agent could write it or open it.
Settings RunPolicy::read_again(const Settings& before, const std::vector<Path>& writable) {
  if (file_.is_absent() && first_identity_.empty()) return with_flags(file_.from_flags());
  const Path path = std::filesystem::absolute(file_.path());
  const std::string text = file_.text();
  const bool is_replaced = sandbox::identity_of(std::filesystem::weakly_canonical(path)) != first_identity_;
  if (is_replaced) first_identity_ = first_identity_.empty() ? "" : "replaced";
  Settings settings = file_.parse(text);
  const auto named_before = before.inputs->all(PolicyInputs::Kind::kFile);
  const auto may_be_agents = [&](const auto& named) {
    return named_before.contains(named.first) && named_before.at(named.first) != named.second &&
           can_be_written(named.first, writable);
  };
  const bool needs_accepting =
      !file_.is_named() || (is_replaced && can_be_written(path, writable)) ||
      std::ranges::any_of(settings.inputs->all(PolicyInputs::Kind::kFile), may_be_agents);
  if (needs_accepting && !state_.is_accepted(path, text, settings)) {
    throw SetupError(fmt::format(
        "{} has changed, and may not be your work; read it, then run `postern trust{}`",
        file_.path().string(), file_.is_named() ? " --policy " + shell_quoted(file_.path().string()) : ""));
  }
  return with_flags(std::move(settings));
}

Status RunPolicy::reload(Supervisor& supervisor, const std::vector<Path>& writable, const Tell& tell) {
  const std::shared_ptr<const Policy> before = supervisor.policy();
  Settings settings;
  Secrets secrets;
  Status loaded = try_setup([&] {
    settings = read_again(before->settings(), writable);
    refuse_restart_keys(settings, before->settings());
    refuse_unmasked_files(settings, before->settings(), writable);
    confine_commands(settings, writable);
    secrets = load_secrets(settings, before.get());
  });
  if (!loaded) return loaded;
  const SandboxSettings sandbox = std::exchange(settings.sandbox, before->settings().sandbox);
  std::vector<std::string> waiting;
  if (sandbox != sandbox_) waiting.emplace_back("its `sandbox` keys");
  for (const CredentialSettings& credential : settings.credentials) {
    if (!credential.capture &&
        !std::ranges::contains(before->settings().credentials, credential.name, &CredentialSettings::name))
      waiting.push_back("the variable " + credential.name);
  }
  if (settings.presets != before->settings().presets)
    waiting.emplace_back("what its presets set up in the sandbox");
  loaded = supervisor.load(std::move(settings), std::move(secrets));
  if (!loaded) return loaded;
  sandbox_ = sandbox;
  tell(waiting.empty() ? ""
                       : fmt::format("the policy's rules are in force; the next run will have {}",
                                     fmt::join(waiting, ", and ")));
  return loaded;
}

void RunPolicy::look(Supervisor& supervisor, const std::vector<Path>& writable, const Tell& tell) {
  if (!followed_->is_due(file_.stamp(state_))) return;
  const Status reloaded = reload(supervisor, writable, tell);
  const size_t was_failing = failing_;
  const bool is_news = followed_->settle(reloaded, file_.stamp_as_read(state_));
  supervisor.failing_files() += failing_ - was_failing;
  if (!is_news) return;
  supervisor.count_reload(reloaded);
  if (!reloaded) tell("the old policy stays in force: " + printable(reloaded.error().message));
}

}  // namespace postern
