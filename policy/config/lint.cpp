#include "policy/config/lint.h"
#include "policy/content/rights.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

namespace postern {
namespace {

// Well-known domains below which anyone can have a host.
constexpr auto kOpenDomains = std::to_array<std::string_view>({".amazonaws.com",
                                                               ".s3.amazonaws.com",
                                                               ".appspot.com",
                                                               ".azurewebsites.net",
                                                               ".blob.core.windows.net",
                                                               ".cloudfront.net",
                                                               ".fly.dev",
                                                               ".github.io",
                                                               ".gitlab.io",
                                                               ".googleapis.com",
                                                               ".herokuapp.com",
                                                               ".netlify.app",
                                                               ".ngrok-free.app",
                                                               ".ngrok.io",
                                                               ".onrender.com",
                                                               ".pages.dev",
                                                               ".run.app",
                                                               ".trycloudflare.com",
                                                               ".vercel.app",
                                                               ".web.app",
                                                               ".workers.dev",
                                                               ".co.uk"});

// Whether `wide` matches every request that `narrow` does.
bool covers(const Rule& wide, const Rule& narrow) {
  const Pattern& a = wide.pattern;
  const Pattern& b = narrow.pattern;
  const bool denies = wide.action == Action::kDeny;
  const auto is_listed = [&](const std::string& method) {
    return is_any_of_ignoring_case(method, a.methods);
  };
  return a.host.covers(b.host) && (a.port == b.port || (denies && !a.port)) &&
         (a.scheme == b.scheme || (!a.scheme && (denies || b.scheme != Scheme::kTcp)) ||
          (denies && a.scheme == Scheme::kHttps)) &&
         (a.methods.empty() || (!b.methods.empty() && std::ranges::all_of(b.methods, is_listed))) &&
         (!a.path || (b.path && a.path->covers(*b.path)));
}

// Whether `wide` is in force, and whole, whenever `narrow` is.
bool is_as_lasting(const Rule& wide, const Rule& narrow) {
  return !wide.rights && wide.when.empty() && wide.expires >= narrow.expires &&
         (wide.profile.empty() || wide.profile == narrow.profile);
}

bool has_options(const Rule& rule) {
  return !rule.reason.empty() || rule.allows_foreign || rule.opens_tunnel || rule.on_secret ||
         rule.pattern.host.range() || !rule.marks.empty() || rule.requests || rule.upload;
}

// Rules by the literal segments of their path and by host, so that not every pair has to be compared.
class RuleTree {
 public:
  void add(const Rule& rule) {
    size_t node = 0;
    for (const std::string_view segment : literals_of(rule))
      node = children_.try_emplace({node, segment}, children_.size() + 1).first->second;
    rules_.resize(children_.size() + 1);
    rules_[node].add(rule.pattern.host, &rule);
  }

  // All that could cover the rule, which may be among them.
  template <class Visitor>
  void visit_wider(const Rule& rule, Visitor visitor) const {
    const std::vector<std::string_view> literals = literals_of(rule);
    std::set<size_t> reached = {0};
    for (const std::string_view segment : literals) {
      for (const size_t node : std::vector(reached.begin(), reached.end())) {
        if (const auto child = children_.find({node, segment}); child != children_.end())
          reached.insert(child->second);
      }
    }
    for (const size_t node : reached) rules_[node].visit(rule.pattern.host.name(), visitor);
  }

 private:
  static std::vector<std::string_view> literals_of(const Rule& rule) {
    return rule.pattern.path ? rule.pattern.path->literal_segments() : std::vector<std::string_view>();
  }

  std::map<std::pair<size_t, std::string_view>, size_t> children_;
  std::vector<HostIndex<const Rule*>> rules_{1};
};

std::optional<std::string> shadow_of(const Rule& rule, const RuleTree& tree) {
  std::optional<std::string> shadow;
  tree.visit_wider(rule, [&](const Rule* other) {
    if (shadow || other == &rule || !is_as_lasting(*other, rule) || !covers(*other, rule)) return;
    if (rule.action != Action::kDeny && other->action == Action::kDeny) {
      shadow = fmt::format("never applies: `{}` at {} beats it", other->str(), other->place);
    } else if (rule.rights && rule.action == Action::kAllow && other->action == Action::kAllow) {
      shadow = fmt::format("narrows nothing: `{}` at {} allows all of it", other->str(), other->place);
    } else if (rule.action == other->action && !has_options(rule) &&
               (other < &rule || !covers(rule, *other))) {
      shadow = fmt::format("adds nothing to `{}` at {}", other->str(), other->place);
    }
  });
  return shadow;
}

// Whether requests that `other` is about could travel in the tunnel. With no port, only a `deny` means
// more than the web's, and raw TCP elsewhere is taken to be another protocol.
bool could_carry(const Pattern& tunnel, const Pattern& other, bool denies) {
  const uint16_t port = tunnel.port.value_or(default_port(Scheme::kHttps));
  const bool is_tls = tunnel.scheme != Scheme::kTcp;
  const bool is_web_port = port == default_port(Scheme::kHttps) || port == default_port(Scheme::kHttp);
  if (!tunnel.host.overlaps(other.host) || (is_tls && other.scheme == Scheme::kHttp)) return false;
  return other.port ? other.port == port : is_web_port || (denies && is_tls);
}

void check_tunnel(const Rule& tunnel, const std::vector<Rule>& rules,
                  const std::vector<CredentialSettings>& credentials) {
  const auto fail = [&](std::string_view cause) {
    throw SetupError(fmt::format("{}: `{}` {}", tunnel.place, tunnel.str(), cause));
  };
  if (tunnel.pattern.scheme == Scheme::kTcp && !tunnel.pattern.port)
    fail("needs a port, as in tcp://github.com:22");
  for (const Rule& rule : rules) {
    if (!rule.profile.empty() && !tunnel.profile.empty() && rule.profile != tunnel.profile) continue;
    const bool denies = rule.action != Action::kAllow || !rule.marks.empty() || rule.requests || rule.upload;
    // `allow: GET *` forbids nothing at any one host.
    const bool is_voided =
        rule.pattern.path || rule.rights ||
        (rule.pattern.looks_inside() && (denies || tunnel.pattern.host.covers(rule.pattern.host)));
    if (is_voided && could_carry(tunnel.pattern, rule.pattern, denies)) {
      fail(fmt::format("is uninspected, so `{}` at {} could not hold there; drop one of them", rule.str(),
                       rule.place));
    }
  }
  for (const CredentialSettings& credential : credentials) {
    if (!tunnel.profile.empty() && !credential.is_for({.profile = tunnel.profile})) continue;
    if (std::ranges::any_of(credential.hosts, [&](const Pattern& bound) {
          return could_carry(tunnel.pattern, bound, false);
        })) {
      fail(fmt::format("is uninspected, so {} at {} could not be swapped in there; drop one of them",
                       credential.name, credential.place));
    }
  }
}

// Rules add up, so a profile that allows the same requests has them without the narrowing.
void lint_undone_narrowing(const Settings& settings, std::vector<std::string>& warnings) {
  for (const Rule& narrow : settings.rules) {
    if (!narrow.rights || !narrow.profile.empty() || narrow.action != Action::kAllow) continue;
    const auto is_reached_by = [&](const Pattern& wide) {
      return std::ranges::any_of(narrow.patterns(), [&](const Pattern& own) {
        return wide.host.overlaps(own.host) &&
               (wide.methods.empty() || is_any_of_ignoring_case("POST", wide.methods)) &&
               (!wide.path || !own.path || wide.path->covers(*own.path) || own.path->covers(*wide.path));
      });
    };
    for (const Rule& rule : settings.rules) {
      if (rule.profile.empty() || rule.action != Action::kAllow ||
          std::ranges::none_of(rule.patterns(), is_reached_by) ||
          (rule.rights && rule.rights->text == narrow.rights->text))
        continue;
      warnings.push_back(fmt::format(
          "{}: `{}` lets the profile {} past the `{}` of `{}` at {}; only a ceiling holds for all",
          rule.place, rule.str(), rule.profile, narrow.rights->kind.key, narrow.str(), narrow.place));
    }
  }
}

void lint_profiles(const Settings& settings, std::vector<std::string>& warnings) {
  std::map<std::pair<std::string, std::string>, std::string> givers;
  for (const CredentialSettings& credential : settings.credentials) {
    for (const std::string& profile : credential.profiles.value_or(std::vector<std::string>())) {
      if (!settings.profiles.contains(profile))
        warnings.push_back(fmt::format("{}: {} is for `{}`, which is no profile", credential.place,
                                       credential.name, profile));
      const std::string& first =
          givers.try_emplace({profile, credential.agents_variable()}, credential.name).first->second;
      if (first != credential.name)
        warnings.push_back(fmt::format("{}: {} and {} are both ${} for the profile {}", credential.place,
                                       first, credential.name, credential.agents_variable(), profile));
    }
  }
  for (const IssuerSettings& issuer : settings.issuers) {
    if (!issuer.profile.empty() && !settings.profiles.contains(issuer.profile))
      warnings.push_back(
          fmt::format("agents.oidc: `{}` is no profile, so those tokens are refused", issuer.profile));
  }
}

void lint_credentials(const Settings& settings, std::vector<std::string>& warnings) {
  for (const CredentialSettings& credential : settings.credentials) {
    if (credential.places.body || credential.places.websocket) {
      warnings.push_back(
          fmt::format("{}: {} goes into bodies, so the agent can have its hosts store or publish it",
                      credential.place, credential.name));
    }
    for (const Pattern& bound : credential.hosts) {
      const auto warn = [&](std::string_view what) {
        warnings.push_back(
            fmt::format("{}: {} at {} {}", credential.place, credential.name, bound.text, what));
      };
      if (is_open_to_anyone(bound.host)) warn("can be sent to hosts that anyone can own");
      if (bound.scheme == Scheme::kHttp) warn("travels unencrypted");
    }
  }
}

void lint_conditions(const Settings& settings, std::vector<std::string>& warnings) {
  std::set<std::string> given;
  for (const Rule& rule : settings.rules) given.insert(rule.marks.begin(), rule.marks.end());
  for (const Rule& rule : settings.rules) {
    if (rule.expires <= wall_now())
      warnings.push_back(fmt::format("{}: `{}` has expired", rule.place, rule.str()));
    for (const std::string& label : rule.when) {
      if (!given.contains(label))
        warnings.push_back(fmt::format("{}: `{}` waits for the mark `{}`, which no rule gives", rule.place,
                                       rule.str(), label));
    }
  }
  if (settings.fallback == Fallback::kObserve)
    warnings.emplace_back("`mode: observe` lets the agent reach any public host");
}

}  // namespace

bool is_open_to_anyone(const HostPattern& host) {
  if (host.is_any() || (host.range() && host.range()->is_everything())) return true;
  return host.is_subdomains() &&
         (host.name().rfind('.') == 0 || is_any_of_ignoring_case(host.name(), kOpenDomains));
}

void check_tunnels(const Settings& settings) {
  for (const Rule& rule : settings.rules) {
    if (rule.opens_tunnel) check_tunnel(rule, settings.rules, settings.credentials);
  }
}

void check_tunnels(const Settings& settings, const std::vector<Rule>& teams) {
  for (const Rule& rule : settings.rules) {
    if (rule.opens_tunnel) check_tunnel(rule, teams, {});
  }
  for (const Rule& rule : teams) {
    if (!rule.opens_tunnel) continue;
    check_tunnel(rule, teams, settings.credentials);
    check_tunnel(rule, settings.rules, {});
  }
}

std::vector<std::string> lint_unreachable_credentials(const Settings& settings) {
  std::vector<std::string> warnings;
  for (const CredentialSettings& credential : settings.credentials) {
    if (settings.fallback != Fallback::kDeny) break;
    const bool reachable = std::ranges::any_of(credential.hosts, [&](const Pattern& bound) {
      return std::ranges::any_of(settings.rules, [&](const Rule& rule) {
        return rule.action != Action::kDeny && rule.pattern.host.overlaps(bound.host);
      });
    });
    if (reachable) continue;
    warnings.push_back(
        fmt::format("{}: {} is bound to {}, which no rule allows; a credential grants no reach",
                    credential.place, credential.name, credential.hosts.front().text));
  }
  return warnings;
}

std::vector<std::string> lint_models(const Settings& settings) {
  std::vector<std::string> warnings;
  for (const ModelSettings& section : settings.models) {
    if (section.web == Web::kBrowse)
      warnings.push_back(section.place +
                         ": `web: browse` lets a model's provider open any page for the agent");
  }
  return warnings;
}

std::vector<std::string> lint(const Settings& settings) {
  std::map<std::string_view, RuleTree> trees;  // by profile
  for (const Rule& rule : settings.rules) trees[rule.profile].add(rule);

  std::vector<std::string> warnings;
  for (const Rule& rule : settings.rules) {
    const auto warn = [&](std::string_view what) {
      warnings.push_back(fmt::format("{}: `{}` {}", rule.place, rule.str(), what));
    };
    if (rule.action == Action::kAllow && is_open_to_anyone(rule.pattern.host)) {
      warn("opens hosts that anyone can own, and so can send data to");
    }
    if (rule.opens_tunnel) warn("is uninspected: anything can leave through it");
    if (rule.on_secret == OnSecret::kWarn) warn("lets secrets leave, and only records them");
    std::optional<std::string> shadow = rule.is_preset ? std::nullopt : shadow_of(rule, trees[""]);
    if (!shadow && !rule.is_preset && !rule.profile.empty()) shadow = shadow_of(rule, trees[rule.profile]);
    if (shadow) warn(*shadow);
  }
  lint_credentials(settings, warnings);
  if (settings.upstream.proxy) {
    warnings.push_back(fmt::format(
        "{}: the parent proxy looks names up, so only literal addresses are checked for being private",
        settings.upstream.proxy_place));
  }
  lint_conditions(settings, warnings);
  lint_undone_narrowing(settings, warnings);
  lint_profiles(settings, warnings);
  std::ranges::move(lint_models(settings), std::back_inserter(warnings));
  std::ranges::move(lint_unreachable_credentials(settings), std::back_inserter(warnings));
  return warnings;
}

}  // namespace postern
