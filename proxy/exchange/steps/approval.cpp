#include "proxy/exchange/steps/approval.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/content/rights.h"
#include "policy/inspect/layer.h"

namespace postern {

using net::Task;

namespace {

constexpr size_t kLongestSearched = 16 << 10;
constexpr std::string_view kWithheld = "it holds a secret, so not all of it is shown";

// What tells each rule that asks from any other, also under another policy.
std::vector<std::string> grounds_of(const Decision& decision) {
  std::set<std::string> grounds;
  for (const Rule* ask : decision.asks)
    grounds.insert(
        fmt::format("{} {} {}", ask->str(), fmt::join(ask->when, ","), ask->rights ? ask->rights->text : ""));
  if (grounds.empty()) grounds.insert("default: ask");
  return {grounds.begin(), grounds.end()};
}

// A secret may begin in what is shown and end after it, so more is searched.
std::string excerpt(const Policy& policy, std::string_view text) {
  constexpr size_t kLongestShown = 500;
  const auto is_shown = [](const Match& match) { return match.begin < kLongestShown; };
  if (std::ranges::any_of(search_at_once(policy.detector(), text.substr(0, kLongestSearched)), is_shown))
    return std::string(kWithheld);
  return printable(text.substr(0, kLongestShown)) + (text.size() > kLongestShown ? "..." : "");
}

}  // namespace

Task<Verdict> ApprovalStep::head() {
  is_granted_ = exchange_.head.body.follows && is_due() &&
                exchange_.services->approvals.grant_for(make_question(""), *exchange_.request);
  co_return Ok{};
}

// All of it, to compare it with others. Of one that would take much memory, only the start, to show it.
Need ApprovalStep::need(std::string_view held) const {
  const size_t most =
      std::min(exchange_.policy.judging().limits().held_body, exchange_.services->memory.limit() / 16);
  const bool fits = exchange_.head.body.length.value_or(held.size()) <= most;
  return is_due() && !is_granted_ && (fits || held.size() < kLongestSearched) ? Need::kMoreIfAtHand
                                                                              : Need::kNoMore;
}

bool ApprovalStep::lacks_approval(const Decision& decision) const {
  return decision.action == Action::kAsk && !std::ranges::includes(approved_, grounds_of(decision));
}

Task<Verdict> ApprovalStep::clear() {
  const Services& services = *exchange_.services;
  Body::Shared shown = exchange_.body;
  if (shown && exchange_.is_whole) {
    const OrRefusal<Body::Shared> plain = co_await Body::unpacked(shown, exchange_.head.fields);
    if (plain) shown = *plain;
  }
  state::Question question = make_question(shown ? shown->bytes() : "");
  // A snapshot that changes nothing for this request leaves the person the question that they are reading.
  if (!held_ || held_->question().key() != question.key()) {
    withdraw();
    held_.emplace(services.approvals, std::move(question), *exchange_.request,
                  exchange_.policy.judging().settings().approvals.timeout);
    exchange_.is_held = true;
    services.metrics.add_held(1);
  }
  const std::function<bool()> is_moot = [this] { return exchange_.policy.is_stale(); };
  const OrRefusal<std::optional<state::Answer>> answer = co_await held_->await(is_moot);
  if (!answer) co_return answer.error();
  if (!*answer) co_return Ok{};

  exchange_.was_held = !held_->question().id.empty();
  exchange_.record.approver = (*answer)->approver;
  exchange_.record.grant = (*answer)->grant != held_->question().id ? (*answer)->grant : "";
  approved_ = grounds_of(exchange_.judgement.decision);
  withdraw();
  if ((*answer)->allows) co_return Ok{};
  co_return Refusal{Reason::kApprovalDenied, "A person has seen this request, and said no.",
                    "Do not try another way. If you need it, tell the user why."};
}

Verdict ApprovalStep::change(const Policy& /*policy*/, const Decision& decision) {
  if (!lacks_approval(decision)) return Ok{};
  return Refusal{Reason::kDeniedByRule,
                 "The request has come to need a person's approval while it was under way.",
                 "Send it again."};
}

// The person sees, and the answer covers, every reading.
state::Question ApprovalStep::make_question(std::string_view plain_body) const {
  const Request& request = *exchange_.request;
  const Policy& policy = exchange_.policy.judging();
  const Agent& agent = exchange_.client.agent;
  const Shown& shown = exchange_.judgement.shown;
  const Origin& origin = request.origin();
  const std::vector<std::string>& methods = request.methods();
  const std::vector<std::string>& paths = request.paths().all();
  const std::string place = fmt::format("{}://{}", scheme_name(origin.scheme), origin.authority());

  std::vector<std::string> details;
  if (!exchange_.acts.empty()) details.push_back(exchange_.acts);
  if (!exchange_.is_whole && exchange_.body) details.emplace_back("more of its body follows, unseen");
  if (request.is_tunnel()) details.emplace_back("uninspected");
  if (methods.size() > 1)
    details.push_back(fmt::format("or as {}", fmt::join(methods.begin() + 1, methods.end(), ", ")));
  if (paths.size() > 1)
    details.push_back(fmt::format("or at {}", fmt::join(paths.begin() + 1, paths.end(), ", ")));
  const std::string detail = shown.is_redacted ? std::string(kWithheld)
                                               : excerpt(policy, fmt::format("{}", fmt::join(details, "; ")));

  const JsonObject subject = JsonObject()
                                 .add("methods", methods)
                                 .add("place", place)
                                 .add("paths", paths)
                                 .add("acts", exchange_.acts);
  std::set<std::string> grounds;
  for (const Rule* ask : exchange_.judgement.decision.asks)
    grounds.insert(to_hex(sha256(fmt::format("{} {}", ask->str(), fmt::join(ask->when, ","))).substr(0, 8)));
  const Rule* rule = exchange_.judgement.decision.rule;
  const Keys::List keys = policy.keys().all("question");
  const auto hash = [](const std::string& key, std::initializer_list<std::string_view> parts) {
    return to_hex(Hmac(key).of(parts).substr(0, 16));
  };
  std::vector<std::string> other_subjects;
  for (const std::string& key : std::span(keys).subspan(1))
    other_subjects.push_back(hash(key, {subject.str()}));
  // What is not all here cannot be compared, and is a question of its own.
  const std::string body = exchange_.is_whole ? sha256(plain_body) : exchange_.record.id;
  const JsonObject content = JsonObject()
                                 .add("query", request.target().query())
                                 .add("rules", grounds_of(exchange_.judgement.decision));
  return {.agent = agent.name,
          .method = shown.method,
          .url = (shown.host == origin.host.str() ? place : shown.host) + shown.path,
          .detail = detail,
          .reason = rule != nullptr ? rule->reason : "",
          .subject = hash(keys.front(), {subject.str()}),
          .scope = agent.scope,
          .session = agent.session,
          .since = wall_now(),
          .until = wall_now() + policy.settings().approvals.timeout,
          .grounds = fmt::format("{}", fmt::join(grounds, ",")),
          .content = hash(keys.front(), {content.str(), body}),
          .query = excerpt(policy, request.target().query()),
          .body = excerpt(policy, plain_body),
          .ends = agent.proof == Agent::Proof::kToken ? format_time(agent.expires + std::chrono::seconds(1))
                                                      : std::string(state::kWithLease),
          .other_subjects = std::move(other_subjects)};
}

void ApprovalStep::withdraw() {
  held_.reset();
  if (std::exchange(exchange_.is_held, false)) exchange_.services->metrics.add_held(-1);
}

}  // namespace postern
