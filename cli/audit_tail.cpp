#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <thread>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "cli/audit_names.h"
#include "cli/commands.h"
#include "policy/rules/refusal.h"
#include "proxy/report/audit_input.h"
#include "proxy/report/chain.h"

namespace postern::cli {
namespace {

constexpr auto kPollInterval = std::chrono::milliseconds(200);

struct TailOptions : Locations {
  std::vector<std::string> files;
  std::string audit;
  std::string agent;
  std::string profile;
  std::string host;
  std::string decision;
  std::string reason;
  size_t lines = 20;
  bool stops_at_end = false;
  bool json = false;
};

AuditInput::Filter make_filter(const TailOptions& options) {
  std::vector<std::pair<std::string_view, std::string>> expected_fields;
  for (const auto& [key, value] :
       {std::pair{"profile", options.profile}, {"decision", options.decision}, {"reason", options.reason}}) {
    if (!value.empty()) expected_fields.emplace_back(key, json_escaped(value));
  }
  const std::string host_suffix = "." + lowered(options.host.substr(options.host.starts_with("*.") ? 2 : 0));
  return [expected_fields, host_suffix, agent = json_escaped(options.agent)](std::string_view record) {
    const auto matches = [&](const auto& field) { return field_of(record, field.first) == field.second; };
    if (!is_decision_record(record) || !std::ranges::all_of(expected_fields, matches)) return false;
    if (!agent.empty() && field_of(record, "agent") != agent &&
        format_agent_label(std::string(field_of(record, "profile")),
                           std::string(field_of(record, "agent"))) != agent)
      return false;
    if (host_suffix.size() == 1) return true;
    const std::string_view host = field_of(record, "host");
    return host == std::string_view(host_suffix).substr(1) || host.ends_with(host_suffix);
  };
}

std::string readable(const JsonValue& line) {
  constexpr size_t kClockAt = 11;
  const auto text = [&](std::string_view key) { return line[key].is_null() ? "" : line[key].text(); };
  const bool is_usual_port =
      text("port") == "443" || text("port") == "0" || (text("port") == "80" && text("scheme") == "http");
  std::vector<std::string> notes;
  if (text("reason") != "allowed") notes.push_back(text("reason"));
  if (text("status") != "0" && text("decision") == "allow") notes.push_back(text("status"));
  for (const char* flag : {"observed", "uninspected"}) {
    if (text(flag) == "true") notes.emplace_back(flag);
  }
  if (text("secret") == "passed" || text("secret") == "redacted") notes.push_back("secret " + text("secret"));
  if (!text("approver").empty()) notes.push_back("answered by " + text("approver"));
  for (const JsonValue& credential : line["credentials"].children())
    notes.push_back("with " + credential.text());
  for (const JsonValue& finding : line["findings"].children())
    notes.push_back(finding["detector"].text() + " in " + finding["where"].text());
  const std::string agent = format_agent_label(text("profile"), text("agent"));
  return printable(fmt::format(
      "{:8}  {:5}  {}{} {}{}{}{}  ({})", text("time").substr(std::min(kClockAt, text("time").size()), 8),
      text("decision"), agent == "default" ? "" : agent + "  ", text("method"),
      text("scheme") == "http" ? "http://" : "", text("host"), is_usual_port ? "" : ":" + text("port"),
      text("path"), fmt::join(notes, ", ")));
}

void print_record(std::string_view record, const TailOptions& options) {
  const JsonValue line = parse_audit_record(record);
  fmt::print("{}\n", options.json ? std::string(record) : readable(line));
}

void print_latest_records(AuditInput& input, const AuditInput::Filter& filter, const TailOptions& options) {
  std::multimap<std::string, std::string> records_by_time;
  input.read_records(filter, [&](std::string_view record) {
    records_by_time.emplace_hint(records_by_time.end(), field_of(record, "time"), record);
    if (records_by_time.size() > options.lines) records_by_time.erase(records_by_time.begin());
  });
  for (const auto& [time, record] : records_by_time) print_record(record, options);
}

std::vector<std::string> get_audit_names(const TailOptions& options) {
  if (!options.files.empty()) return options.files;
  if (!options.audit.empty()) return {options.audit};
  // The first run creates the directory.
  const std::string directory = get_default_audit_directory(options);
  while (!std::filesystem::exists(directory)) {
    if (options.stops_at_end) return {};
    std::this_thread::sleep_for(kPollInterval);
  }
  return {directory};
}

// A later release may have written it, so it is no error.
void warn_of_unknown(const std::string& code) {
  std::vector<std::string_view> codes;
  codes.reserve(kReasonCount);
  for (size_t reason = 0; reason < kReasonCount; ++reason)
    codes.push_back(describe(static_cast<Reason>(reason)).code);
  if (code.empty() || std::ranges::contains(codes, code)) return;
  const auto likely = nearest(code, codes);
  fmt::print(stderr, "postern: warning: there is no code {}{}\n", printable(code),
             likely ? fmt::format("; did you mean {}?", *likely) : "");
}

int audit_tail(const TailOptions& options) {
  warn_of_unknown(options.reason);
  AuditInput input(
      get_audit_names(options),
      {.follows = !options.stops_at_end, .may_be_empty = options.files.empty() && options.audit.empty()});
  const AuditInput::Filter filter = make_filter(options);
  print_latest_records(input, filter, options);
  int exit_code = 0;
  while (true) {
    require(std::fflush(stdout) == 0, "cannot write to standard output");
    for (const std::string& error : input.take_errors()) {
      fmt::print(stderr, "postern: {}\n", error);
      exit_code = 2;
    }
    if (!input.can_grow()) return exit_code;
    std::this_thread::sleep_for(kPollInterval);
    input.read_records(filter, [&](std::string_view record) { print_record(record, options); });
  }
}

}  // namespace

void add_audit_tail(const Flags& parent) {
  const auto [flags, options] = parent.add("tail", "Follow decisions as they are made", audit_tail);
  flags.list("FILE", options.files, "", kAuditPathsHelp);
  flags.text("--audit", options.audit, "FILE", "The same").excludes("FILE");
  flags.text("--agent", options.agent, "AGENT", "Only this agent's, given as NAME or PROFILE/NAME");
  flags.text("--profile", options.profile, "P", "Only those of agents in this profile");
  flags.text("--host", options.host, "HOST", "Only those at this host, or below it");
  flags.text("--decision", options.decision, "allow|deny", "Only these").one_of({"allow", "deny"});
  flags.text("--reason", options.reason, "CODE", "Only those with this code, such as no_rule");
  flags.number("-n,--lines", options.lines, "N", "Start with this many earlier ones (default: 20)", 0,
               SIZE_MAX);
  flags.toggle("--no-follow", options.stops_at_end, "Stop after those");
  flags.toggle("--json", options.json, "Print the lines as they are");
}

}  // namespace postern::cli
