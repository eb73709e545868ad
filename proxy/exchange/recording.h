#pragma once

#include "proxy/exchange/context.h"
#include "proxy/exchange/destination.h"

namespace postern {

struct ExchangeState;

// The record borrows from both.
Record begin_record(const Client& client, const Policy& policy);

// For when there is no request to show: the tunnel's host, unless that holds a secret.
void describe_tunnel(Record& record, const Client& client, const Policy& policy);

// These classify a Finding's `where`.
inline bool is_in_body(std::string_view location) {
  return location.starts_with("body");
}
inline bool is_in_trailers(std::string_view location) {
  return location.starts_with("trailer");
}
inline bool is_in_head(std::string_view location) {
  return !is_in_body(location) && !is_in_trailers(location);
}

using LocationFilter = bool (*)(std::string_view location);
bool has_secret_at(const Findings& findings, LocationFilter matches);
// Call it when the parts of the request that `is_sent` selects leave unchanged.
void mark_passed_secrets(ExchangeState& exchange, LocationFilter is_sent);

// To the audit, the metrics and the summary.
void report(const Services& services, const Record& record, const Verdict& outcome);
// For a connection that is refused with no request to show.
void report_connection(const Context& context, const Client& client, const Refusal& refusal);

// A refusal's message may quote the agent, from a part of its request that has not been inspected.
std::string fit_for_audit(const Refusal& refusal, const Policy& policy);

}  // namespace postern
