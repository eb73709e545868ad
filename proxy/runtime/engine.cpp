#include "proxy/runtime/engine.h"

#include <spdlog/spdlog.h>

#include "base/crypto.h"
#include "policy/credentials/agent_token.h"
#include "proxy/state/events.h"
#include "proxy/state/redis_store.h"

namespace postern {
namespace {

std::unique_ptr<state::Backend> store_for(const order::Start& start, const Settings& settings,
                                          const std::optional<state::Membership>& membership) {
  std::unique_ptr<state::Backend> store = state::open_store(start.store, settings.shared.ca_files);
  if (membership) store->join(*membership);
  return store;
}

// The audit's times are those of writing.
std::string with_present_time(std::string_view event) {
  constexpr std::string_view kStart = R"({"time":)";
  return std::string(kStart)
      .append(json_quoted(audit_time(wall_now())))
      .append(R"(,"at":)")
      .append(event.substr(std::min(event.size(), kStart.size())));
}

}  // namespace

Engine::Engine(const Parts& parts, const order::Start& start,
               const std::optional<state::Membership>& membership)
    : parts_(parts),
      audit_([&supervisor = parts.supervisor](const std::string& lines) {
        return supervisor.write_audit(lines);
      }),
      state_(store_for(start, parts.snapshots.latest()->policy->settings(), membership),
             parts.snapshots.latest()->policy->keys()),
      identities_(start.project.empty() ? agent_without_token(start.realm)
                                        : agent_in_sandbox(start.project, start.home_owner),
                  start.realm, revocations_),
      notifier_(parts.snapshots),
      approvals_(state_, [this](const state::Question& question) { tell(question); }),
      refresher_(parts.snapshots, state_, audit_,
                 std::bind_front(&SupervisorLink::read_source, &parts.supervisor),
                 start.project.empty() ? std::nullopt : std::optional(identities_.usual())),
      events_(state::follow_events(
          state_, [this](std::string_view event) { audit_.write(with_present_time(event)); })) {
  if (start.store.starts_with('/')) return;
  // Every replica knows all marks, so that any one can restore them.
  marks_.follow();
  // A store that is away is waited for. One that belongs to others is a mistake.
  revocations_.follow();
  if (const Status health = state_.health();
      !health && health.error().message.starts_with(state::kCannotJoin))
    throw SetupError(health.error().message);
}

Engine::~Engine() {
  approvals_.end_session(identities_.usual().session);
  state_.finish_jobs();
}

void Engine::serve_admin(Fd listener, const net::ListenerTls* tls, JsonObject about) {
  const auto agent_named = [this](const std::string& name, const std::string& profile) {
    const std::shared_ptr<const Policy> policy = parts_.snapshots.latest()->policy;
    if (!identities_.asks_for_token(policy->settings())) return identities_.usual();
    return with_keys({.name = name, .profile = profile}, identities_.realm(),
                     policy->settings().teams.contains(profile));
  };
  admin_.emplace(Admin::Parts{parts_.snapshots, state_, revocations_, audit_, parts_.supervisor.audit_shelf(),
                              std::move(about), tls, std::bind_front(&Engine::metrics_text, this),
                              std::bind_front(&Engine::readiness, this),
                              std::bind_front(&Engine::is_master_token, this), agent_named});
  background_.start(admin_->serve(std::move(listener)));
}

void Engine::set_admin_tokens(std::vector<std::string> tokens) {
  const std::lock_guard lock(mutex_);
  admin_tokens_ = std::move(tokens);
}

bool Engine::is_master_token(std::string_view token) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(admin_tokens_,
                             [&](const std::string& own) { return is_same_secret(token, own); });
}

void Engine::use(const Keys& keys) {
  state_.set_keys(keys);
  state_.submit_write("seal sign-ins",
                      [keys](state::Store& store) { return state::seal_sign_ins_again(store, keys); });
}

void Engine::join(const state::Membership& membership) {
  state_.submit([membership](state::Store& store) { store.join(membership); });
  state_.catch_up([](const Status& /*polled*/) {});
  state_.finish_jobs();
}

void Engine::tell(const state::Question& question) {
  constexpr size_t kLongest = 1024;
  if (!parts_.supervisor.post(request::ShowQuestion{question.str().substr(0, kLongest)}))
    spdlog::warn("no notification for approval request {}: the supervisor is not responding", question.id);
  background_.start(notifier_.tell(question));
}

void Engine::announce(const std::string& text) {
  const state::Notice notice{identities_.usual().name, text, wall_now()};
  audit_.write(event_line("notice").add("agent", notice.agent).add("text", text));
  state_.submit_write("notice " + text,
                      [notice](state::Store& store) { return state::post_notice(store, notice); });
  background_.start(notifier_.tell(notice));
}

Status Engine::readiness(bool needs_state) const {
  if (is_stopping_) return Error{"stopping"};
  if (!audit_.is_writable()) return Error{"the audit cannot be written"};
  if (const Status health = state_.health(); !health && needs_state)
    return Error{"the state is unavailable: " + health.error().message};
  return Ok{};
}

std::string Engine::metrics_text() {
  Metrics::Health health{static_cast<bool>(readiness(true)), static_cast<bool>(state_.health()),
                         parts_.memory.in_use(), parts_.memory.limit()};
  const std::shared_ptr<const Policy> policy = parts_.snapshots.latest()->policy;
  for (const Credential& credential : policy->keyring().credentials())
    health.failing_credentials.emplace(credential.settings.name, !credential.held.failure.empty());
  parts_.metrics.set_health(health);
  return parts_.metrics.text();
}

}  // namespace postern
