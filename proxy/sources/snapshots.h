#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "policy/policy.h"
#include "proxy/upstream/connector.h"

namespace postern {

// A policy and the way out that it prescribes. It never changes; a reload or a new value makes another.
struct Snapshot {
  std::shared_ptr<const Policy> policy;
  std::shared_ptr<const Connector> connector;  // the same for as long as the settings and the parent are
  uint64_t version = 0;
};

// The one place where snapshots are made, one at a time. Any thread that is free to block may use it.
// What fails leaves the last in force.
class Snapshots : Pinned {
 public:
  // Throws SetupError.
  Snapshots(std::shared_ptr<const Policy> first, std::vector<Endpoint> own_listeners);

  std::shared_ptr<const Snapshot> latest() const;
  uint64_t version() const { return version_; }

  // Values that were captured are kept, and so are those fetched from the same
  // sources.
  Status load(Settings settings, Secrets secrets, const Keys& keys);
  // The keys stay, unless others are given.
  Status change(const std::function<void(const Settings&, Secrets&)>& edit, const Keys* keys = nullptr);

  // `heard` is told of the latest, and then of each new one before its maker goes on.
  using Listener = std::function<void(const std::shared_ptr<const Snapshot>&)>;
  [[nodiscard]] std::shared_ptr<void> listen(Listener heard);

 private:
  void publish(std::shared_ptr<const Policy> policy);

  const std::vector<Endpoint> own_listeners_;
  std::mutex making_;
  std::list<Listener> listeners_;
  mutable std::mutex reading_;
  std::shared_ptr<const Snapshot> latest_;
  std::atomic<uint64_t> version_ = 0;
};

// One thread's way to the latest snapshot, without a lock. Once any thread has a snapshot, none gets an older
// one: so no request can use a value that another exchange would not mask.
class SnapshotReader {
 public:
  explicit SnapshotReader(const Snapshots& snapshots) : snapshots_(&snapshots), latest_(snapshots.latest()) {}
  // For a policy that never changes.
  explicit SnapshotReader(std::shared_ptr<const Snapshot> only) : latest_(std::move(only)) {}

  // Good until the next call.
  const std::shared_ptr<const Snapshot>& latest() const {
    if (snapshots_ != nullptr && snapshots_->version() != latest_->version) latest_ = snapshots_->latest();
    return latest_;
  }

 private:
  const Snapshots* snapshots_ = nullptr;
  mutable std::shared_ptr<const Snapshot> latest_;
};

}  // namespace postern
