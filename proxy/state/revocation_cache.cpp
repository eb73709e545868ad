#include "proxy/state/revocation_cache.h"

#include <chrono>

namespace postern::state {

RevocationCache::~RevocationCache() {
  state_.submit([this](Store& /*store*/) { watch_ = nullptr; });
  state_.finish_jobs();
}

void RevocationCache::on_change(std::function<void()> changed) {
  const std::lock_guard lock(mutex_);
  changed_ = std::move(changed);
}

void RevocationCache::follow() {
  state_.submit([this](Store& /*store*/) {
    if (watch_) return;
    watch_ = state_.watch_large(kRevocations, std::bind_front(&RevocationCache::apply_entries, this, true),
                                std::bind_front(&RevocationCache::apply_entries, this, false));
  });
  state_.catch_up([](const Status& /*polled*/) {});
  state_.finish_jobs();
}

void RevocationCache::apply_entries(bool is_complete, const Entries& entries) {
  const std::lock_guard lock(mutex_);
  if (is_complete) entries_.clear();
  for (const auto& [key, value] : entries) entries_[key] = value;
  knows_revocations_ = true;
  if (changed_) changed_();
}

Status RevocationCache::revoke(const std::string& key, WallTime time) {
  Status written = state_.write_with_retry(
      "revoke " + key, [key, time](Store& store) { return state::revoke(store, key, time); });
  if (written) return written;
  const std::lock_guard lock(mutex_);
  deferred_times_[key] = std::chrono::floor<Duration>(time);
  if (changed_) changed_();
  return written;
}

Revocation RevocationCache::find_revocation(const std::string& key) const {
  Revocation revocation;
  if (const auto entry = entries_.find(key); entry != entries_.end()) {
    const auto undo = entries_.find(make_undo_key(key));
    revocation = Revocation::parse(entry->second, undo == entries_.end() ? std::string_view() : undo->second);
  }
  const auto deferred = deferred_times_.find(key);
  return deferred != deferred_times_.end() && revocation.time < deferred->second
             ? Revocation{deferred->second, true}
             : revocation;
}

Revocation RevocationCache::get_revocation(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  return find_revocation(key);
}

Verdict RevocationCache::check(const Agent& agent, Duration grace) const {
  const std::optional<net::Time> stale_since = state_.stale_since();
  const std::lock_guard lock(mutex_);
  // An issuer renews an OIDC token with no person involved, so its time of issue does not matter.
  const bool is_oidc = agent.claims != nullptr;
  const auto is_revoked = [&](const std::string& key) {
    const Revocation revocation = find_revocation(key);
    return is_oidc ? revocation.is_active : agent.issued <= revocation.time;
  };
  if ((!entries_.empty() || !deferred_times_.empty()) &&
      (is_revoked(agent.name) || is_revoked(key_in_profile(agent.profile, agent.name))))
    return Refusal{Reason::kRevoked, "This agent's access has been revoked.",
                   is_oidc ? "Stop. Only the user can let it in again, with `postern revoke AGENT --undo`."
                           : "Stop. Only a new token from the user would let it in again."};
  if (!knows_revocations_ || (stale_since && net::Clock::now() - *stale_since > grace))
    return unavailable({"it has been away too long for Postern to know who is revoked"});
  return Ok{};
}

}  // namespace postern::state
