#include "proxy/exchange/steps/model.h"

#include "policy/content/json_body.h"
#include "policy/credentials/sigv4.h"
#include "policy/inspect/filter_chain.h"
#include "proxy/protocols/model_api.h"

namespace postern {

using models::Role;
using net::Task;

namespace {

const http::ModelProtocol kModelProtocol;

}  // namespace

ModelRules ModelStep::rules() const {
  return {*exchange_.policy.latest().policy, exchange_.client.agent, exchange_.marks};
}

bool ModelStep::may_carry_call() const {
  return exchange_.traits.is_inspected && !exchange_.is_exempt &&
         (exchange_.head.body.follows || exchange_.traits.waits_for_upgrade);
}

Task<Verdict> ModelStep::head() {
  call_ = may_carry_call() ? rules().call_of(*exchange_.request) : std::nullopt;
  judged_.reset();
  owes_budget_check_ = false;
  if (!call_) co_return Ok{};

  // The rules for a URL in the body may go by marks, though the request's own do not.
  if (exchange_.policy.judging().turns_on_marks()) {
    const Status current = co_await exchange_.services->marks.catch_up();
    if (!current) co_return state::unavailable(current.error());
  }
  sections_ = rules().text();
  may_resize_ = exchange_.traits.has_messages || (call_->dialect->has_switch && rules().switches_searches());
  has_payload_hash_ =
      !exchange_.traits.waits_for_upgrade && std::ranges::any_of(exchange_.head.fields, is_payload_hash);
  owes_budget_check_ = !call_->is_free && !rules().budgets().empty();
  if (!call_->is_free && !meter_) meter_ = std::make_unique<TokenMeter>(exchange_);
  co_return judge_head();
}

Verdict ModelStep::judge_head() {
  has_named_model_ = false;
  for (const std::string& model : call_->models) {
    if (Verdict verdict = judge({Role::kModel, model, "URL"}); !verdict) return verdict;
  }
  if (call_->is_ambiguous) return refuse_unreadable("servers could take its path for different endpoints");
  if (exchange_.traits.waits_for_upgrade) return Ok{};

  const std::optional<decode::Codings> codings = decode::content_codings(exchange_.head.fields);
  if (!codings) return refuse_unreadable("Postern cannot undo its Content-Encoding");
  codings_ = *codings;
  const Result<std::string> type = sole_media_type(*exchange_.request);
  if (!type) return refuse_unreadable(type.error().message);
  // `curl -d` calls everything a form.
  is_form_ = *type == kFormType;
  const bool is_json = type->empty() || type->ends_with("json") || *type == "text/plain" || is_form_;
  if (!is_json || exchange_.traits.has_messages) return refuse_unreadable("its type is not application/json");
  return Ok{};
}

// A body that is held keeps its length and its compression, unless it does need an edit.
Need ModelStep::need(std::string_view held) const {
  const Limits& limits = exchange_.policy.judging().limits();
  const bool fits =
      exchange_.head.body.length.value_or(held.size()) <= std::min(limits.parsed_body, limits.held_body / 4);
  const bool prefers_complete_body = fits && (may_resize_ || !codings_.empty());
  return call_ && (prefers_complete_body || has_payload_hash_) ? Need::kMore : Need::kNoMore;
}

Task<Verdict> ModelStep::clear() {
  return has_unjudged_body() ? judge_whole() : check_budgets();
}

Task<Verdict> ModelStep::judge_whole() {
  const OrRefusal<Body::Shared> body = co_await Body::unpacked(exchange_.body, exchange_.head.fields);
  if (!body) co_return body.error();
  const std::unique_ptr<BodyFilter> filter = make_filter({});
  const OrRefusal<Body::Shared> passed = co_await Body::filtered(*body, *filter);
  if (!passed) co_return passed.error();
  if (*passed != *body) exchange_.body = *passed;
  judged_ = exchange_.body;
  co_return Ok{};
}

Task<Verdict> ModelStep::check_budgets() {
  owes_budget_check_ = false;
  Task<Verdict> checking =
      exchange_.services->budgets.check(exchange_.client.agent.account, rules().budgets());
  Verdict verdict = co_await checking;
  for (const auto& [input, names_model] : std::exchange(unchecked_, {})) {
    if (verdict) meter_->expect(input, names_model);
  }
  co_return worded(std::move(verdict));
}

void ModelStep::outgoing(http::RequestHead& head) {
  if (call_ && has_payload_hash_ && exchange_.is_whole && exchange_.body)
    set_payload_hash(head.fields, (exchange_.swapped ? exchange_.swapped : exchange_.body)->bytes());
  if (!call_ || !may_resize_ || exchange_.is_whole || exchange_.traits.has_messages) return;
  head.body.length.reset();
  std::erase_if(head.fields, [](const Field& field) { return reads_as(field.name, "Content-Encoding"); });
}

std::unique_ptr<BodyFilter> ModelStep::filter(std::unique_ptr<BodyFilter> before, Payload payload) {
  if (!call_ || payload != Payload::kPlain) return before;
  return chained(std::move(before), make_filter(codings_));
}

std::unique_ptr<BodyFilter> ModelStep::make_filter(const decode::Codings& codings) {
  Judge& judge = *this;
  std::unique_ptr<BodyFilter> filter = unpacking(
      codings, std::make_unique<ModelFilter>(*call_->dialect->shape, judge, is_form_), &exchange_.memory);
  return can_edit() ? std::move(filter) : watched_by(std::move(filter));
}

Verdict ModelStep::judge(const models::Use& use) {
  constexpr size_t kMostAudited = 8;
  const Marks marks =
      use.role == Role::kModel ? Marks() : exchange_.services->marks.marks_of(exchange_.client.agent);
  const ModelRules rules(*exchange_.policy.latest().policy, exchange_.client.agent, marks);
  Verdict verdict = rules.judge(use);
  Record& record = exchange_.record;
  if (use.role == Role::kModel) {
    if (!verdict || call_->models.empty() || !has_named_model_) record.model = rules.shown(use.text);
    has_named_model_ = names_model_ = true;
  } else if (use.role == Role::kOtherModel && !verdict) {
    record.model = rules.shown(use.text);
  } else if (use.reach == models::Reach::kUnknown && record.unknown_tools.size() < kMostAudited) {
    record.unknown_tools.insert(rules.shown(use.text));
  }
  if (use.is_removed && record.removed_tools.size() < kMostAudited)
    record.removed_tools.insert(rules.shown(use.text));
  return worded(std::move(verdict));
}

Refusal ModelStep::refuse_unreadable(std::string_view cause) {
  exchange_.refuses_by = &kModelProtocol;
  return unreadable_for_models(cause);
}

Verdict ModelStep::judge_end(uint64_t input) {
  const bool names_model = std::exchange(names_model_, false);
  if (call_->is_free) return Ok{};
  if (Verdict verdict = has_named_model_ ? Ok{} : rules().judge_unnamed_model(); !verdict)
    return worded(verdict);
  if (exchange_.traits.has_messages && !rules().budgets().empty()) {
    owes_budget_check_ = true;
    unchecked_.emplace_back(input, names_model);
  } else {
    meter_->expect(input, names_model);
  }
  return Ok{};
}

Verdict ModelStep::worded(Verdict verdict) {
  if (!verdict) exchange_.refuses_by = &kModelProtocol;
  return verdict;
}

Task<Verdict> ModelStep::reply(Response& response) {
  if (call_ && meter_) meter_->watch(response);
  co_return Ok{};
}

// What has gone cannot be held to a new section, and a session on a WebSocket keeps its model and its tools.
Verdict ModelStep::change(const Policy& policy, const Decision& /*decision*/) {
  if (exchange_.is_uploaded || !may_carry_call()) return Ok{};
  const ModelRules now(policy, exchange_.client.agent, exchange_.marks);
  if (call_ ? now.text() == sections_ : !now.call_of(*exchange_.request)) return Ok{};
  return Refusal{Reason::kDeniedByRule,
                 "The policy's `models` section has changed while the request was under way.",
                 "Send it again."};
}

void ModelStep::end() {
  if (call_ && meter_) meter_->end();
}

}  // namespace postern
