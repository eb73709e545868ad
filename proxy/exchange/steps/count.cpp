#include "proxy/exchange/steps/count.h"

#include <algorithm>
#include <iterator>

namespace postern {

using net::Task;

namespace {

uint64_t size_of(const Fields& fields) {
  uint64_t size = 0;
  for (const Field& field : fields) size += field.name.size() + field.value.size();
  return size;
}

}  // namespace

Task<Verdict> CountStep::head() {
  const http::RequestHead& head = exchange_.head;
  const Decision& decision = exchange_.judgement.decision;
  if (!decision.counted.empty())
    head_size_ = head.method.size() + head.target.str().size() + size_of(head.fields);
  has_marks_to_give_ = !decision.counted.empty();
  set_meters(decision);
  co_return Ok{};
}

// A limit that comes once the request has been sent counts only what is still to go.
void CountStep::set_meters(const Decision& decision) {
  std::map<std::string, QuotaMeter> before = std::exchange(meters_, {});
  const auto add = [&](const Rule& rule, const std::optional<Rate>& rate, bool counts_bytes) {
    if (!rate) return;
    QuotaMeter meter{*rate, rule.str(), counts_bytes};
    if (exchange_.is_sent) meter.counted = amount_for(meter);
    if (before.contains(rate->counter)) meter.counted = before[rate->counter].counted;
    meters_.emplace(rate->counter, std::move(meter));
  };
  for (const Rule* rule : decision.counted) {
    add(*rule, rule->requests, false);
    add(*rule, rule->upload, true);
  }
}

uint64_t CountStep::amount_for(const QuotaMeter& meter) const {
  return meter.counts_bytes ? head_size_ + std::min<uint64_t>(exchange_.body_size, INT64_MAX) + trailers_size_
                            : 1;
}

Verdict CountStep::trailers(const Fields& trailers) {
  trailers_size_ = size_of(trailers);
  return Ok{};
}

bool CountStep::is_due() const {
  return has_marks_to_give_ || exchange_.judgement.findings.has_fragments() ||
         std::ranges::any_of(
             meters_, [&](const auto& entry) { return entry.second.counted < amount_for(entry.second); });
}

Task<Verdict> CountStep::clear() {
  std::vector<state::Charge> charges;
  for (auto& [counter, meter] : meters_) {
    const uint64_t amount = amount_for(meter);
    if (amount > meter.counted)
      charges.push_back({meter.rate, amount - std::exchange(meter.counted, amount), meter.rule});
  }
  Verdict verdict = Ok{};
  if (!charges.empty()) {
    const auto job = [account = exchange_.client.agent.account, charges](state::Store& store) {
      return state::spend(store, account, charges, wall_now());
    };
    verdict = co_await exchange_.services->state.ask(job);
  }
  if (verdict) verdict = co_await count_fragments();
  if (verdict && std::exchange(has_marks_to_give_, false)) verdict = co_await mark();
  co_return verdict;
}

Task<Verdict> CountStep::count_fragments() {
  const std::vector<Fragments> found = exchange_.judgement.findings.take_fragments();
  for (const Fragments& fragments : found) {
    const auto job = [account = exchange_.client.agent.account, fragments](state::Store& store) {
      return state::reveal(store, account, fragments);
    };
    const Result<bool> fits = co_await exchange_.services->state.ask(job);
    if (!fits) co_return state::unavailable(fits.error());
    const Match match{.detector = fragments.detector,
                      .kind = *fits ? Match::Kind::kGuess : Match::Kind::kSecret,
                      .fingerprint = fragments.fingerprint,
                      .encoding = "pieces"};
    if (*fits || exchange_.judgement.on_secret == OnSecret::kWarn) {
      exchange_.judgement.findings.note(match, fragments.where);
      if (!*fits) exchange_.secret_delivery.stage(SecretDisposition::kPassed, 0);
      continue;
    }
    Refusal refusal = exchange_.judgement.findings.refuse(match, fragments.where);
    refusal.message +=
        " With those that this agent has sent before, they would be more than 16 characters of it.";
    co_return std::move(refusal);
  }
  co_return Ok{};
}

Task<Verdict> CountStep::mark() {
  const Decision& decision = exchange_.judgement.decision;
  Marks labels;
  for (const Rule* rule : decision.counted) {
    if (decision.allowed() || rule->action == Action::kDeny) labels.append_range(rule->marks);
  }
  if (labels.empty()) co_return Ok{};
  std::ranges::copy_if(labels, std::back_inserter(exchange_.own_marks), [&](const std::string& label) {
    return !std::ranges::contains(exchange_.marks, label);
  });
  const Status marked =
      co_await exchange_.services->marks.mark(exchange_.client.agent.bearer, std::move(labels));
  if (!marked) co_return state::unavailable(marked.error());
  co_return Ok{};
}

Verdict CountStep::change(const Policy& /*policy*/, const Decision& decision) {
  set_meters(decision);
  return Ok{};
}

Task<> CountStep::refused() {
  if (exchange_.judgement.decision.allowed()) co_return;
  // The request is refused either way, and MarkCache retries a mark that it could not write.
  [[maybe_unused]] const Verdict marked = co_await mark();
}

}  // namespace postern
