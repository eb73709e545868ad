#include "ca/leaves.h"

namespace postern::ca {

Leaves::Leaves(const Root& root)
    : key_(make_key()), issuer_([root, key = key_](const Host& host, WallTime now) {
        return Leaf{root.issue(host, key.get(), now), root.intermediates(), now};
      }) {}

std::shared_ptr<const Leaf> Leaves::for_host(const Host& host, WallTime now) {
  if (std::shared_ptr<const Leaf> leaf = find_cached(host, now)) return leaf;
  std::unique_lock lock(mutex_);
  const uint64_t generation = generation_;
  lock.unlock();
  auto leaf = std::make_shared<const Leaf>(issuer_(host, now));
  if (!leaf->certificate) return nullptr;
  lock.lock();
  if (young_.size() >= kGeneration) old_ = std::exchange(young_, {});
  if (generation == generation_) young_.insert_or_assign(host.str(), leaf);
  return leaf;
}

void Leaves::forget() {
  const std::lock_guard lock(mutex_);
  ++generation_;
  young_.clear();
  old_.clear();
}

std::shared_ptr<const Leaf> Leaves::find_cached(const Host& host, WallTime now) {
  const std::lock_guard lock(mutex_);
  auto found = young_.find(host.str());
  if (found == young_.end()) found = young_.insert(old_.extract(host.str())).position;
  if (found == young_.end()) return nullptr;
  const auto age = now - found->second->minted;
  const bool clock_was_set_back = age < -std::chrono::hours(1);
  return age < kRenewal && !clock_was_set_back ? found->second : nullptr;
}

}  // namespace postern::ca
