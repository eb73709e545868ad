#include "proxy/exchange/steps/inspect.h"
#include "policy/content/git.h"
#include "policy/credentials/sigv4.h"
#include "policy/inspect/resuming_inspector.h"
#include "policy/model_rules.h"

#include <array>

namespace postern {

using net::Task;

namespace {

// S3 goes by this header, whatever Content-Encoding says.
bool has_aws_chunks(const Fields& fields) {
  return std::ranges::any_of(field_list(fields, "X-Amz-Content-Sha256"), [](std::string_view payload) {
    return payload.starts_with("STREAMING-") && payload.contains("PAYLOAD");
  });
}

// The body must be text, and nothing in the head may vouch for its bytes.
bool may_redact(const Policy& policy, const ExchangeState& exchange) {
  const Fields& fields = exchange.head.fields;
  constexpr auto kVouching =
      std::to_array<std::string_view>({"Content-MD5", "Digest", "Content-Digest", "Repr-Digest"});
  const auto vouches = [&](const Field& field) {
    // ModelStep computes the hash again.
    if (is_payload_hash(field))
      return !ModelRules(policy, exchange.client.agent, exchange.marks).call_of(*exchange.request);
    const std::string name = lowered(field.name);
    return is_any_of_ignoring_case(name, kVouching) || name.starts_with("x-amz-checksum") ||
           (name == "x-amz-content-sha256" && field.value != "UNSIGNED-PAYLOAD");
  };
  const Field* field = find_field(fields, "Content-Type");
  const std::string type = field != nullptr ? lowered(field->value) : "text/";
  return std::ranges::none_of(fields, vouches) && (type.contains("json") || type.starts_with("text/") ||
                                                   type.starts_with("application/x-www-form-urlencoded"));
}

}  // namespace

Task<Verdict> InspectStep::head() {
  inspected_by_.reset();
  exchange_.secret_delivery.reset_body();
  if (exchange_.head.upgrade == http::Upgrade::kUnknown) {
    co_return Refusal{Reason::kUninspectable,
                      "The request would switch to a protocol that Postern cannot inspect.",
                      "Only WebSocket can. For another, ask the user for a rule with `passthrough: true`."};
  }
  terms_ = {.is_file = exchange_.traits.has_files,
            .issuer = exchange_.judgement.swap.capturer() != nullptr ? &exchange_.origin->host : nullptr,
            .reads_to_end = exchange_.traits.hears_body_out,
            .delivery = &exchange_.secret_delivery};
  co_return take_terms(exchange_.policy.judging(), exchange_.judgement.decision);
}

Verdict InspectStep::take_terms(const Policy& policy, const Decision& decision) {
  const http::RequestHead& head = exchange_.head;
  Judgement& judgement = exchange_.judgement;
  judgement.on_secret = decision.on_secret.value_or(policy.settings().inspect.on_secret);
  const bool redacts = judgement.on_secret == OnSecret::kRedact;
  terms_.on_secret = redacts && !may_redact(policy, exchange_) ? OnSecret::kBlock : judgement.on_secret;
  terms_.passes_opaque = policy.settings().inspect.passes_opaque;
  if (head.upgrade != http::Upgrade::kNone || !head.body.follows) return Ok{};

  const std::optional<decode::Codings> codings = decode::content_codings(head.fields);
  if (codings && (codings->empty() || !exchange_.traits.has_messages)) {
    terms_.declared = *codings;
    if (has_aws_chunks(head.fields))
      terms_.declared.insert(terms_.declared.begin(), decode::Coding::kAwsChunked);
    return Ok{};
  }
  const Match unknown = opaque("Postern cannot undo its Content-Encoding");
  if (!terms_.passes_opaque) return judgement.findings.refuse(unknown, "body");
  judgement.findings.note(unknown, "body");
  if (redacts) terms_.on_secret = OnSecret::kBlock;
  return Ok{};
}

Need InspectStep::need(std::string_view /*held*/) const {
  const std::optional<uint64_t> length = exchange_.head.body.length;
  const Limits& limits = exchange_.policy.judging().limits();
  const bool may_unpack = terms_.on_secret == OnSecret::kRedact && !terms_.declared.empty();
  const bool is_small = length.value_or(UINT64_MAX) <= limits.whole_body;
  return is_small || (may_unpack && length.value_or(0) <= limits.held_body) ? Need::kMore : Need::kNoMore;
}

Verdict InspectStep::trailers(const Fields& trailers) {
  return exchange_.policy.latest().policy->judge_trailers(trailers, exchange_.judgement);
}

// A large body takes a while to send, and what is left of it is held to any new snapshot.
bool InspectStep::is_due() const {
  return exchange_.is_whole && exchange_.body && inspected_by_ != exchange_.policy.latest().version;
}

Task<Verdict> InspectStep::clear() {
  Findings& findings = exchange_.judgement.findings;
  Body::Shared body = exchange_.body;
  inspected_by_ = exchange_.policy.latest().version;
  const bool redacts = terms_.on_secret == OnSecret::kRedact;
  if (redacts && (exchange_.is_sent || !terms_.declared.empty())) {
    // A clean body keeps its bytes. One with a secret is sent unpacked, which every server takes.
    Findings first_look = findings;
    const OrRefusal<Body::Shared> clean = co_await inspect(body, OnSecret::kBlock, first_look);
    if (clean || clean.error().reason != Reason::kSecretDetected || exchange_.is_sent) {
      findings = std::move(first_look);
      co_return clean ? Verdict(Ok{}) : clean.error();
    }
    const OrRefusal<Body::Shared> plain = co_await Body::unpacked(body, exchange_.head.fields);
    if (!plain) co_return plain.error();
    body = *plain;
  }
  const OrRefusal<Body::Shared> passed = co_await inspect(body, terms_.on_secret, findings);
  if (!passed) co_return passed.error();
  exchange_.body = *passed;
  co_return Ok{};
}

Task<OrRefusal<Body::Shared>> InspectStep::inspect(Body::Shared body, OnSecret on_secret,
                                                   Findings& findings) {
  BodyInspector::Terms terms = terms_;
  terms.on_secret = on_secret;
  terms.sent_size = exchange_.secret_delivery.get_written_size();
  if (body->is_unpacked()) terms.declared.clear();
  budget_.reset();
  const FilterMaker make = [&](Payload payload) { return make_inspector(terms, payload, findings); };
  const std::unique_ptr<BodyFilter> framed =
      exchange_.protocol.frame(http::Peer::kAgent, exchange_.head.fields, make, exchange_.memory);
  co_return co_await Body::filtered(std::move(body), *framed);
}

std::unique_ptr<BodyFilter> InspectStep::filter(std::unique_ptr<BodyFilter> before, Payload payload) {
  invariant(!before, "inspection sees the body as it came");
  if (!exchange_.traits.is_inspected) return nullptr;
  BodyInspector::Terms terms = terms_;
  terms.latest = &terms_;
  return make_inspector(std::move(terms), payload, exchange_.judgement.findings);
}

std::unique_ptr<BodyFilter> InspectStep::make_inspector(BodyInspector::Terms terms, Payload payload,
                                                        Findings& findings) {
  if (!budget_) {
    budget_ = std::make_shared<Budget>(exchange_.policy.judging().limits(), Budget::kFreeExpansion,
                                       &exchange_.memory);
    budget_->expect(exchange_.head.body.length.value_or(0));
  }
  if (exchange_.traits.has_messages)
    terms.declared.assign(payload == Payload::kPacked ? 1 : 0, decode::Coding::kGzip);
  if (exchange_.clean_starts != nullptr && !exchange_.traits.has_messages && terms.declared.empty() &&
      !terms.reads_to_end && exchange_.head.body.length.value_or(0) >= ResumingInspector::kShortest) {
    const auto version = [&policy = exchange_.policy] { return policy.latest().version; };
    // Whether a body is a file decides how its start is read.
    ResumingInspector::Memory memory{*exchange_.clean_starts,
                                     (terms.is_file ? "+" : "-") + exchange_.client.agent.account, version,
                                     &exchange_.memory};
    return std::make_unique<ResumingInspector>(exchange_.policy.secrets(), std::move(terms), budget_,
                                               findings, std::move(memory));
  }
  return std::make_unique<BodyInspector>(exchange_.policy.secrets(), std::move(terms), budget_, findings);
}

void InspectStep::outgoing(http::RequestHead& head) {
  if (asks_how_to_push(*exchange_.request)) WholeReply::ask_for(head.fields);
}

// A thin pack has deltas against what only the server has, so a token could be half in each.
Task<Verdict> InspectStep::reply(Response& response) {
  if (!exchange_.traits.is_inspected || !asks_how_to_push(*exchange_.request) ||
      media_type(response.head.fields) != kPushAdvertisementType)
    co_return Ok{};
  const OrRefusal<std::string_view> text = co_await advertisement_.emplace(exchange_, response).read();
  if (!text) co_return text.error();
  if (const std::optional<std::string> edited = with_no_thin(*text)) advertisement_->replace(*edited);
  co_return Ok{};
}

Verdict InspectStep::change(const Policy& policy, const Decision& decision) {
  if (exchange_.is_uploaded) return Ok{};
  if (Verdict readable = take_terms(policy, decision); !readable) return readable;
  // The rest of what could not be read may be still to come.
  for (const Finding& finding : exchange_.judgement.findings.all()) {
    if (finding.kind == Match::Kind::kOpaque && !terms_.passes_opaque)
      return uninspectable("body", finding.obstacle);
  }
  return Ok{};
}

}  // namespace postern
