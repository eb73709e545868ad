#include "proxy/runtime/reloader.h"

#include <spdlog/spdlog.h>

#include "policy/config/lint.h"

namespace postern {

Reloader::Reloader(const Locations& locations, StateFolder& state, Supervisor& supervisor,
                   std::vector<Endpoint> entrances)
    : file_(locations), state_(state), supervisor_(supervisor), entrances_(std::move(entrances)) {
  Settings settings = read(PolicyFile::Asking::kAtTerminal);
  followed_.emplace(supervisor.failing_files(), file_.stamp_as_read(state));
  state_.share(settings.shared, settings.command_place);
  Secrets secrets = load_secrets(settings);
  supervisor.load_first(
      state, std::make_shared<const Policy>(std::move(settings), std::move(secrets), state.keys()));
}

void Reloader::warn() const {
  for (const std::string& warning : lint(supervisor_.policy()->settings())) spdlog::warn("{}", warning);
  take_stock_of_teams();
}

void Reloader::take_stock_of_teams() const {
  const std::shared_ptr<const Settings> settings = supervisor_.policy()->shared_settings();
  for (const auto& [file, error] : settings->team_errors) {
    const auto team = settings->teams.find(file.stem().string());
    const bool has_last = team != settings->teams.end() && team->second == file;
    spdlog::error("a team's file is left out{}: {}",
                  has_last ? ", and its last good version stays in force" : "", printable(error));
  }
  if (const Status kept = try_setup([&] { state_.keep_last_good(*settings); }); !kept)
    spdlog::warn("{}", kept.error().message);
}

void Reloader::look(bool is_asked_for) {
  if (!followed_->is_due(file_.stamp(state_)) && !is_asked_for) return;
  const std::shared_ptr<const Policy> before = supervisor_.policy();
  Settings settings;
  Secrets secrets;
  Status reloaded = try_setup([&] {
    settings = read(PolicyFile::Asking::kNever);
    refuse_restart_keys(settings, before->settings());
    secrets = load_secrets(settings, before.get());
  });
  if (reloaded) reloaded = supervisor_.load(std::move(settings), std::move(secrets));
  const bool is_news = followed_->settle(reloaded, file_.stamp_as_read(state_));
  if (!is_news && !is_asked_for) return;
  supervisor_.count_reload(reloaded);
  if (!reloaded) return spdlog::error("the old policy stays in force: {}", reloaded.error().message);
  take_stock_of_teams();
  spdlog::info("the policy is reloaded ({})", supervisor_.policy()->settings().hash);
}

Settings Reloader::read(PolicyFile::Asking asking) const {
  Settings settings = file_.read_accepted(state_, asking);
  for (const Endpoint& entrance : entrances_) {
    if (classify(entrance.address) == AddressClass::kLoopback || settings.auth != Auth::kUnstated) continue;
    throw SetupError(
        fmt::format("whoever reaches {} could use the credentials; say `agents: {{auth: token}}` in the "
                    "policy, or if that is meant, `agents: {{auth: none}}`",
                    entrance.str()));
  }
  if (entrances_.size() > 1 && settings.auth == Auth::kToken)
    throw SetupError("captured traffic carries no token, so --transparent cannot go with `auth: token`");
  return settings;
}

}  // namespace postern
