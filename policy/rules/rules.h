#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/rules/address_guard.h"
#include "policy/rules/host_rules.h"
#include "policy/rules/pattern.h"

namespace postern {

struct Rights;

enum class Action : uint8_t { kDeny, kAsk, kAllow };

std::string_view action_name(Action action);

// The strictest first.
enum class OnSecret : uint8_t { kBlock, kRedact, kWarn };

// So much in each period, which begins with the first of it.
struct Rate {
  uint64_t most = 0;
  Duration period{};
  std::string text;     // as written
  std::string counter;  // names the entry and the kind, so it outlasts a reload
};

// Of a `deny`. With kUnlessAllowed it forbids nothing: it only keeps quiet about what no rule allows.
enum class Quiet : uint8_t { kNo, kYes, kUnlessAllowed };

// One pattern of one entry under `rules`.
struct Rule {
  Action action{};
  Pattern pattern;
  std::string reason;
  Quiet quiet = Quiet::kNo;
  bool allows_foreign = false;
  bool opens_tunnel = false;  // `passthrough` or tcp://
  std::optional<OnSecret> on_secret;
  std::shared_ptr<const Rights> rights;  // none unless they are narrowed
  std::vector<Pattern> endpoints;        // with `git`, what it grants in place of its pattern
  WallTime expires = kForever;
  Marks marks;
  Marks when;  // any one of them will do
  std::optional<Rate> requests;
  std::optional<Rate> upload;
  std::string profile;  // empty if it is for all
  bool is_preset = false;
  bool is_of_ceiling = false;
  bool is_of_team = false;  // then naming a private address does not open it
  std::string place;        // FILE:LINE, or the flag that gave it

  bool is_in_force(const Agent& agent) const {
    return (profile.empty() || profile == agent.profile) && (expires == kForever || wall_now() < expires);
  }
  std::span<const Pattern> patterns() const { return endpoints.empty() ? std::span(&pattern, 1) : endpoints; }
  // As in the policy: `allow: GET example.com`.
  std::string str() const;
};

// What becomes of a request that no rule is about.
enum class Fallback : uint8_t { kDeny, kAsk, kObserve };

struct Decision {
  Action action = Action::kDeny;
  const Rule* rule = nullptr;  // none if no rule matched
  Named named{};
  bool allows_foreign = false;
  std::optional<OnSecret> on_secret;
  std::vector<const Rule*> narrow_allows;  // none unless every rule that allows the request narrows it
  std::vector<std::vector<const Rule*>> further_allows;  // the same of each ceiling, which must hold too
  std::vector<const Rule*> denied_ranges;  // they forbid it if its host has an address of theirs
  std::string_view ceiling;                // the file of the one that has refused it
  std::vector<const Rule*> asks;           // all that ask about it

  std::vector<const Rule*> narrow_asks;  // whether these ask depends on the body
  std::vector<const Rule*> counted;      // those that mark or limit it
  bool turns_on_marks = false;
  bool is_quiet = false;  // a refusal that nobody needs to hear of

  // Perhaps only once a person has said so.
  bool allowed() const { return action != Action::kDeny; }
  bool is_observed() const { return action == Action::kAllow && rule == nullptr; }
  // The narrowing rules of the policy and of each ceiling, apart.
  std::vector<std::span<const Rule* const>> narrowings() const;
  // Leaves what both allow. What becomes of a secret is not its business.
  void restrict_to(Decision other);
  // Calls `visit` with each non-null pointer to a rule, which it may replace.
  void visit_rules(const std::function<void(const Rule*&)>& visit);
};

// Whether one of Decision::denied_ranges has the address.
Verdict check_ranges(std::span<const Rule* const> denied_ranges, const IpAddress& address);

// Order never matters: `deny` beats `ask`, that beats `allow`, and that the fallback.
class RuleSet {
 public:
  // Borrows the rules. `other_hosts` holds, on any port, for the hosts that none of them names.
  explicit RuleSet(const std::vector<Rule>& rules, Fallback fallback = Fallback::kDeny,
                   const Rule* other_hosts = nullptr);

  Decision decide(const Request& request) const;
  // Whether this agent's connections to `origin` may pass unread, under some marks or other.
  bool opens_tunnel(const Origin& origin, const Agent& agent = Agent::anyone()) const;

 private:
  template <class Visitor>
  void visit(const Host& host, const Agent& agent, Visitor visitor) const;

  StringMap<HostIndex<HostRules>> by_profile_;
  Fallback fallback_;
  const Rule* other_hosts_;
  bool has_tunnels_ = false;
};

}  // namespace postern
