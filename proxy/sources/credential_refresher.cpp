#include "proxy/sources/credential_refresher.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "base/crypto.h"

namespace postern {

CredentialRefresher::CredentialRefresher(Snapshots& snapshots, state::State& state, Audit& audit,
                                         SourceReader read, std::optional<Agent> agent)
    : snapshots_(snapshots),
      state_(state),
      audit_(audit),
      read_(std::move(read)),
      agent_(std::move(agent)),
      thread_([this] { loop_.run(live()); }) {
  listening_ =
      snapshots.listen([this](const auto& /*snapshot*/) { loop_.post([this] { woken_.notify(); }); });
  // If the state is away, the requests that need it will say so.
  static_cast<void>(net::block_on([this] { return catch_up(); }));
}

CredentialRefresher::~CredentialRefresher() {
  listening_.reset();
  loop_.post([this] {
    is_stopping_ = true;
    woken_.notify();
  });
  thread_.join();
}

void CredentialRefresher::note_use(const Credential& credential) {
  const auto& is_in_use = credential.held.is_in_use;
  if (!credential.settings.from.is_fetched() || (is_in_use && (*is_in_use || is_in_use->exchange(true))))
    return;
  loop_.post([this, name = credential.settings.name] {
    if (Renewal* renewal = renewal_of(name)) renewal->note_use();
  });
}

net::Task<Ok> CredentialRefresher::demand(const Credential& credential) {
  const net::Handoff<Ok> settled;
  loop_.post([this, settled, name = credential.settings.name] {
    Renewal* renewal = renewal_of(name);
    renewal != nullptr ? renewal->demand(settled) : settled.give({});
  });
  return settled.take();
}

// By way of this thread twice: to begin watching if need be, and to come after what the watcher has posted.
net::Task<Status> CredentialRefresher::catch_up() {
  const net::Handoff<Status> done;
  loop_.post([this, done] {
    follow_policy();
    if (!sign_ins_) return done.give(Ok{});
    state_.catch_up([this, done](const Status& polled) {
      loop_.post([this, done, polled] { done.give(polled ? take_captured() : polled); });
    });
  });
  return done.take();
}

net::Task<> CredentialRefresher::live() {
  constexpr auto kLongestGoodbye = std::chrono::seconds(5);
  constexpr auto kRetry = std::chrono::milliseconds(200);
  while (!is_stopping_) {
    follow_policy();
    static_cast<void>(take_captured());  // the requests that need them are told
    const net::Time until = new_sign_ins_ ? net::Clock::now() + kRetry : net::kNever;
    co_await woken_.wait(until);
  }
  const net::Time deadline = net::Clock::now() + kLongestGoodbye;
  while (std::ranges::any_of(renewals_, &Renewal::is_refreshing) && net::Clock::now() < deadline)
    co_await net::sleep_for(kRetry / 10);
  sign_ins_.reset();
  renewals_.clear();
  // The state's thread may still hold a job that posts to this loop.
  state_.finish_jobs();
}

void CredentialRefresher::follow_policy() {
  const std::shared_ptr<const Settings> latest = snapshots_.latest()->policy->shared_settings();
  if (std::exchange(settings_, latest) == latest || is_stopping_) return;
  const std::vector<CredentialSettings>& credentials = settings_->credentials;

  renewals_.remove_if([&](const Renewal& renewal) {
    return !renewal.is_refreshing() && std::ranges::none_of(credentials, [&](const CredentialSettings& one) {
      return renewal.is_for(one);
    });
  });
  for (const CredentialSettings& credential : credentials) {
    if (credential.from.is_fetched() &&
        std::ranges::none_of(renewals_, [&](const Renewal& one) { return one.is_for(credential); }))
      renewals_.emplace_back(credential, snapshots_, state_, audit_, read_);
    if (credential.capture && !sign_ins_) {
      sign_ins_ = state_.watch(state::kSignIns, [this](const state::Entries& entries) {
        loop_.post([this, entries] {
          new_sign_ins_ = entries;
          if (!take_captured()) woken_.notify();
        });
      });
    }
  }
}

Renewal* CredentialRefresher::renewal_of(const std::string& name) {
  follow_policy();
  const auto credential = std::ranges::find(settings_->credentials, name, &CredentialSettings::name);
  if (credential == settings_->credentials.end()) return nullptr;
  const auto found =
      std::ranges::find_if(renewals_, [&](const Renewal& renewal) { return renewal.is_for(*credential); });
  return found == renewals_.end() ? nullptr : &*found;
}

Status CredentialRefresher::take_captured() {
  if (!new_sign_ins_) return Ok{};
  std::vector<Captured> tokens = state::read_captured(*new_sign_ins_, state_.keys());
  std::erase_if(tokens, [&](const Captured& token) { return agent_ && !token.serves(*agent_); });
  std::string digest;
  for (const Captured& token : tokens)
    digest = sha256(digest.append(token.placeholders.front()).append(token.value->reveal()));
  const auto edit = [&](const Settings& /*settings*/, Secrets& secrets) {
    secrets.captured = std::move(tokens);
  };
  if (Status applied = digest == captured_digest_ ? Ok{} : snapshots_.change(edit); !applied) return applied;
  captured_digest_ = digest;
  new_sign_ins_.reset();
  return Ok{};
}

}  // namespace postern
