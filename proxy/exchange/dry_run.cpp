#include "proxy/exchange/dry_run.h"

#include "policy/content/git.h"
#include "proxy/exchange/steps/all.h"
#include "proxy/http/raw.h"

namespace postern {

DryRun::DryRun(const Settings& settings)
    : policy_(std::make_shared<const Policy>(
          settings, Secrets{std::vector<Holding>(settings.credentials.size())}, "no key")),
      snapshots_(std::make_shared<const Snapshot>(Snapshot{policy_})),
      guard_(settings.upstream.allow_private, {}) {}

bool DryRun::has_rule_for(const Host& host) const {
  return std::ranges::any_of(policy_->settings().rules,
                             [&](const Rule& rule) { return rule.pattern.host.matches(host); });
}

DryRun::Outcome DryRun::judge(std::string_view method, const Url& url,
                              const std::optional<IpAddress>& resolves_to, const std::string& profile,
                              const Marks& marks) const {
  Client client{.agent = {.profile = profile}};
  // As a connection is judged: first, whether it would pass unread.
  const Origin raw{Scheme::kTcp, url.origin.host, url.origin.port};
  const Origin& origin = policy_->opens_tunnel(raw, client.agent) ? raw : url.origin;
  const bool is_tunnel = origin.scheme == Scheme::kTcp ||
                         (origin.scheme == Scheme::kHttps && policy_->opens_tunnel(origin, client.agent));
  client.tunnel = Tunnel{origin};
  ExchangeState exchange(snapshots_, client,
                         is_tunnel ? http::RawServer::head()
                                   : http::RequestHead{.method = std::string(method), .target = url.target});
  exchange.marks = marks;
  Verdict verdict = exchange.open();
  exchange.judge_head();
  for (Step* step : DrySteps(exchange)) {
    if (!verdict) break;
    net::Task<Verdict> judging = step->head();
    judging.start();
    verdict = judging.take();
  }
  const Decision& decision = exchange.judgement.decision;
  // The body is not known here, but with no ref named, no body could push.
  const auto names_no_ref = [](const Rule* rule) {
    return &rule->rights->kind == &kGitKind && rule->rights->names.empty();
  };
  if (verdict && !decision.narrow_allows.empty() &&
      std::ranges::all_of(decision.narrow_allows, names_no_ref) &&
      url.target.path().ends_with("/git-receive-pack"))
    return {beyond_rights(*decision.rule, {"it allows no push"}), decision};
  const Authority place = policy_->settings().upstream.place_of(url.origin);
  std::optional<IpAddress> address = place.host.address();
  if (resolves_to && !url.origin.host.address() && policy_->settings().upstream.goes_direct(origin))
    address = resolves_to;
  if (!address && place.host.is_localhost()) address = IpAddress::parse("127.0.0.1");
  if (verdict && address) {
    if (Verdict outside = check_ranges(decision.denied_ranges, *address); !outside) {
      const auto forbids = [&](const Rule* rule) { return rule->pattern.host.range()->contains(*address); };
      Decision denied = decision;
      denied.rule = *std::ranges::find_if(decision.denied_ranges, forbids);
      return {outside, denied};
    }
    const OrRefusal<CheckedAddress> checked = guard_.check({*address, *place.port}, decision.named);
    if (!checked) return {checked.error(), decision};
  }
  return {verdict, decision, is_tunnel && verdict};
}

}  // namespace postern
