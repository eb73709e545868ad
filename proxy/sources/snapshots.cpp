#include "proxy/sources/snapshots.h"

#include <optional>

namespace postern {

Snapshots::Snapshots(std::shared_ptr<const Policy> first, std::vector<Endpoint> own_listeners)
    : own_listeners_(std::move(own_listeners)) {
  publish(std::move(first));
}

std::shared_ptr<const Snapshot> Snapshots::latest() const {
  const std::lock_guard lock(reading_);
  return latest_;
}

Status Snapshots::load(Settings settings, Secrets secrets, const Keys& keys) {
  const std::lock_guard lock(making_);
  const Policy& before = *latest_->policy;
  secrets.captured = before.secrets().captured;
  for (size_t i = 0; i < settings.credentials.size(); ++i) {
    const CredentialSettings& credential = settings.credentials[i];
    if (!credential.from.is_fetched()) continue;
    for (const Credential& old : before.keyring().credentials()) {
      if (!old.captured && old.settings.name == credential.name &&
          old.settings.from.text == credential.from.text)
        secrets.credentials[i] = old.held;
    }
  }
  return try_setup([&] {
    publish(std::make_shared<const Policy>(std::move(settings), std::move(secrets), keys, &before));
  });
}

Status Snapshots::change(const std::function<void(const Settings&, Secrets&)>& edit, const Keys* keys) {
  const std::lock_guard lock(making_);
  const Policy& before = *latest_->policy;
  Secrets secrets = before.secrets();
  edit(before.settings(), secrets);
  return try_setup([&] {
    publish(std::make_shared<const Policy>(before.shared_settings(), std::move(secrets),
                                           keys != nullptr ? *keys : before.keys(), &before));
  });
}

std::shared_ptr<void> Snapshots::listen(Listener heard) {
  const std::lock_guard lock(making_);
  heard(latest_);
  const auto position = listeners_.insert(listeners_.end(), std::move(heard));
  return {&*position, [this, position](const void* /*listener*/) {
            const std::lock_guard guard(making_);
            listeners_.erase(position);
          }};
}

void Snapshots::publish(std::shared_ptr<const Policy> policy) {
  const auto same_parent = [](const std::optional<ParentProxy>& a, const std::optional<ParentProxy>& b) {
    return !a ||
           (a->basic == b->basic && a->address.host == b->address.host && a->address.port == b->address.port);
  };
  const bool same_way_out = latest_ && latest_->policy->shared_settings() == policy->shared_settings() &&
                            same_parent(latest_->policy->parent(), policy->parent());
  auto connector = same_way_out ? latest_->connector
                                : std::make_shared<const Connector>(policy->shared_settings(),
                                                                    policy->parent(), own_listeners_);
  auto snapshot =
      std::make_shared<const Snapshot>(Snapshot{std::move(policy), std::move(connector), version_ + 1});
  {
    const std::lock_guard lock(reading_);
    latest_.swap(snapshot);
    ++version_;
  }
  for (const Listener& heard : listeners_) heard(latest_);
}

}  // namespace postern
