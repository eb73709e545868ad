// How an exchange ends: what the client is told, and what is recorded.

#include "proxy/exchange/exchange.h"
#include "proxy/exchange/recording.h"

namespace postern {

using net::Task;

Exchange::~Exchange() {
  for (Step* step : steps_) step->end();
  // A summary is for what the user could allow, and a flag's port is open already.
  report(context_.services, update_record(), client_.flag.empty() ? outcome_ : Ok{});
}

Task<> Exchange::conclude(Verdict outcome) {
  outcome_ = std::move(outcome);
  is_concluding_ = true;
  lease_ = Lease();
  for (Step* step : steps_) step->end();
  if (outcome_ || describe(outcome_.error().reason).status == 0) co_return;

  // Telling the client may take long.
  if (lacks_record()) record_as_open();
  const Limits& limits = state_.policy.judging().limits();
  const bool has_begun = state_.record.status != 0 || reply_.status() != 0;
  if (!has_begun && state_.traits.hears_body_out && describe(outcome_.error().reason).fault == Fault::kPolicy)
    co_await net::within(limits.stream_timeout, hear_body_out());
  http::Rejection rejection{outcome_.error(), state_.record.id, state_.head, held_.start()};
  rejection.last_message = state_.refuses_by->last_message(rejection);
  if (!has_begun) {
    state_.record.status = state_.refuses_by->refuse(downstream_, rejection);
  } else if (reply_.protocol() == nullptr ||
             !reply_.protocol()->break_off(downstream_.response_body(), rejection)) {
    co_return;
  }
  co_await net::within(limits.head_timeout, downstream_.response_body().flush());
}

Task<Verdict> Exchange::hear_body_out() {
  const std::function<Need(std::string_view)> need = [this](std::string_view held) {
    return state_.protocol.wants_more(held) ? Need::kMore : Need::kNoMore;
  };
  Verdict verdict = co_await downstream_.invite_body();
  if (verdict)
    verdict =
        co_await held_.hold(upload_, state_.head.body, state_.policy.judging().limits().held_body, need);
  if (verdict && !held_.has_ended()) co_await upload_.drain(downstream_.request_body());
  co_return verdict;
}

// Whether it has been sent, may have changed something, and has no line that says so.
bool Exchange::lacks_record() const {
  const http::RequestHead& head = state_.head;
  const bool only_reads = !head.body.follows && head.upgrade == http::Upgrade::kNone &&
                          (head.method == "GET" || head.method == "HEAD");
  return state_.is_sent && !only_reads && !is_on_record_;
}

void Exchange::record_as_open() {
  has_open_line_ = true;
  is_on_record_ = state_.is_sent;
  Record record = update_record();
  // Only a request that is being sent lists its findings.
  record.allowed = state_.is_sent && !is_concluding_;
  has_recorded_secret_ = record.secret_disposition == SecretDisposition::kPassed;
  context_.services.audit.write(open_line(record));
}

// Supersedes an `open` line that predates the first passed secret, so that a crash cannot hide the leak.
void Exchange::record_passed_secret() {
  if (has_open_line_ && !has_recorded_secret_ && get_secret_disposition() == SecretDisposition::kPassed)
    record_as_open();
}

SecretDisposition Exchange::get_secret_disposition() const {
  using enum SecretDisposition;
  const SecretDisposition disposition = state_.secret_delivery.get_disposition();
  if (disposition == kPassed) return kPassed;
  // Trailers go with the body's end. So does a secret that only an earlier policy recognized.
  if (upload_.has_ended() &&
      (disposition == kBlocked || has_secret_at(state_.judgement.findings, is_in_trailers)))
    return state_.judgement.findings.has_secret() ? kPassed : kBlocked;
  return !outcome_ && outcome_.error().reason == Reason::kSecretDetected ? kBlocked : disposition;
}

const Record& Exchange::update_record() {
  Record& record = state_.record;
  const Judgement& judgement = state_.judgement;
  // How a port's connection ends is its two ends' business.
  const bool is_port = !client_.flag.empty();
  record.reason = outcome_ || (is_port && state_.is_sent) ? Reason::kAllowed : outcome_.error().reason;
  if (record.reason != Reason::kAllowed)
    record.message = fit_for_audit(outcome_.error(), state_.policy.judging());
  const Fault fault = describe(record.reason).fault;
  record.allowed = is_cleared_ && (fault == Fault::kNone || fault == Fault::kOrigin);
  record.duration = std::chrono::duration_cast<std::chrono::microseconds>(net::Clock::now() - started_);
  if (!state_.origin) {
    describe_tunnel(record, client_, state_.policy.judging());
    return record;
  }
  record.scheme = scheme_name(state_.origin->scheme);
  record.port = state_.origin->port;
  record.shown = judgement.shown;
  record.is_uninspected = !state_.traits.is_inspected && is_cleared_;
  record.rule = state_.own_answer ? kBriefingHost : client_.flag;
  if (judgement.decision.rule != nullptr && !is_port) {
    record.rule = judgement.decision.rule->str();
    record.rule_place = judgement.decision.rule->place;
  }
  const bool has_secret = judgement.findings.has_secret();
  record.wanted = has_secret || record.reason == Reason::kApprovalDenied ? "" : judgement.wanted;
  record.is_quiet = judgement.decision.is_quiet;
  record.secret_disposition = get_secret_disposition();
  record.is_observed = judgement.decision.is_observed() && !state_.is_exempt;
  if (record.status == 0 && !is_port) record.status = reply_.status();
  record.findings = judgement.findings.all();
  if (!has_secret) record.findings.append_range(state_.secret_delivery.get_unnamed_findings().all());
  record.bytes_up = upload_.bytes_sent();
  record.bytes_down = reply_.flow().bytes_sent();
  return record;
}

}  // namespace postern
