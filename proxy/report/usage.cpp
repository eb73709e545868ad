#include "proxy/report/usage.h"

#include <fmt/core.h>

#include "base/json_value.h"
#include "proxy/report/audit_totals.h"
#include "proxy/report/chain.h"

namespace postern {
namespace {

std::string unescape_field(std::string_view record, std::string_view key) {
  const std::string_view escaped = field_of(record, key);
  if (!escaped.contains('\\')) return std::string(escaped);
  const Result<JsonValue> value = JsonValue::parse(fmt::format("\"{}\"", escaped));
  if (!value) throw SetupError(fmt::format("the `{}` of an audit record is not a valid JSON string", key));
  return value->text();
}

}  // namespace

std::map<UsageKey, Usage> sum_usage(AuditInput& input, std::string_view field) {
  std::map<UsageKey, Usage> rows;
  models::Tokens tokens;
  const auto has_tokens = [&](std::string_view record) {
    const std::optional<models::Tokens> parsed = parse_record_tokens(record);
    if (parsed) tokens = *parsed;
    return parsed && is_decision_record(record);
  };
  input.read_records(has_tokens, [&](std::string_view record) {
    Usage& row =
        rows[{unescape_field(record, field), field == "agent" ? unescape_field(record, "profile") : ""}];
    ++row.requests;
    row.tokens += tokens;
  });
  return rows;
}

}  // namespace postern
