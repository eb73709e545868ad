#include "proxy/exchange/steps/identify.h"

namespace postern {

using net::Task;

// Another process may only just have marked the agent, or captured the sign-in that its placeholder is from.
Task<Verdict> IdentifyStep::head() {
  const Services& services = *exchange_.services;
  const Judgement& judgement = exchange_.judgement;
  Verdict verdict = check_agent();
  if (verdict) verdict = check_agreement(exchange_.head, exchange_.client, *exchange_.origin);
  if (!verdict) co_return verdict;

  const bool may_be_captured = !judgement.verdict &&
                               judgement.verdict.error().reason == Reason::kForeignCredential &&
                               exchange_.policy.judging().keyring().captures_for(*exchange_.origin);
  if (may_be_captured) {
    const Status current = co_await services.refresher.catch_up();
    exchange_.judge_head();
    if (!current && !judgement.verdict) co_return state::unavailable(current.error());
  }
  if (!judgement.decision.turns_on_marks) co_return Ok{};
  const Status current = co_await services.marks.catch_up();
  if (!current) co_return state::unavailable(current.error());
  if (!exchange_.update_marks()) co_return Ok{};
  exchange_.judge_head();
  co_return co_await head();
}

Verdict IdentifyStep::check_agent() {
  const Agent& agent = exchange_.client.agent;
  const Policy& policy = exchange_.policy.judging();
  Identities& identities = exchange_.services->identities;
  if (Verdict recorded = check_audit(exchange_.services->audit); !recorded) return recorded;
  if (Verdict welcome = identities.check(agent, policy); !welcome) return welcome;
  if (agent.proof != Agent::Proof::kToken || slot_) return Ok{};
  slot_ = identities.requests().take(agent.account, policy.limits().agent_requests);
  return slot_ ? Verdict(Ok{}) : too_many_open("requests");
}

Verdict check_audit(const Audit& audit) {
  if (audit.is_writable()) return Ok{};
  return Refusal{Reason::kAuditUnavailable, "The audit cannot be written, and nothing passes unrecorded.",
                 "Try again once the audit's disk has room."};
}

}  // namespace postern
