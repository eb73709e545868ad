#include <fmt/core.h>

#include "base/json.h"
#include "cli/commands.h"
#include "cli/token.h"
#include "policy/content/rights.h"
#include "proxy/exchange/dry_run.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

struct ExplainOptions : Locations {
  std::string method;
  std::string url;
  std::string resolves_to;
  std::string profile;
  std::vector<std::string> marks;
  bool json = false;
};

std::string_view reason_of(const DryRun::Outcome& outcome) {
  if (outcome.action() == Action::kAsk) return "needs_approval";
  return describe(outcome.verdict ? Reason::kAllowed : outcome.verdict.error().reason).code;
}

std::string as_json(const DryRun::Outcome& outcome) {
  const auto& [verdict, grounds, is_uninspected] = outcome;
  const Rule* rule = grounds.rule;
  JsonObject object;
  object.add("decision", action_name(outcome.action()))
      .add("reason", reason_of(outcome))
      .add_or_null("rule", rule != nullptr ? rule->str() : "");
  if (rule != nullptr) object.add("place", rule->place);
  if (!grounds.ceiling.empty()) object.add("ceiling", grounds.ceiling);
  if (is_uninspected) object.add_raw("uninspected", "true");
  if (grounds.is_observed()) object.add_raw("observed", "true");
  if (!grounds.narrow_allows.empty()) object.add("rights", rights_text(grounds.narrow_allows));
  if (!verdict) object.add("message", verdict.error().message).add("hint", verdict.error().hint);
  return object.str() + "\n";
}

std::string as_text(const DryRun::Outcome& outcome) {
  const auto& [verdict, grounds, is_uninspected] = outcome;
  std::string text(action_name(outcome.action()));
  text += verdict ? "\n" : fmt::format(" ({})\n", reason_of(outcome));
  if (grounds.rule != nullptr)
    text += fmt::format("  rule: {} ({})\n", grounds.rule->str(), grounds.rule->place);
  if (!grounds.ceiling.empty()) text += fmt::format("  ceiling: {}\n", grounds.ceiling);
  if (is_uninspected) text += "  The connection passes uninspected.\n";
  if (grounds.is_observed()) text += "  No rule allows it, but the policy only observes.\n";
  if (!grounds.narrow_allows.empty())
    text += fmt::format("  Only within: {}\n", rights_text(grounds.narrow_allows));
  if (!verdict) text += fmt::format("  {}\n", verdict.error().format_with_hint("\n  "));
  return text;
}

int explain(const ExplainOptions& options) {
  if (!is_token(options.method))
    throw SetupError("the method comes first, as in `postern explain GET https://example.com/`");
  const Result<Url> url = Url::parse_pasted(options.url);
  if (!url) throw SetupError(url.error().message);
  const std::optional<IpAddress> address = IpAddress::parse(options.resolves_to);
  if (!address && !options.resolves_to.empty())
    throw SetupError("--resolves-to takes an IPv4 or IPv6 address");

  const Settings settings = PolicyFile(options).read();
  check_profile(options.profile, settings);
  const DryRun dry_run(settings);
  const DryRun::Outcome outcome =
      dry_run.judge(uppered(options.method), *url, address, options.profile, options.marks);
  fmt::print("{}", options.json ? as_json(outcome) : as_text(outcome));
  return outcome.action() == Action::kAllow ? 0 : 1;
}

}  // namespace

void add_explain(const Flags& parent) {
  const auto [flags, options] =
      parent.add("explain", "Show what the policy decides for a request, without sending it", explain);
  flags.text("METHOD", options.method, "", "Such as GET").required();
  flags.text("URL", options.url, "", "Such as https://api.github.com/user").required();
  flags.text("--resolves-to", options.resolves_to, "IP", "Also judge this as the host's address");
  flags.text("--profile", options.profile, "P", "For an agent of this profile");
  flags.repeated("--mark", options.marks, "LABEL", "For an agent with this mark; repeatable");
  flags.toggle("--json", options.json, "Print decision, reason and rule as JSON");
  flags.footer("Exits with 0 only if the request is allowed.");
}

}  // namespace postern::cli
