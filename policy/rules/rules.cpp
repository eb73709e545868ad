#include "policy/rules/rules.h"

#include <fmt/core.h>
#include <algorithm>

namespace postern {
namespace {

Named named_by(const HostPattern& host) {
  if (host.range()) return host.range()->is_single() ? Named::kAddress : Named::kRange;
  return host.name() == "localhost" ? Named::kLocalhost : Named::kNothing;
}

bool grants(const Rule& rule, const Request& request) {
  return std::ranges::any_of(rule.patterns(),
                             [&](const Pattern& pattern) { return pattern.holds_for(request); });
}

// Gathers what the rules for a host say of one request.
class Tally {
 public:
  explicit Tally(const Request& request) : request_(request) {}

  void hear(const Rule& rule) {
    if (!rule.is_in_force(request_.asker()) || (request_.is_tunnel() && rule.pattern.looks_inside())) return;
    if (!rule.when.empty()) {
      decision_.turns_on_marks = decision_.turns_on_marks || touches(rule) || may_deny_address(rule);
      if (std::ranges::none_of(rule.when,
                               [&](const std::string& label) { return request_.is_marked(label); }))
        return;
    }
    if ((!rule.marks.empty() || rule.requests || rule.upload) && touches(rule))
      decision_.counted.push_back(&rule);
    if (may_deny_address(rule)) decision_.denied_ranges.push_back(&rule);
    if (rule.action != Action::kAllow && touches(rule)) object(rule);
    if (rule.action != Action::kDeny && (rule.opens_tunnel || !request_.is_tunnel()) &&
        grants(rule, request_))
      grant(rule);
  }

  void grant(const Rule& rule) {
    Decision& decision = decision_;
    if (!rule.rights) decision.narrow_allows.clear();
    if (rule.rights && (decision.rule == nullptr || !decision.narrow_allows.empty()))
      decision.narrow_allows.push_back(&rule);
    if (decision.rule == nullptr || decision.rule->action < rule.action) decision.rule = &rule;
    if (!rule.is_of_team) decision.named = std::max(decision.named, named_by(rule.pattern.host));
    decision.allows_foreign = decision.allows_foreign || rule.allows_foreign;
    if (rule.on_secret)
      decision.on_secret = std::min(*rule.on_secret, decision.on_secret.value_or(OnSecret::kWarn));
  }

  Decision conclude(Fallback fallback) {
    if (decision_.rule != nullptr) {
      decision_.action = Action::kAllow;
    } else if (fallback != Fallback::kDeny && !request_.is_tunnel()) {
      decision_.action = fallback == Fallback::kAsk ? Action::kAsk : Action::kAllow;
    }
    // An `ask` that fires on some reading opens no more than the same `allow` would.
    const Rule* objection = denial_ != nullptr || !decision_.allowed() || decision_.asks.empty()
                                ? denial_
                                : decision_.asks.front();
    if (objection != nullptr) {
      decision_.action = objection->action;
      decision_.rule = objection;
    }
    return std::move(decision_);
  }

 private:
  bool touches(const Rule& rule) const {
    return std::ranges::any_of(rule.patterns(),
                               [&](const Pattern& pattern) { return pattern.touches(request_); });
  }

  // All addresses are denied so that none is dialled by number, which says nothing of names.
  bool may_deny_address(const Rule& rule) const {
    const std::optional<IpRange>& range = rule.pattern.host.range();
    return rule.action == Action::kDeny && range && !range->is_everything() &&
           !request_.origin().host.address() && rule.pattern.touches_but_for_host(request_);
  }

  void object(const Rule& rule) {
    if (rule.rights) return decision_.narrow_asks.push_back(&rule);
    if (rule.action == Action::kAsk) return decision_.asks.push_back(&rule);
    if (denial_ == nullptr) denial_ = &rule;
    decision_.is_quiet = decision_.is_quiet || rule.quiet != Quiet::kNo;
  }

  const Request& request_;
  Decision decision_;
  const Rule* denial_ = nullptr;
};

}  // namespace

std::string_view action_name(Action action) {
  if (action == Action::kAsk) return "ask";
  return action == Action::kAllow ? "allow" : "deny";
}

std::string Rule::str() const {
  return std::string(action_name(action)).append(": ").append(pattern.text);
}

std::vector<std::span<const Rule* const>> Decision::narrowings() const {
  std::vector<std::span<const Rule* const>> all(further_allows.begin(), further_allows.end());
  if (!narrow_allows.empty()) all.insert(all.begin(), narrow_allows);
  return all;
}

void Decision::visit_rules(const std::function<void(const Rule*&)>& visit) {
  if (rule != nullptr) visit(rule);
  for (std::vector<const Rule*>* rules : {&narrow_allows, &denied_ranges, &asks, &narrow_asks, &counted})
    std::ranges::for_each(*rules, visit);
  for (std::vector<const Rule*>& rules : further_allows) std::ranges::for_each(rules, visit);
}

void Decision::restrict_to(Decision other) {
  for (const auto list :
       {&Decision::denied_ranges, &Decision::asks, &Decision::narrow_asks, &Decision::counted})
    (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
  if (other.action < action) rule = other.rule;
  action = std::min(action, other.action);
  named = std::min(named, other.named);
  allows_foreign = allows_foreign && other.allows_foreign;
  turns_on_marks = turns_on_marks || other.turns_on_marks;
  is_quiet = other.is_quiet;
  if (narrow_allows.empty()) narrow_allows.swap(other.narrow_allows);
  if (!other.narrow_allows.empty()) further_allows.push_back(std::move(other.narrow_allows));
}

Verdict check_ranges(std::span<const Rule* const> denied_ranges, const IpAddress& address) {
  for (const Rule* rule : denied_ranges) {
    if (!rule->pattern.host.range()->contains(address)) continue;
    return Refusal{Reason::kDeniedByRule,
                   fmt::format("The host is at {}, which the rule `{}` forbids.", address.str(), rule->str()),
                   fmt::format("Only a change to that rule ({}) would allow it.", rule->place)};
  }
  return Ok{};
}

RuleSet::RuleSet(const std::vector<Rule>& rules, Fallback fallback, const Rule* other_hosts)
    : fallback_(fallback), other_hosts_(other_hosts) {
  StringMap<StringMap<std::vector<const Rule*>>> filed;
  for (const Rule& rule : rules) {
    for (const std::string& key : rule.pattern.host.keys()) filed[rule.profile][key].push_back(&rule);
    has_tunnels_ = has_tunnels_ || rule.opens_tunnel;
  }
  for (auto& [profile, by_host] : filed) {
    HostIndex<HostRules>& index = by_profile_[profile];
    for (auto& [key, same_host] : by_host) index.add(key, HostRules(std::move(same_host)));
  }
}

template <class Visitor>
void RuleSet::visit(const Host& host, const Agent& agent, Visitor visitor) const {
  const auto visit_those_of = [&](std::string_view profile) {
    if (const auto found = by_profile_.find(profile); found != by_profile_.end())
      found->second.visit(host.str(), visitor);
  };
  visit_those_of("");
  if (!agent.profile.empty()) visit_those_of(agent.profile);
}

bool RuleSet::opens_tunnel(const Origin& origin, const Agent& agent) const {
  if (!has_tunnels_) return false;
  const Target root;
  const Fields none;
  Marks labels;
  visit(origin.host, agent, [&](const HostRules& rules) {
    for (const Rule* rule : rules.all()) {
      if (rule->opens_tunnel) labels.append_range(rule->when);
    }
  });
  return decide(Request("CONNECT", origin, root, none, agent, &labels)).allowed() ||
         decide(Request("CONNECT", origin, root, none, agent)).allowed();
}

Decision RuleSet::decide(const Request& request) const {
  Tally tally(request);
  bool is_other_host = other_hosts_ != nullptr && !request.is_tunnel();
  const auto names_host = [&](const Rule* rule) { return rule->pattern.host.matches(request.origin().host); };
  visit(request.origin().host, request.asker(), [&](const HostRules& rules) {
    const std::optional<std::vector<const Rule*>> near = rules.near(request);
    for (const Rule* rule : near ? *near : rules.all()) tally.hear(*rule);
    is_other_host = is_other_host && std::ranges::none_of(rules.all(), names_host);
  });
  if (is_other_host) tally.grant(*other_hosts_);
  return tally.conclude(fallback_);
}

}  // namespace postern
