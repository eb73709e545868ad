#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "policy/rules/agent.h"
#include "proxy/state/revocations.h"
#include "proxy/state/state.h"

namespace postern::state {

// Who is revoked, kept at hand. Any thread may use it.
class RevocationCache : Pinned {
 public:
  explicit RevocationCache(State& state) : state_(state) {}
  ~RevocationCache();

  // `changed` is called on the state's thread, until it is replaced.
  void on_change(std::function<void()> changed);
  // Until this is called, nobody is let in.
  void follow();
  // Fails closed once the state has been away for longer than `grace`.
  Verdict check(const Agent& agent, Duration grace) const;
  // As last seen in the store, or given to revoke() if that is later.
  Revocation get_revocation(const std::string& key) const;
  // After an error the revocation applies in this process, and the write is retried. Call it only from a job.
  Status revoke(const std::string& key, WallTime time);

 private:
  void apply_entries(bool is_complete, const Entries& entries);
  Revocation find_revocation(const std::string& key) const;  // with `mutex_` locked

  State& state_;
  std::shared_ptr<void> watch_;

  mutable std::mutex mutex_;
  std::function<void()> changed_;
  Entries entries_;
  std::map<std::string, WallTime> deferred_times_;  // of the calls of revoke() that failed, by key
  bool knows_revocations_ = false;
};

}  // namespace postern::state
