#include "proxy/exchange/steps/lookup.h"

#include "policy/content/rights.h"
#include "proxy/exchange/recording.h"
#include "proxy/exchange/steps/identify.h"
#include "proxy/upstream/call.h"

namespace postern {

net::Task<Verdict> LookupStep::clear() {
  const ContentKind& kind = *exchange_.lookups.back().kind;
  const std::vector<const Rule*> rules = std::move(exchange_.lookups.back().rules);
  exchange_.lookups.pop_back();
  const Request& request = *exchange_.request;
  const OrRefusal<Body::Shared> plain = co_await Body::unpacked(exchange_.body, exchange_.head.fields);
  if (!plain) co_return plain.error();
  // A new snapshot has all steps run again, and may no longer let the login go there.
  if (exchange_.policy.is_stale()) co_return Ok{};
  if (Verdict recorded = check_audit(exchange_.services->audit); !recorded) co_return recorded;
  const std::string_view body = (*plain)->bytes();

  Call question{"POST", {request.origin(), request.target()}, request.fields(), kind.lookup(request, body)};
  exchange_.judgement.swap.apply(question.fields);
  std::erase_if(question.fields, [](const Field& field) { return !iequals(field.name, "Authorization"); });
  question.fields.push_back({"Content-Type", "application/json"});
  mark_passed_secrets(exchange_, [](std::string_view location) {
    return is_any_of_ignoring_case(location, std::array{"host", "path", "query", "header Authorization"});
  });
  const std::shared_ptr<const Connector> connector = exchange_.policy.latest().connector;
  net::Task<Result<Answer>> asking = call(*connector, std::move(question));
  const std::optional<Result<Answer>> answer =
      co_await net::within(connector->limits().head_timeout, std::move(asking));
  if (!answer || !*answer || !(*answer)->is_ok()) {
    const std::string cause = !answer   ? "It took too long."
                              : *answer ? "It answered " + std::to_string((*answer)->status) + "."
                                        : answer->error().message;
    co_return Refusal{Reason::kUpstreamError,
                      "The origin was asked what the request would change, and did not say. " + cause,
                      "Check the login, and try again."};
  }
  const Status allowed = kind.check_found(permits_of(kind, rules), request, body, (*answer)->body);
  const auto is_of_kind = [&](const Rule* rule) { return &rule->rights->kind == &kind; };
  if (!allowed) co_return beyond_rights(**std::ranges::find_if(rules, is_of_kind), allowed.error());
  co_return Ok{};
}

}  // namespace postern
