#include "proxy/report/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/report/audited.h"

namespace postern {
namespace {

std::string place_in_summary(const Record& record) {
  const bool is_usual_port = record.port == (record.scheme == "http" ? 80 : 443) || record.port == 0;
  return fmt::format(
      "{} {}{}{}", record.shown.method,
      record.scheme == "https" || record.scheme.empty() ? "" : fmt::format("{}://", record.scheme),
      record.shown.host, is_usual_port ? "" : fmt::format(":{}", record.port));
}

}  // namespace

void Summary::add(const Record& record, const Verdict& outcome) {
  const std::lock_guard lock(mutex_);
  tokens_ += record.tokens;
  if (outcome && removed_tools_.size() < kMostLines) removed_tools_.insert_range(record.removed_tools);
  if (record.shown.method != "CONNECT" && hosts_asked_.size() < kMostRemembered)
    hosts_asked_.insert(record.shown.host);
  for (const Finding& finding : record.findings) {
    if (record.secret_disposition == SecretDisposition::kRedacted && finding.kind == Match::Kind::kSecret &&
        redacted_.size() < kMostRemembered)
      redacted_.emplace(finding.fingerprint, fmt::format("{} to {}", finding.detector, record.shown.host));
  }
  if (outcome || record.is_quiet) return;
  if (describe(outcome.error().reason).fault != Fault::kNone || !outcome.error().message.empty())
    add_refusal(record, outcome.error());
}

void Summary::add_refusal(const Record& record, const Refusal& refusal) {
  constexpr size_t kLongestPath = 60;
  const std::string place = place_in_summary(record);
  auto line = std::ranges::find_if(
      lines_, [&](const Line& other) { return other.reason == refusal.reason && other.place == place; });
  if (line == lines_.end() && lines_.size() < kMostLines) {
    const std::string& path = record.shown.path;
    const bool is_handshake = record.shown.method == "CONNECT" && refusal.reason == Reason::kBadRequest;
    line = lines_.insert(line, {refusal.reason, place,
                                path.size() > kLongestPath ? path.substr(0, kLongestPath) + "..." : path,
                                fmt::format("{}\n      {}", refusal.message, refusal.hint),
                                is_handshake && record.scheme == "https" ? record.shown.host : ""});
  }
  if (line == lines_.end()) {
    ++unlisted_;
    return;
  }
  ++line->count;
  const std::optional<Url> url =
      recorded_url(record.scheme, record.shown.host, record.port, record.shown.path);
  Suggestions& suggestions = suggestions_[place];
  if (url && refusal.reason == Reason::kApprovalDenied) suggestions.exclude(record.shown.method, *url);
  if (url && !record.wanted.empty() && suggestions.size() < kMostRemembered)
    suggestions.add(record.shown.method, *url);
}

std::string Summary::advice_for(const Line& line) const {
  constexpr size_t kMostFlags = 4;
  if (line.reason != Reason::kNoRule) return line.advice;
  std::string flags;
  size_t count = 0;
  for (const Suggestion& suggestion : suggestions_.at(line.place).all()) {
    if (suggestion.is_offered() && ++count <= kMostFlags)
      flags += fmt::format(" --allow '{}'", suggestion.pattern);
  }
  if (count > kMostFlags)
    flags += fmt::format("\n      and {} more, which `postern learn` writes out", count - kMostFlags);
  return count > 0 ? "to allow:" + flags : line.advice;
}

std::string Summary::refusals() const {
  std::string text;
  size_t total = unlisted_;
  for (const Line& line : lines_) {
    // A client that has made a request there trusts the root, and has only dropped a spare connection.
    if (!line.host_of_handshake.empty() && hosts_asked_.contains(line.host_of_handshake)) continue;
    text += fmt::format("  {}: {}{}{}\n      {}\n", describe(line.reason).code, trim(line.place), line.path,
                        line.count > 1 ? fmt::format(" and {} more", line.count - 1) : "", advice_for(line));
    total += line.count;
  }
  if (unlisted_ > 0) text += fmt::format("  and {} more, which the audit lists\n", unlisted_);
  if (total == 0) return "";
  return fmt::format("postern: {} request{} did not go through\n{}", total, total == 1 ? "" : "s", text);
}

std::string Summary::redactions() const {
  constexpr size_t kMostNamed = 5;
  if (redacted_.empty()) return "";
  std::string text =
      fmt::format("postern: {} secret{} redacted; one that is harmless can go in `inspect.ignore`\n",
                  redacted_.size(), redacted_.size() == 1 ? " was" : "s were");
  size_t named = 0;
  for (const auto& [fingerprint, what] : redacted_) {
    if (++named <= kMostNamed) text += fmt::format("  {} ({})\n", what, fingerprint);
  }
  return named > kMostNamed
             ? fmt::format("{}  and {} more, which the audit lists\n", text, named - kMostNamed)
             : text;
}

std::string Summary::format_removed_tools() const {
  if (removed_tools_.empty()) return "";
  return fmt::format(
      "postern: removed tools of unknown type from model requests: {}; list a type in `models.allow_tools` "
      "to keep it\n",
      fmt::join(removed_tools_, ", "));
}

std::string Summary::usage() const {
  const std::lock_guard lock(mutex_);
  if (!tokens_.any()) return "";
  return fmt::format("postern: models read {} tokens ({} cached) and wrote {}\n", tokens_.input,
                     tokens_.cached, tokens_.output);
}

std::string Summary::text() const {
  const std::lock_guard lock(mutex_);
  return refusals() + redactions() + format_removed_tools();
}

}  // namespace postern
