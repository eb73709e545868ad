#pragma once

#include <string>
#include <string_view>

#include "policy/config/settings.h"
#include "proxy/exchange/concurrency_limiter.h"
#include "proxy/sources/issuer_keys.h"
#include "proxy/state/revocation_cache.h"

namespace postern {

// Says who a client is, and whether it is still welcome. Any thread may use it.
class Identities : Pinned {
 public:
  // `usual` is who a client is where no token is asked for.
  Identities(Agent usual, std::string realm, const state::RevocationCache& revocations)
      : usual_(std::move(usual)), realm_(std::move(realm)), revocations_(revocations) {}

  const Agent& usual() const { return usual_; }
  const std::string& realm() const { return realm_; }
  bool asks_for_token(const Settings& settings) const {
    return settings.auth == Auth::kToken && usual_.proof != Agent::Proof::kSandbox;
  }

  // It may have expired, or have no profile that is in the policy.
  net::Task<OrRefusal<Agent>> identify(std::string_view proxy_login,
                                       std::shared_ptr<const Snapshot> snapshot);
  static Verdict check_token(const Agent& agent, const Policy& policy, Duration overtime = {});
  // For each request, since a connection outlasts all of this.
  Verdict check(const Agent& agent, const Policy& policy) const;
  // For a request under way, which has limits.stream_timeout to finish once its token has expired.
  Verdict check_again(const Agent& agent, const Policy& policy) const;

  ConcurrencyLimiter& connections() { return connections_; }
  ConcurrencyLimiter& requests() { return requests_; }

 private:
  net::Task<Result<Agent>> identify_by_issuer(const Jwt& token, std::shared_ptr<const Snapshot> snapshot);

  const Agent usual_;
  const std::string realm_;
  const state::RevocationCache& revocations_;
  IssuerKeys issuer_keys_;
  ConcurrencyLimiter connections_;
  ConcurrencyLimiter requests_;
};

// `what` is the limit's name, without its `agent_`.
Refusal too_many_open(std::string_view what);

}  // namespace postern
