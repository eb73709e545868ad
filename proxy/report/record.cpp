#include "proxy/report/record.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <fmt/compile.h>
#include <array>
#include <atomic>
#include <ctime>

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern {
namespace {

// RFC 3339, in UTC.
std::string timestamp() {
  thread_local std::time_t formatted_second = -1;
  thread_local std::array<char, 32> formatted{};
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  if (const std::time_t second = milliseconds / 1000; second != formatted_second) {
    fmt::format_to_n(formatted.data(), formatted.size() - 1, "{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(second));
    formatted_second = second;
  }
  return fmt::format(FMT_COMPILE("{}.{:03}Z"), formatted.data(), milliseconds % 1000);
}

void add_request(JsonObject& line, const Record& record) {
  line.add("id", record.id)
      .add_or_null("agent", record.agent)
      .add("client", record.client)
      .add("method", record.shown.method);
  line.add("scheme", record.scheme)
      .add("host", record.shown.host)
      .add("port", record.port)
      .add("path", record.shown.path);
}

void add_grounds(JsonObject& line, const Record& record) {
  line.add_or_null("rule", record.rule).add("policy", record.policy).add("credentials", record.credentials);
  if (!record.rule_place.empty()) line.add("place", record.rule_place);
  if (record.is_uninspected) line.add_raw("uninspected", "true");
  if (record.is_observed) line.add_raw("observed", "true");
  if (record.is_quiet) line.add_raw("quiet", "true");
  if (!record.profile.empty()) line.add("profile", record.profile);
  if (!record.approver.empty()) line.add("approver", record.approver);
  if (!record.grant.empty()) line.add("grant", record.grant);
  if (!record.wanted.empty()) line.add("wanted", record.wanted);
}

void add_model(JsonObject& line, const Record& record) {
  const models::Tokens& tokens = record.tokens;
  if (!record.model.empty()) line.add("model", record.model);
  if (tokens.any())
    line.add(
        "tokens",
        JsonObject().add("input", tokens.input).add("cached", tokens.cached).add("output", tokens.output));
  if (record.has_estimate) line.add_raw("estimated", "true");
  if (!record.unknown_tools.empty())
    line.add("unknown_tools", std::vector(record.unknown_tools.begin(), record.unknown_tools.end()));
  if (!record.removed_tools.empty())
    line.add("removed_tools", std::vector(record.removed_tools.begin(), record.removed_tools.end()));
}

std::string as_milliseconds(std::chrono::nanoseconds time) {
  const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(time).count();
  return fmt::format(FMT_COMPILE("{}.{:03}"), microseconds / 1000, microseconds % 1000);
}

void add_timing(JsonObject& line, const Timing& timing) {
  if (!timing.resolve && !timing.connect && !timing.first_byte) return;
  JsonObject steps;
  if (timing.resolve) steps.add_raw("resolve", as_milliseconds(*timing.resolve));
  if (timing.connect) steps.add_raw("connect", as_milliseconds(*timing.connect));
  if (timing.first_byte) steps.add_raw("first_byte", as_milliseconds(*timing.first_byte));
  line.add("timing", steps);
}

void add_findings(JsonObject& line, const Record& record) {
  std::vector<JsonObject> findings;
  for (const Finding& finding : record.findings) {
    JsonObject& entry = findings.emplace_back();
    entry.add("detector", finding.detector).add("where", finding.where).add("encoding", finding.encoding);
    entry.add("fingerprint", finding.fingerprint);
  }
  line.add("findings", findings);
}

void add_secret_disposition(JsonObject& line, const Record& record) {
  constexpr auto kNames = std::to_array<std::string_view>({"blocked", "redacted", "passed"});
  if (std::ranges::contains(record.findings, Match::Kind::kSecret, &Finding::kind))
    line.add("secret", kNames.at(static_cast<size_t>(record.secret_disposition)));
}

}  // namespace

std::string new_record_id() {
  static const std::string kProcess = to_hex(random_bytes(5)) + "-";
  static std::atomic<uint64_t> count = 0;
  return kProcess + std::to_string(++count);
}

JsonObject decision_line(const Record& record) {
  JsonObject line;
  add_request(line.add("time", timestamp()), record);
  add_grounds(line.add("decision", record.decision()).add("reason", describe(record.reason).code), record);
  add_findings(line.add("status", record.status), record);
  add_secret_disposition(line, record);
  if (!record.message.empty()) line.add("message", record.message);
  add_model(line, record);
  line.add("bytes_up", record.bytes_up).add("bytes_down", record.bytes_down);
  add_timing(line, record.timing);
  line.add_raw("ms", as_milliseconds(record.duration));
  return line;
}

JsonObject open_line(const Record& record) {
  JsonObject line = event_line("open");
  add_request(line, record);
  add_grounds(line, record);
  // "blocked" is not final while the exchange is open.
  const bool has_sent_secret = record.secret_disposition != SecretDisposition::kBlocked;
  if ((record.allowed || has_sent_secret) && !record.findings.empty()) add_findings(line, record);
  if (has_sent_secret) add_secret_disposition(line, record);
  return line;
}

JsonObject event_line(std::string_view event) {
  JsonObject line;
  line.add("time", timestamp()).add("event", event);
  return line;
}

}  // namespace postern
