#pragma once

#include <mutex>

#include "policy/credentials/jwt.h"
#include "proxy/io/loop_thread.h"
#include "proxy/sources/snapshots.h"

namespace postern {

// The keys of the issuers that `agents.oidc` names. Any thread may use it.
class IssuerKeys : Pinned {
 public:
  static constexpr auto kFresh = std::chrono::minutes(5);  // then they are fetched again, and serve meanwhile
  static constexpr auto kLongestKept = std::chrono::hours(24);
  static constexpr auto kPause =
      std::chrono::seconds(10);  // between two fetches, whatever keys the tokens name
  static constexpr auto kPatience = std::chrono::seconds(5);

  // Whether the issuer with this index in the snapshot's policy has signed the token.
  net::Task<Status> verify(const Jwt& token, std::shared_ptr<const Snapshot> snapshot, size_t index);

 private:
  struct Known {
    std::shared_ptr<const KeySet> keys;
    std::string failure;
    net::Time fetched;
    net::Time next_fetch;
    bool is_fetching = false;
  };

  Known look_up(const Jwt& token, const std::shared_ptr<const Snapshot>& snapshot, size_t index);
  net::Task<> renew(std::shared_ptr<Known> known, std::shared_ptr<const Snapshot> snapshot, size_t index);

  std::mutex mutex_;
  StringMap<std::shared_ptr<Known>> known_;  // by the issuer and what its `jwks` holds
  std::optional<net::LoopThread> thread_;
};

}  // namespace postern
