#pragma once

#include "policy/briefing.h"
#include "proxy/exchange/step.h"

namespace postern {

// Holds the request to what the policy has said of its head: the rules, secrets in it, and its logins.
class RulesStep final : public Step {
 public:
  using Step::Step;

  net::Task<Verdict> head() override {
    Judgement& judgement = exchange_.judgement;
    const bool asks_postern = exchange_.origin->host.str() == kBriefingHost && exchange_.traits.is_inspected;
    exchange_.is_exempt = asks_postern || !exchange_.client.flag.empty();
    if (!exchange_.is_exempt) co_return judgement.verdict;
    const Verdict under =
        asks_postern ? Ok{}
                     : exchange_.policy.judging().judge_by_ceilings(*exchange_.request, judgement.shown);
    if (!under) co_return under;

    judgement = {.verdict = Ok{}, .decision = {.action = Action::kAllow}, .shown = judgement.shown};
    if (asks_postern) exchange_.own_answer = briefing(exchange_.policy.judging(), exchange_.client.agent);
    co_return Ok{};
  }
};

}  // namespace postern
