#include "proxy/exchange/identities.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/credentials/agent_token.h"

namespace postern {
namespace {

Refusal unwelcome(std::string_view cause) {
  return {Reason::kProxyAuth, fmt::format("{}.", cause),
          "Put a token from `postern token AGENT` in the proxy's URL, as in http://AGENT:TOKEN@HOST:3128."};
}

}  // namespace

net::Task<OrRefusal<Agent>> Identities::identify(std::string_view proxy_login,
                                                 std::shared_ptr<const Snapshot> snapshot) {
  if (proxy_login.empty()) co_return unwelcome("This proxy needs a password");
  const Policy& policy = *snapshot->policy;
  const std::string password = password_in(proxy_login);
  Result<Agent> agent = read_agent_token(policy.keys(), password);
  const std::optional<Jwt> token =
      agent || policy.settings().issuers.empty() ? std::nullopt : Jwt::parse(password);
  if (token) agent = co_await identify_by_issuer(*token, snapshot);
  if (!agent) co_return unwelcome(agent.error().message);
  const bool is_in_team = policy.settings().teams.contains(agent->profile);
  co_return with_keys(std::move(*agent), realm_, is_in_team);
}

// The first entry that fits gives the profile. What the policy asks of a token is told only to one that is
// genuine.
net::Task<Result<Agent>> Identities::identify_by_issuer(const Jwt& token,
                                                        std::shared_ptr<const Snapshot> snapshot) {
  const std::vector<IssuerSettings>& issuers = snapshot->policy->settings().issuers;
  Result<Agent> agent = Error{"The token's issuer is not in the policy"};
  std::optional<size_t> chosen;
  for (size_t index = 0; index < issuers.size() && !agent; ++index) {
    if (issuers[index].issuer != token.claims["iss"].text()) continue;
    agent = token.agent_under(issuers[index], wall_now());
    chosen = index;
  }
  if (!chosen) co_return agent;
  const Status genuine = co_await issuer_keys_.verify(token, snapshot, *chosen);
  if (!genuine) co_return genuine.error();
  if (agent) agent->admitted_under = snapshot->policy->shared_settings();
  co_return agent;
}

Verdict Identities::check_token(const Agent& agent, const Policy& policy, Duration overtime) {
  if (agent.proof != Agent::Proof::kToken) return unwelcome("This proxy needs a password");
  if (!policy.takes_token_of(agent))
    return unwelcome("The token's key or its entry under `oidc` has been dropped");
  if (!agent.profile.empty() && !policy.settings().profiles.contains(agent.profile))
    return unwelcome("The token's profile is not in the policy");
  return wall_now() - overtime < agent.expires ? Verdict(Ok{}) : unwelcome("The token has expired");
}

Verdict Identities::check(const Agent& agent, const Policy& policy) const {
  if (!asks_for_token(policy.settings())) return Ok{};
  if (Verdict valid = check_token(agent, policy); !valid) return valid;
  return revocations_.check(agent, policy.limits().state_grace);
}

Verdict Identities::check_again(const Agent& agent, const Policy& policy) const {
  if (!asks_for_token(policy.settings())) return Ok{};
  if (Verdict valid = check_token(agent, policy, policy.limits().stream_timeout); !valid) return valid;
  return revocations_.check(agent, policy.limits().state_grace);
}

Refusal too_many_open(std::string_view what) {
  return {Reason::kOverloaded, fmt::format("This agent has too many {} open.", what),
          fmt::format("Let some end and try again, or have limits.agent_{} raised in the policy.", what), 1};
}

}  // namespace postern
