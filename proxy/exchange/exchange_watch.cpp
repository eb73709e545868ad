// What ends an exchange from outside: the client, a change of policy, and the clock.

#include <algorithm>

#include "proxy/exchange/exchange.h"

namespace postern {

using net::Task;

Task<Verdict> Exchange::watch_client() {
  constexpr auto kPause = std::chrono::milliseconds(20);
  const Refusal refusal = co_await downstream_.abandoned();
  // The origin may have spent a refresh token, and its reply has the only other.
  while (state_.awaits_tokens) co_await net::sleep_for(kPause);
  co_return refusal;
}

Task<Verdict> Exchange::watch_changes() {
  const bool has_token = client_.agent.proof == Agent::Proof::kToken;
  while (true) {
    const net::Time next_look = has_token ? net::Clock::now() + std::chrono::seconds(1) : net::kNever;
    co_await context_.changed.wait(next_look);
    // There is nothing left to stop, and a cut would only cost the client its response or its connection.
    if (is_through()) continue;
    if (has_passed_head_ && state_.judgement.decision.turns_on_marks && state_.update_marks())
      state_.policy.expire();
    Verdict verdict = state_.memory.check();
    if (verdict)
      verdict = context_.services.identities.check_again(client_.agent, *state_.policy.latest().policy);
    if (verdict) verdict = follow_policy();
    if (!verdict) co_return verdict;
    release_replaced_policy();
  }
}

// A stream can outlast many reloads, and a policy can take tens of megabytes.
void Exchange::release_replaced_policy() {
  if (!state_.is_sent || is_step_running_ || !state_.policy.holds_replaced()) return;
  state_.judgement.detach();
  state_.policy.release_replaced();
}

// What the rules no longer allow ends at once, whatever it is waiting for.
Verdict Exchange::follow_policy() {
  if (!has_passed_head_ || !state_.policy.has_news()) return Ok{};
  const std::shared_ptr<const Snapshot> latest = state_.policy.take_news();
  if (state_.own_answer) return Ok{};
  if (state_.is_exempt) return latest->policy->judge_by_ceilings(*state_.request, state_.judgement.shown);
  state_.update_marks();
  const OrRefusal<Decision> decision = latest->policy->decide_again(*state_.request, state_.judgement.shown);
  if (!decision) return decision.error();
  if (!state_.is_sent) return Ok{};

  state_.judgement.decision.turns_on_marks = decision->turns_on_marks;
  for (Step* step : steps_) {
    if (Verdict verdict = step->change(*latest->policy, *decision); !verdict) return verdict;
  }
  const Verdict masked = reply_.check_again();
  return masked ? latest->connector->check(lease_.peer, decision->named, decision->denied_ranges) : masked;
}

Task<Verdict> Exchange::watch_clock() {
  // So that a crash cannot erase a long exchange.
  constexpr auto kLong = std::chrono::seconds(1);
  const auto deadline = [&] {
    const Duration patience = state_.policy.judging().limits().stream_timeout;
    if (state_.is_held || !client_.flag.empty()) return net::Clock::now() + patience;
    return std::max(upload_.last_progress(), reply_.flow().last_progress()) + patience;
  };
  for (net::Time announce = started_ + kLong; net::Clock::now() < deadline();) {
    co_await net::sleep_until(std::min(announce, deadline()));
    if (net::Clock::now() < announce) continue;
    if (!is_on_record_) record_as_open();
    announce = net::kNever;
  }
  constexpr std::string_view kHint = "Try again, or have limits.stream_timeout raised in the policy.";
  if (upload_.awaits_source() || reply_.flow().awaits_sink())
    co_return Refusal{Reason::kClientTimeout, "The client stalled for too long.", std::string(kHint)};
  co_return Refusal{Reason::kUpstreamTimeout, "The origin was silent for too long.", std::string(kHint)};
}

}  // namespace postern
