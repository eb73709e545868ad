#include "proxy/exchange/exchange.h"

#include <array>

#include "proxy/exchange/recording.h"

namespace postern {

using net::Task;

Exchange::Exchange(Context& context, Client& client, http::Downstream& downstream, http::RequestHead head)
    : context_(context),
      client_(client),
      downstream_(downstream),
      state_(context.snapshots, client, std::move(head), &context) {}

Task<> Exchange::run() {
  std::array<Task<Verdict>, 4> parts;
  parts = {forward(), watch_client(), watch_changes(), watch_clock()};
  Verdict outcome = co_await net::first_of<Verdict>(parts);
  co_await conclude(std::move(outcome));
}

Task<> Exchange::reject(Refusal refusal) {
  return conclude(std::move(refusal));
}

// Nothing is looked up or sent until all that can be judged first has passed.
Task<Verdict> Exchange::forward() {
  // An origin may be closing a kept connection just as it is used. The last try takes a new one.
  constexpr int kMostTries = 3;
  Verdict verdict = state_.open();
  if (verdict) verdict = co_await judge();
  if (!verdict) co_return verdict;
  is_cleared_ = true;
  if (state_.own_answer) co_return co_await answer(*state_.own_answer);
  for (int tries = 1;; ++tries) {
    const Pool::Reuse reuse = tries < kMostTries ? Pool::Reuse::kIfAny : Pool::Reuse::kNever;
    verdict = co_await record_before_sending();
    if (verdict) verdict = co_await connect(reuse);
    if (verdict && state_.policy.is_stale()) verdict = co_await judge();
    if (verdict && state_.was_held) {
      --tries;  // the connection has waited for a person, and the origin may not have
      continue;
    }
    if (verdict)
      verdict = state_.policy.latest().connector->check(lease_.peer, state_.judgement.decision.named,
                                                        state_.judgement.decision.denied_ranges);
    if (verdict) verdict = check_audit(context_.services.audit);
    if (!verdict) co_return verdict;
    send_head();
    verdict = co_await relay();
    if (verdict || tries == kMostTries || !may_send_again()) co_return verdict;
    needs_http1_ = needs_http1_ || lease_.upstream->retry() == http::Retry::kOverHttp1;
    state_.is_sent = state_.is_uploaded = false;
  }
}

// Ends with a judgement that holds under the latest snapshot.
Task<Verdict> Exchange::judge() {
  Verdict verdict = co_await judge_once();
  while (verdict && state_.policy.is_stale()) verdict = co_await judge_once();
  if (verdict) co_return verdict;
  for (Step* step : steps_) co_await step->refused();
  co_return verdict;
}

Task<Verdict> Exchange::judge_once() {
  has_passed_head_ = false;
  state_.judge_head();
  for (Step* step : steps_) {
    const Verdict verdict = co_await step->head();
    if (!verdict || state_.own_answer) co_return verdict;
  }
  if (context_.services.memory.is_exhausted(started_)) co_return out_of_memory();
  has_passed_head_ = true;
  state_.body = held_.received();
  state_.is_whole =
      state_.head.upgrade == http::Upgrade::kNone && (!state_.head.body.follows || held_.is_whole());
  Verdict verdict = Ok{};
  if (state_.head.body.follows && state_.head.upgrade == http::Upgrade::kNone) verdict = co_await hold_body();
  while (verdict && !state_.policy.is_stale()) {
    Step* step = first_due();
    if (step == nullptr) break;
    verdict = co_await step->clear();
    upload_.note_progress();
  }
  co_return verdict;
}

Task<Verdict> Exchange::hold_body() {
  const std::function<Need(std::string_view)> need = [this](std::string_view held) {
    Need most = state_.protocol.wants_more(held) ? Need::kMore : Need::kNoMore;
    for (const Step* step : steps_) most = std::max(most, step->need(held));
    return most;
  };
  Verdict verdict = co_await downstream_.invite_body();
  if (verdict)
    verdict =
        co_await held_.hold(upload_, state_.head.body, state_.policy.judging().limits().held_body, need);
  state_.body = held_.received();
  state_.is_whole = held_.is_whole();
  state_.body_size = state_.head.body.length.value_or(held_.start().size());
  if (verdict && state_.is_whole) verdict = check_trailers(held_.trailers());
  co_return verdict;
}

Step* Exchange::first_due() const {
  const auto* const due = std::ranges::find_if(steps_, &Step::is_due);
  return due == steps_.end() ? nullptr : *due;
}

Task<Verdict> Exchange::answer(const std::string& text) {
  state_.record.status = 200;
  http::respond(downstream_, state_.record.status,
                {{"Content-Type", "text/plain; charset=utf-8"}, {"Cache-Control", "no-store"}}, text);
  return downstream_.response_body().flush();
}

// While a person thought it over, the audit's disk may have filled with no line written that would show it.
Task<Verdict> Exchange::record_before_sending() {
  constexpr auto kPause = std::chrono::milliseconds(2);
  const Audit& audit = context_.services.audit;
  if (!state_.was_held) co_return Ok{};
  const uint64_t line = context_.services.audit.write(
      event_line("approved").add("id", state_.record.id).add("approver", state_.record.approver));
  while (audit.is_writable() && !audit.has_written(line)) co_await net::sleep_for(kPause);
  state_.was_held = false;
  co_return check_audit(audit);
}

Task<Verdict> Exchange::connect(Pool::Reuse reuse) {
  using http::Transport;
  lease_ = Lease();
  if (client_.owner.empty() && state_.signs_connection_in) client_.owner = state_.record.id;
  Route route{*state_.origin,
              state_.judgement.decision.named,
              state_.traits.transport,
              "",
              state_.judgement.decision.denied_ranges,
              &state_.record.timing};
  // Another proxy may send the requests of many agents on one connection.
  if (!client_.owner.empty())
    route.owner.append(" ").append(client_.owner).append(" ").append(client_.agent.session);
  if (route.transport == Transport::kAnyHttp) {
    if (client_.tunnel && client_.tunnel->is_plain_http2) route.transport = Transport::kHttp2;
    const bool keeps_sign_in =
        !route.owner.empty() && route.origin.scheme == Scheme::kHttps && !state_.traits.needs_http2;
    if (needs_http1_ || keeps_sign_in) route.transport = Transport::kHttp1;
  }
  const std::shared_ptr<const Connector> connector = state_.policy.latest().connector;
  context_.pool.follow(connector);
  // The host's name leaves in the DNS query and the TLS handshake, whether or not they succeed.
  mark_passed_secrets(state_, [](std::string_view location) { return location == "host"; });
  record_passed_secret();
  Task<OrRefusal<Lease>> leasing =
      client_.connect ? client_.connect() : context_.pool.acquire(*connector, route, reuse);
  OrRefusal<Lease> lease = co_await leasing;
  if (!lease) co_return lease.error();
  lease_ = std::move(*lease);
  co_return Ok{};
}

// The steps edit a copy, so that nothing that judges or records can meet a real value.
void Exchange::send_head() {
  http::RequestHead head = state_.head;
  head.origin.reset();
  const Body::Shared body = state_.swapped ? state_.swapped : state_.body;
  if (body && body->is_unpacked())
    std::erase_if(head.fields, [](const Field& field) { return reads_as(field.name, "Content-Encoding"); });
  if (body && state_.is_whole && (head.body.length || body->is_unpacked()))
    head.body.length = body->bytes().size();
  held_.rewind(body);
  state_.protocol.narrow_offers(head.fields);
  for (Step* step : steps_) step->outgoing(head);
  state_.is_sent = true;
  lease_.upstream->send_head(head);
  mark_passed_secrets(state_, is_in_head);
  record_passed_secret();
}

// Both directions run at once: an origin may answer before it has heard everything.
Task<Verdict> Exchange::relay() {
  // So that a crash cannot erase what may have changed something. Most such requests end sooner.
  constexpr auto kLongestUnrecorded = std::chrono::milliseconds(10);
  net::Time record_at = lacks_record() ? net::Clock::now() + kLongestUnrecorded : net::kNever;
  net::Event ended;
  Task<Verdict> up = upload();
  Task<Verdict> down = download();
  up.start(&ended);
  down.start(&ended);
  while (true) {
    // If the origin has stopped listening, its response says why.
    if (up.done() && !up.result() && up.result().error().reason != Reason::kUpstreamError)
      co_return up.take();
    if (down.done() &&
        (up.done() || !down.result() || reply_.status() >= 300 || state_.traits.origin_has_last_word))
      co_return down.take();
    if (record_at != net::kNever && net::Clock::now() >= record_at) {
      record_as_open();
      record_at = net::kNever;
    }
    co_await ended.wait(record_at);
  }
}

Task<Verdict> Exchange::upload() {
  http::BodySink& sink = lease_.upstream->request_body();
  // A filter keeps its pointers to credentials for as long as the body streams.
  const Swap& swap = state_.judgement.swap;
  if (!state_.is_whole && (!swap.in_body().empty() || !swap.in_messages().empty())) state_.judgement.detach();
  if (state_.secret_delivery.get_disposition() == SecretDisposition::kPassed) {
    // The head is only queued, and is already recorded as sent.
    const Verdict flushed = co_await upload_.flush_and_yield(sink);
    if (!flushed) co_return flushed;
  }
  if (state_.traits.waits_for_upgrade) {
    const Verdict asked = co_await sink.flush();
    if (!asked) co_return asked;
    co_await reply_.upgraded();
  }
  const FilterMaker make = [this](Payload payload) {
    std::unique_ptr<BodyFilter> chain;
    for (Step* step : steps_) chain = step->filter(std::move(chain), payload);
    return chain;
  };
  // A whole body has been through the steps' filters already.
  PassFilter untouched;
  std::unique_ptr<BodyFilter> framed;
  if (!state_.is_whole)
    framed = state_.protocol.frame(http::Peer::kAgent, state_.head.fields, make, state_.memory);
  BodyFilter& filter = framed ? *framed : untouched;
  const Verdict sent = co_await upload_.pump(held_, filter, sink, *this);
  state_.is_uploaded = true;
  record_passed_secret();
  co_return sent;
}

bool Exchange::is_due(uint64_t total) {
  if (!state_.is_whole) state_.body_size = std::max(state_.body_size, total);
  return state_.policy.has_news() || first_due() != nullptr;
}

Task<Verdict> Exchange::clear() {
  while (true) {
    Verdict verdict = follow_policy();
    Step* step = first_due();
    if (!verdict || step == nullptr) co_return verdict;
    is_step_running_ = true;
    verdict = co_await step->clear();
    is_step_running_ = false;
    if (!verdict) co_return verdict;
    release_replaced_policy();
  }
}

// A refusal would discard queued bytes, so a streamed write that changes the record is flushed at once.
bool Exchange::on_write(uint64_t total_size) {
  SecretDelivery& delivery = state_.secret_delivery;
  const SecretDisposition previous = delivery.get_disposition();
  delivery.record_body_write(total_size,
                             state_.is_whole && !state_.swapped && state_.body == held_.received());
  if (delivery.get_disposition() == previous) return false;
  record_passed_secret();
  return !state_.is_whole;
}

Verdict Exchange::check_trailers(Fields& trailers) {
  if (trailers.empty()) return Ok{};
  for (Step* step : steps_) {
    if (Verdict verdict = step->trailers(trailers); !verdict) return verdict;
  }
  return Ok{};
}

Task<Verdict> Exchange::download() {
  const net::Time asked = net::Clock::now();
  OrRefusal<http::ResponseHead> head = co_await reply_.read_head(*lease_.upstream);
  if (!head) co_return head.error();
  state_.record.timing.first_byte = net::Clock::now() - asked;
  state_.origin_status = head->status;
  Response response{std::move(*head), &lease_.upstream->response_body()};
  for (Step* step : steps_) {
    if (!response.head.body.follows && response.head.status != 101) break;
    const Verdict edited = co_await step->reply(response);
    if (!edited) co_return edited;
  }
  co_return co_await reply_.relay(response);
}

bool Exchange::may_send_again() const {
  const http::Retry retry = state_.is_whole ? lease_.upstream->retry() : http::Retry::kNever;
  return retry == http::Retry::kIfIdempotent ? http::is_idempotent(state_.head.method)
                                             : retry != http::Retry::kNever;
}

}  // namespace postern
