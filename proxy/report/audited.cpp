#include "proxy/report/audited.h"

#include <fmt/core.h>

#include <optional>

#include "base/fields.h"
#include "base/text.h"
#include "policy/briefing.h"

namespace postern {
namespace {

// No rule of the policy's has a say in these.
bool is_apart(const JsonValue& line) {
  return line["host"].text() == kBriefingHost || line["rule"].text().starts_with("--");
}

}  // namespace

std::optional<Url> recorded_url(std::string_view scheme, std::string_view host, int64_t port,
                                std::string_view path) {
  const Result<Host> its_host = Host::parse(host);
  const std::optional<Scheme> its_scheme = parse_scheme(scheme);
  const Result<Target> target = Target::parse(path.empty() ? "/" : path);
  if (!its_host || !its_scheme || !target || path.ends_with("[redacted]") || port < 1 || port > UINT16_MAX)
    return std::nullopt;
  return Url{{*its_scheme, *its_host, static_cast<uint16_t>(port)}, *target};
}

std::optional<Audited> Audited::read(const JsonValue& line) {
  const auto text = [&](std::string_view key) { return line[key].is_string() ? line[key].text() : ""; };
  const std::optional<Url> url =
      recorded_url(text("scheme"), text("host"), line["port"].number(), text("path"));
  if (!url || !is_token(text("method"))) return std::nullopt;
  return Audited{.agent = text("agent"),
                 .profile = text("profile"),
                 .replica = text("replica"),
                 .method = text("method"),
                 .url = *url,
                 .reason = text("reason"),
                 .was_allowed = text("decision") == "allow",
                 .was_observed = line["observed"].text() == "true",
                 .was_asked = !text("approver").empty() || text("reason").starts_with("approval_"),
                 .was_quiet = line["quiet"].text() == "true",
                 // A finding may be a mere guess, which leaves the suggestion in place.
                 .held_secret = !line["findings"].children().empty() && text("wanted").empty()};
}

bool Audited::could_get_rule() const {
  return (was_allowed || reason == "no_rule" || reason == "approval_timeout") && !was_quiet && !held_secret;
}

std::string Audited::str() const {
  return printable(fmt::format("{} {}://{}{}", method, scheme_name(url.origin.scheme), url.origin.authority(),
                               method == "CONNECT" ? "" : url.target.str()));
}

size_t for_each_audited(AuditInput& input, const std::function<void(const Audited&)>& visit) {
  size_t omitted_count = 0;
  input.read_records(is_decision_record, [&](std::string_view record) {
    const JsonValue line = parse_audit_record(record);
    if (is_apart(line)) return;
    const std::optional<Audited> audited = Audited::read(line);
    if (audited) visit(*audited);
    omitted_count += audited ? 0 : 1;
  });
  return omitted_count;
}

}  // namespace postern
