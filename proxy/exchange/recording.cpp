#include "proxy/exchange/recording.h"
#include "policy/inspect/layer.h"
#include "proxy/exchange/step.h"

#include <spdlog/spdlog.h>

namespace postern {

Record begin_record(const Client& client, const Policy& policy) {
  return {.id = new_record_id(),
          .client = client.address,
          .agent = client.agent.name,
          .profile = client.agent.profile,
          .policy = policy.settings().hash};
}

void describe_tunnel(Record& record, const Client& client, const Policy& policy) {
  if (!client.tunnel) return;
  const Origin& origin = client.tunnel->origin;
  const Target root;
  const Fields none;
  const Request connect("CONNECT", origin, root, none);
  record.shown = show(connect, scan_head(policy.detector(), connect));

  record.scheme = scheme_name(origin.scheme);
  record.port = origin.port;
}

bool has_secret_at(const Findings& findings, LocationFilter matches) {
  return std::ranges::any_of(findings.all(), [&](const Finding& finding) {
    return finding.kind == Match::Kind::kSecret && matches(finding.where);
  });
}

void mark_passed_secrets(ExchangeState& exchange, LocationFilter is_sent) {
  if (has_secret_at(exchange.judgement.findings, is_sent)) exchange.secret_delivery.mark_passed();
}

void report(const Services& services, const Record& record, const Verdict& outcome) {
  services.audit.write(decision_line(record));
  spdlog::debug("{} {}: {} {}{} for {}", record.id, describe(record.reason).code, record.shown.method,
                record.shown.host, record.shown.path, record.agent);
  services.metrics.count(record);
  if (services.summary != nullptr) services.summary->add(record, outcome);
}

std::string fit_for_audit(const Refusal& refusal, const Policy& policy) {
  // A longer word may have been cut, and then no search would know it.
  constexpr size_t kLongestWord = 48;
  constexpr size_t kLongest = 1000;
  if (!search_at_once(policy.detector(), refusal.message).empty()) return "[redacted]";
  std::string text;
  for (const std::string_view word : split(refusal.message, ' ')) {
    if (text.size() < kLongest)
      text.append(text.empty() ? "" : " ").append(word.size() > kLongestWord ? "[…]" : word);
  }
  return text;
}

void report_connection(const Context& context, const Client& client, const Refusal& refusal) {
  const std::shared_ptr<const Policy> policy = context.policy();
  Record record = begin_record(client, *policy);
  describe_tunnel(record, client, *policy);
  record.reason = refusal.reason;
  record.message = fit_for_audit(refusal, *policy);
  // An agent that exits may leave the handshake for its last telemetry half done.
  record.is_quiet = client.tunnel && policy->is_quiet_about(client.tunnel->origin.host) &&
                    !policy->keyring().is_bound(client.tunnel->origin);
  report(context.services, record, refusal);
}

}  // namespace postern
