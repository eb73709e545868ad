#pragma once

#include <memory>

#include "policy/model_filter.h"
#include "policy/model_rules.h"
#include "proxy/exchange/steps/token_meter.h"

namespace postern {

// Holds a request to a model's API to the `models` section, and counts its tokens.
class ModelStep final : public Step, ModelFilter::Judge {
 public:
  using Step::Step;

  net::Task<Verdict> head() override;
  Need need(std::string_view held) const override;
  bool is_due() const override { return owes_budget_check_ || has_unjudged_body(); }
  net::Task<Verdict> clear() override;
  void outgoing(http::RequestHead& head) override;
  std::unique_ptr<BodyFilter> filter(std::unique_ptr<BodyFilter> before, Payload payload) override;
  net::Task<Verdict> reply(Response& response) override;
  Verdict change(const Policy& policy, const Decision& decision) override;
  void end() override;

 private:
  Verdict judge(const models::Use& use) override;
  Refusal refuse_unreadable(std::string_view cause) override;
  Verdict judge_end(uint64_t input) override;
  bool switches_searches() const override { return rules().switches_searches(); }
  bool removes_tool(const std::string& type) const override {
    return can_edit() && rules().removes_tool(type);
  }

  // Good until the coroutine next waits.
  ModelRules rules() const;
  bool may_carry_call() const;
  // False for a compressed body that streams, and whose head has gone with its Content-Encoding.
  bool can_edit() const { return may_resize_ || exchange_.is_whole || codings_.empty(); }
  Verdict judge_head();
  bool has_unjudged_body() const { return call_ && exchange_.is_whole && judged_ != exchange_.body; }
  net::Task<Verdict> judge_whole();
  net::Task<Verdict> check_budgets();
  std::unique_ptr<BodyFilter> make_filter(const decode::Codings& codings);
  Verdict worded(Verdict verdict);

  std::optional<models::Call> call_;
  std::string sections_;  // as they were when the head was judged
  decode::Codings codings_;
  bool is_form_ = false;
  bool may_resize_ = false;  // an edit may change the length of the body
  bool has_payload_hash_ = false;
  Body::Shared judged_;

  bool has_named_model_ = false;
  bool names_model_ = false;  // this message
  bool owes_budget_check_ = false;
  std::vector<std::pair<uint64_t, bool>> unchecked_;  // messages: their estimates, and names_model_
  std::unique_ptr<TokenMeter> meter_;
};

}  // namespace postern
