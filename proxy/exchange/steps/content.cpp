#include "proxy/exchange/steps/content.h"

#include "policy/decode/compression.h"

namespace postern {

using net::Task;

namespace {

Error too_large_to_parse(const Limits& limits) {
  return {"the body is larger than the " + size_text(limits.parsed_body) +
          " that Postern parses (limits.parsed_body)"};
}

bool reads_whole(const Rule* rule) {
  return rule->rights->kind.wants_more == nullptr;
}

Permits both(Permits first, Permits second) {
  if (!first || !second) return first ? first : second;
  return [first = std::move(first), second = std::move(second)](std::string_view act) {
    return first(act) && second(act);
  };
}

std::string text_of_narrowings(const Decision& decision) {
  std::string text;
  for (const NarrowRules allows : decision.narrowings()) text += rights_text(allows) + '\n';
  return text;
}

}  // namespace

std::vector<const Rule*> ContentStep::get_narrowing_rules() const {
  const Decision& decision = exchange_.judgement.decision;
  std::vector<const Rule*> rules;
  for (const NarrowRules allows : decision.narrowings()) rules.append_range(allows);
  rules.append_range(decision.narrow_asks);
  return rules;
}

Task<Verdict> ContentStep::head() {
  const Decision& decision = exchange_.judgement.decision;
  const Limits& limits = exchange_.policy.judging().limits();
  tools_ = nullptr;
  const std::vector<NarrowRules> narrowings = decision.narrowings();
  for (const NarrowRules allows : narrowings) tools_ = both(std::move(tools_), permits_of(kMcpKind, allows));
  const std::vector<const Rule*> rules = get_narrowing_rules();
  has_rules_ = !rules.empty();
  judged_.reset();
  if (!has_rules_) co_return Ok{};

  if (permits_of(kMcpKind, rules) && !exchange_.traits.hears_body_out) exchange_.refuses_by = &mcp_;
  if (exchange_.head.upgrade != http::Upgrade::kNone)
    co_return refuse({"Postern cannot hold a WebSocket to it"});
  // A rule of another kind for the same URL must not keep a large push from the rule that allows it.
  const bool is_small = exchange_.head.body.length.value_or(UINT64_MAX) <= limits.parsed_body;
  needs_whole_ = std::ranges::any_of(decision.narrow_asks, reads_whole) ||
                 std::ranges::any_of(narrowings, [&](NarrowRules allows) {
                   return std::ranges::any_of(allows, reads_whole) &&
                          (is_small || std::ranges::all_of(allows, reads_whole));
                 });
  if (needs_whole_ && exchange_.head.body.length > limits.parsed_body)
    co_return refuse(too_large_to_parse(limits));
  co_return Ok{};
}

Need ContentStep::need(std::string_view held) const {
  const auto wants_more = [&](const Rule* rule) {
    return reads_whole(rule) ? needs_whole_ : rule->rights->kind.wants_more(*exchange_.request, held);
  };
  return has_rules_ && std::ranges::any_of(get_narrowing_rules(), wants_more) ? Need::kMore : Need::kNoMore;
}

// This runs again if redaction has changed the body, which could have taken away a quote or a line's end.
Task<Verdict> ContentStep::clear() {
  // For each byte of JSON, at worst.
  constexpr size_t kParsedSize = 8;
  const Body::Shared body = exchange_.body;
  judged_ = body;
  if (!body) co_return judge("");
  if (!needs_whole_) co_return judge(body->bytes());
  const OrRefusal<Body::Shared> plain = co_await Body::unpacked(body, exchange_.head.fields);
  if (!plain) co_return plain.error();
  const std::string_view text = (*plain)->bytes();
  const Limits& limits = exchange_.policy.judging().limits();
  if (text.size() > limits.parsed_body) co_return refuse(too_large_to_parse(limits));
  MemoryCharge parsed(&exchange_.memory);
  parsed.resize(kParsedSize * text.size());
  co_await exchange_.memory.wait_for_room();
  if (exchange_.refuses_by == &mcp_) mcp_.post = McpPost::read(text);
  co_return judge(text);
}

Verdict ContentStep::judge(std::string_view body) {
  const Request& request = *exchange_.request;
  Decision& decision = exchange_.judgement.decision;
  const bool is_whole = needs_whole_ || !exchange_.head.body.follows;
  exchange_.lookups.clear();
  for (const NarrowRules allows : decision.narrowings()) {
    const Result<const ContentKind*> kind = check_rights(allows, request, body, is_whole);
    if (!kind) return beyond_rights(*allows.front(), kind.error());
    if ((*kind)->lookup != nullptr) exchange_.lookups.push_back({*kind, {allows.begin(), allows.end()}});
  }
  exchange_.acts.clear();
  for (const Rule* ask : decision.narrow_asks) {
    const std::string acts = ask->rights->named_acts(request, body);
    if (acts.empty()) continue;
    exchange_.acts.append(exchange_.acts.empty() ? "" : ", ").append(acts);
    decision.action = Action::kAsk;
    decision.rule = ask;
    decision.asks.push_back(ask);
  }
  return Ok{};
}

Refusal ContentStep::refuse(const Error& cause) const {
  return beyond_rights(*get_narrowing_rules().front(), cause);
}

void ContentStep::outgoing(http::RequestHead& head) {
  if (edits_reply()) WholeReply::ask_for(head.fields);
}

// Ids are not followed: a listing may come on any stream, since a client can resume one on another.
Task<Verdict> ContentStep::reply(Response& response) {
  if (!edits_reply()) co_return Ok{};
  const auto narrow = [this](std::string_view message) { return without_other_tools(tools_, message); };
  const std::string type = media_type(response.head.fields);
  if (type == "text/event-stream") {
    if (decode::content_codings(response.head.fields) != decode::Codings())
      co_return http::bad_response("its events are compressed unasked");
    response.head.body.length.reset();
    response.body = &events_.emplace(*response.body, narrow);
  }
  if (!type.contains("json")) co_return Ok{};
  const OrRefusal<std::string_view> text = co_await listing_.emplace(exchange_, response).read();
  if (!text) co_return text.error();
  const Result<std::optional<std::string>> narrowed = narrow(*text);
  if (!narrowed) co_return http::bad_response(narrowed.error().message);
  if (*narrowed) listing_->replace(**narrowed);
  co_return Ok{};
}

// What has been read under the old rights may be gone, so it cannot be held to the new.
Verdict ContentStep::change(const Policy& /*policy*/, const Decision& decision) {
  const Decision& before = exchange_.judgement.decision;
  const Error changed{"that has changed while the request was under way"};
  if (!decision.narrow_allows.empty() && text_of_narrowings(decision) != text_of_narrowings(before))
    return beyond_rights(*decision.narrow_allows.front(), changed);
  for (const Rule* ask : decision.narrow_asks) {
    const auto is_same = [&](const Rule* old) {
      return old->str() == ask->str() && old->rights->text == ask->rights->text;
    };
    if (std::ranges::none_of(before.narrow_asks, is_same)) return beyond_rights(*ask, changed);
  }
  return Ok{};
}

}  // namespace postern
