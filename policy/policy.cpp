#include "policy/policy.h"

#include <fmt/core.h>

#include <set>
#include <span>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/credentials/agent_token.h"
#include "policy/credentials/jwt.h"
#include "policy/inspect/formats.h"
#include "policy/rules/suggestions.h"

namespace postern {
namespace {

// A new value may be of another kind than the last, and the agent still holds the old placeholder.
void keep_placeholders(Credential& credential, const Credential& before) {
  if (credential.settings.placeholder != before.settings.placeholder || credential.placeholders.empty())
    return;
  for (std::string& fresh : std::exchange(credential.placeholders, before.placeholders)) {
    if (!std::ranges::contains(credential.placeholders, fresh))
      credential.placeholders.push_back(std::move(fresh));
  }
}

std::vector<Credential> make_credentials(const Settings& settings, const Secrets& secrets, const Keys& keys,
                                         const Policy* previous) {
  StringMap<const Credential*> before;
  // Those of a key that has been dropped go with it.
  if (previous != nullptr && previous->keys().all("placeholder") == keys.all("placeholder")) {
    for (const Credential& credential : previous->keyring().credentials())
      before.emplace(credential.settings.name, &credential);
  }
  const bool has_same_settings = !before.empty() && &previous->settings() == &settings;
  std::vector<Credential> credentials;
  credentials.reserve(settings.credentials.size() + secrets.captured.size());
  for (size_t i = 0; i < settings.credentials.size(); ++i) {
    // Deriving placeholders takes long.
    if (has_same_settings &&
        is_same_value(previous->secrets().credentials.at(i).value, secrets.credentials.at(i).value)) {
      credentials.emplace_back(previous->keyring().credentials().at(i)).held = secrets.credentials[i];
      continue;
    }
    Credential& credential =
        credentials.emplace_back(settings.credentials[i], secrets.credentials.at(i), keys);
    if (const auto old = before.find(credential.settings.name); old != before.end())
      keep_placeholders(credential, *old->second);
  }
  for (const Captured& token : secrets.captured) {
    const auto owner = std::ranges::find(settings.credentials, token.credential, &CredentialSettings::name);
    if (owner != settings.credentials.end() && owner->capture) credentials.emplace_back(*owner, token);
  }
  return credentials;
}

// What is no secret, whatever it looks like. Under a ceiling, a policy cannot declare that of a text.
std::vector<std::string> harmless_values(const Settings& settings, const Keyring& keyring,
                                         const Secrets& secrets) {
  std::vector<std::string> values = keyring.placeholders();
  if (!settings.ceilings.empty()) {
    for (const CredentialSettings& credential : settings.credentials)
      std::erase(values, credential.placeholder);
  }
  values.append_range(secrets.stand_ins);
  return values;
}

// The signature is not checked: a token that names Postern as its audience has no business at an origin.
Detector::LoginPredicate make_login_predicate(const std::shared_ptr<const Settings>& settings) {
  if (settings->issuers.empty()) return {};
  return [settings](std::string_view text) {
    const std::optional<Jwt> token = Jwt::parse(text);
    return token && std::ranges::any_of(settings->issuers, [&](const IssuerSettings& issuer) {
             return token->is_addressed_to(issuer);
           });
  };
}

bool has_conditions(const Settings& settings) {
  return std::ranges::any_of(settings.rules, [](const Rule& rule) { return !rule.when.empty(); });
}

// For a request that no rule is about.
struct Advice {
  std::string wanted;
  std::string hint;
};

Advice advice_for(const Request& request, bool holds_secret) {
  if (holds_secret) return {"", "It also holds a secret, so no rule would let it through."};
  const std::vector<Suggestion> suggestions =
      suggest_for(request.method(), {request.origin(), request.target()});
  Advice advice;
  std::string rules;
  std::string flags;
  for (const Suggestion& suggestion : suggestions) {
    const Result<Pattern> pattern = Pattern::parse(suggestion.pattern);
    // Its headers may give it other readings than its URL has.
    if (suggestion.is_offered() && pattern && pattern->holds_for(request)) advice.wanted = suggestion.pattern;
    rules += fmt::format("{}`- allow: '{}'`", rules.empty() ? "" : " and ", suggestion.pattern);
    flags += fmt::format(" --allow '{}'", suggestion.pattern);
  }
  advice.hint =
      advice.wanted.empty()
          ? fmt::format("No rule is suggested for {}: {}.", request.origin().authority(),
                        suggestions.front().objection())
          : fmt::format("Ask the user to add {} to the policy's rules, or to start `postern run` with{}.",
                        rules, flags);
  if (!advice.wanted.empty() && request.target().path().ends_with("/git-receive-pack"))
    advice.hint += " That allows any push; a rule with `git: {push: [refs/heads/BRANCH]}` allows only some.";
  advice.hint += " http://postern.internal/ lists what is allowed.";
  return advice;
}

Refusal describe_rule_refusal(const Request& request, const Decision& decision, const Shown& shown,
                              std::string hint) {
  const Origin& origin = request.origin();
  const std::string what =
      fmt::format("{} {}://{}{}", shown.method, scheme_name(origin.scheme),
                  shown.host == origin.host.str() ? origin.authority() : shown.host, shown.path);
  if (const Rule* rule = decision.rule) {
    return {Reason::kDeniedByRule,
            fmt::format("The {}rule `{}` forbids {}.{}{}", rule->is_of_ceiling ? "ceiling's " : "",
                        rule->str(), what, rule->reason.empty() ? "" : " ", rule->reason),
            fmt::format("Only a change to that rule ({}) would allow it.", rule->place)};
  }
  if (!decision.ceiling.empty()) {
    return {
        Reason::kNoRule, fmt::format("No rule of the ceiling allows {}.", what),
        fmt::format("No rule or flag gets past it. Only a change to {} would allow it.", decision.ceiling)};
  }
  const bool is_ambiguous = request.methods().size() > 1 || request.paths().all().size() > 1;
  return {Reason::kNoRule,
          fmt::format(
              "No rule allows {}.{}", what,
              is_ambiguous ? " Servers could read it in several ways, and a rule must hold for each." : ""),
          std::move(hint)};
}

// A quiet refusal is expected and needs no action, so it carries no advice.
Refusal refuse_by_rules(const Request& request, const Decision& decision, const Shown& shown,
                        std::string hint) {
  Refusal refusal = describe_rule_refusal(request, decision, shown, std::move(hint));
  if (decision.is_quiet) refusal.hint.clear();
  return refusal;
}

}  // namespace

Refusal beyond_rights(const Rule& rule, const Error& cause) {
  return {Reason::kDeniedByRule,
          fmt::format("The {}rule `{}` is narrowed, and {}.{}{}", rule.is_of_ceiling ? "ceiling's " : "",
                      rule.str(), cause.message, rule.reason.empty() ? "" : " ", rule.reason),
          fmt::format("Keep to what that rule ({}) allows, or ask the user to widen it.", rule.place)};
}

void Judgement::detach() {
  if (!detached_copies.empty()) return;
  std::map<const void*, std::shared_ptr<const void>> copies;
  const auto replace_with_copy = [&]<class T>(const T*& pointer) {
    std::shared_ptr<const void>& copy = copies[pointer];
    if (!copy) copy = std::make_shared<const T>(*pointer);
    pointer = static_cast<const T*>(copy.get());
  };
  decision.visit_rules(replace_with_copy);
  decision.ceiling = {};
  swap.visit_credentials(replace_with_copy);
  for (auto& [original, copy] : copies) detached_copies.push_back(std::move(copy));
}

Policy::Policy(std::shared_ptr<const Settings> settings, Secrets secrets, const Keys& keys,
               const Policy* previous)
    : settings_(std::move(settings)),
      secrets_(std::move(secrets)),
      keys_(keys),
      signers_(signers_of_agent_tokens(keys)),
      rules_(previous != nullptr && previous->settings_ == settings_
                 ? previous->rules_
                 : std::make_shared<const Rules>(*settings_)),
      keyring_(make_credentials(*settings_, secrets_, keys, previous), settings_->logins),
      guarded_(guard(previous)),
      detector_(protected_values(false), harmless_values(*settings_, keyring_, secrets_), keys,
                settings_->inspect, previous != nullptr ? &previous->detector_ : nullptr,
                make_login_predicate(settings_)),
      echoes_(protected_values(true), previous != nullptr ? &previous->echoes_ : nullptr) {}

// The values in use, then the latest of those that no longer are.
std::vector<Guarded> Policy::guard(const Policy* previous) const {
  constexpr size_t kShortestDistinct = 10;
  constexpr size_t kShortestRetired = 8;
  constexpr size_t kMostRetired = 1024;
  std::vector<Guarded> guarded;
  std::set<std::string_view> seen;
  const auto add = [&](const Guarded& entry) {
    if (entry.value && seen.insert(entry.value->reveal()).second) guarded.push_back(entry);
  };
  for (const Credential& credential : keyring_.credentials()) {
    for (const SharedSecret& secret : credential.secrets())
      add({"credential:" + credential.settings.name, secret});
  }
  if (parent() && parent()->basic) {
    add({"upstream.proxy", parent()->basic});
    // A short password may well be an ordinary word.
    if (parent()->password->reveal().size() >= kShortestDistinct) add({"upstream.proxy", parent()->password});
  }
  std::ranges::for_each(secrets_.protect, add);
  std::ranges::for_each(secrets_.discovered, add);
  const size_t most = guarded.size() + kMostRetired;
  // A file may have held `null` for a moment, which must not be stopped for good.
  for (const Guarded& entry :
       previous != nullptr ? std::span(previous->guarded_) : std::span<const Guarded>()) {
    if (entry.value->reveal().size() >= kShortestRetired) add(entry);
  }
  // Many go at once, since the scanners are built anew when any does.
  if (guarded.size() > most + kMostRetired / 8) guarded.resize(most);
  return guarded;
}

std::vector<ProtectedValue> Policy::protected_values(bool credentials_only) const {
  std::vector<ProtectedValue> values;
  values.reserve(guarded_.size());
  for (const Guarded& entry : guarded_) {
    if (!credentials_only || !entry.detector.starts_with("protected:"))
      values.push_back({entry.detector, entry.value->reveal()});
  }
  return values;
}

bool Policy::takes_token_of(const Agent& agent) const {
  if (!agent.claims) return std::ranges::contains(signers_, agent.signer);
  if (agent.admitted_under.lock() == settings_) return true;
  const auto first = std::ranges::find_if(settings_->issuers, [&](const IssuerSettings& issuer) {
    return static_cast<bool>(agents_name_under(*agent.claims, issuer));
  });
  return first != settings_->issuers.end() && first->profile == agent.profile;
}

// A parent proxy's error pages may quote the request.
bool Policy::could_echo(const Origin& origin) const {
  return keyring_.is_bound(origin) || keyring_.signs_in_at(origin) ||
         (parent() && parent()->basic && origin.scheme == Scheme::kHttp);
}

bool Policy::is_quiet_about(const Host& host) const {
  const auto names_it = [&](const Rule& rule) {
    return rule.quiet != Quiet::kNo && !rule.pattern.host.is_any() && rule.pattern.host.matches(host);
  };
  return std::ranges::any_of(settings_->quiet_rules, names_it) ||
         std::ranges::any_of(settings_->rules, names_it);
}

Policy::Rules::Rules(const Settings& its_settings)
    : settings(&its_settings),
      all(settings->rules, settings->fallback, settings->other_hosts.get()),
      quiet(settings->quiet_rules),
      turns_on_marks(has_conditions(*settings)) {
  for (const auto& ceiling : settings->ceilings)
    turns_on_marks |= ceilings.emplace_back(*ceiling).turns_on_marks;
}

Decision Policy::Rules::decide(const Request& request) const {
  Decision decision = all.decide(request);
  const bool may_be_quiet =
      !settings->quiet_rules.empty() && (decision.rule == nullptr || !decision.allowed());
  if (may_be_quiet && quiet.decide(request).is_quiet) {
    decision.action = Action::kDeny;
    decision.is_quiet = true;
  }
  return decision;
}

Decision Policy::decide(const Request& request) const {
  Decision decision = rules_->decide(request);
  // A gateway redacts as the model presets do, unless its rule has `on_secret`.
  const auto is_gateway = [&](const models::Endpoint& gateway) { return gateway.pattern.holds_for(request); };
  if (!decision.on_secret && std::ranges::any_of(settings_->model_gateways, is_gateway))
    decision.on_secret = OnSecret::kRedact;
  // What a drill sends to its own collector goes nowhere.
  const bool is_drills = decision.rule != nullptr && decision.rule == settings_->other_hosts.get();
  return is_drills ? decision : under_ceilings(std::move(decision), request);
}

Decision Policy::under_ceilings(Decision decision, const Request& request) const {
  for (const Rules& ceiling : rules_->ceilings) {
    if (!decision.allowed()) break;
    Decision theirs = ceiling.decide(request);
    // A secret that is blocked or redacted does not leave, which is all that a ceiling can ask.
    if (decision.on_secret.value_or(settings_->inspect.on_secret) == OnSecret::kWarn)
      decision.on_secret = theirs.on_secret.value_or(ceiling.settings->inspect.on_secret);
    if (!theirs.allowed()) decision.ceiling = ceiling.settings->file.native();
    decision.restrict_to(std::move(theirs));
  }
  return decision;
}

bool Policy::opens_tunnel(const Origin& origin, const Agent& agent) const {
  return rules_->all.opens_tunnel(origin, agent) &&
         std::ranges::all_of(rules_->ceilings,
                             [&](const Rules& ceiling) { return ceiling.all.opens_tunnel(origin, agent); });
}

// Nobody is asked about a port, and nothing of it is counted, so only a plain `allow` will do.
Verdict Policy::judge_by_ceilings(const Request& request, const Shown& shown) const {
  const Decision decision = under_ceilings({.action = Action::kAllow}, request);
  if (!decision.allowed()) return refuse_by_rules(request, decision, shown, "");
  if (decision.action == Action::kAllow && decision.counted.empty() && !decision.turns_on_marks) return Ok{};
  return Refusal{Reason::kDeniedByRule, "The ceiling allows the port only on conditions.",
                 "A flag needs a plain `allow` there."};
}

Judgement Policy::judge(const Request& request, Findings earlier) const {
  // Even a request that the rules refuse is scanned, so that its record can leave secrets out.
  const HeadScan scan = scan_head(detector_, request);
  Judgement judgement{
      .decision = decide(request), .shown = show(request, scan), .findings = std::move(earlier)};
  judgement.on_secret = judgement.decision.on_secret.value_or(settings_->inspect.on_secret);
  for (const HeadMatch& found : scan.matches) {
    const bool is_login = found.field != nullptr && keyring_.is_auth_header(found.field->name);
    if (found.match.kind != Match::Kind::kGuess || !is_login)
      judgement.findings.note(found.match, found.where);
  }
  if (scan.opaque) judgement.findings.note(*scan.opaque, "head");

  Advice advice;
  if (judgement.decision.rule == nullptr && judgement.decision.ceiling.empty())
    advice = advice_for(request, judgement.shown.is_redacted || judgement.findings.has_secret());
  if (!judgement.decision.is_quiet) judgement.wanted = std::move(advice.wanted);
  if (judgement.decision.allowed()) {
    judgement.verdict = judge_content(request, scan, judgement);
  } else {
    judgement.verdict = refuse_by_rules(request, judgement.decision, judgement.shown, std::move(advice.hint));
  }
  return judgement;
}

Verdict Policy::judge_content(const Request& request, const HeadScan& scan, Judgement& judgement) const {
  OrRefusal<Swap> swap = keyring_.judge(request, judgement.decision.allows_foreign);
  for (const HeadMatch& found : scan.matches) {
    const bool is_login = found.match.format != nullptr && found.part == HeadMatch::Part::kFieldValue &&
                          keyring_.is_auth_header(found.field->name);
    // For a token in an auth header, the keyring's refusal is the more telling one.
    if (!stops(found.match, judgement.on_secret) ||
        (is_login && (!swap || only_warns(found, request, judgement.decision))))
      continue;
    return judgement.findings.refuse(found.match, found.where);
  }
  if (!swap) return swap.error();
  if (scan.opaque && stops(*scan.opaque, judgement.on_secret))
    return judgement.findings.refuse(*scan.opaque, "head");
  judgement.swap = std::move(*swap);
  return Ok{};
}

// A head is never redacted: the request would then mean something else.
bool Policy::stops(const Match& match, OnSecret on_secret) const {
  if (match.kind == Match::Kind::kOpaque) return !settings_->inspect.passes_opaque;
  return match.kind == Match::Kind::kSecret && on_secret != OnSecret::kWarn;
}

// The agent may log in with a key of its own at that key's provider, or where a rule says so.
bool Policy::only_warns(const HeadMatch& found, const Request& request, const Decision& decision) const {
  return decision.allows_foreign ||
         (found.match.format->is_issued_by(request.origin().host) && !keyring_.is_bound(request.origin()));
}

Verdict Policy::judge_trailers(const Fields& trailers, Judgement& judgement) const {
  if (trailers.empty()) return Ok{};
  const HeadScan scan = scan_trailers(detector_, trailers);
  for (const HeadMatch& found : scan.matches) {
    if (stops(found.match, judgement.on_secret)) return judgement.findings.refuse(found.match, found.where);
    judgement.findings.note(found.match, found.where);
  }
  if (scan.opaque && stops(*scan.opaque, judgement.on_secret))
    return judgement.findings.refuse(*scan.opaque, "trailers");
  // RFC 9110 §6.5.1. Some servers merge trailers into the headers, which have been judged already.
  for (const Field& field : trailers) {
    if (keyring_.is_auth_header(field.name) || is_override_header(field.name) ||
        reads_as(field.name, "Host") || reads_as(field.name, "Content-Encoding")) {
      return Refusal{Reason::kBadRequest, fmt::format("{} may not come as a trailer.", field.name),
                     "Send it as a header."};
    }
  }
  return Ok{};
}

OrRefusal<Decision> Policy::decide_again(const Request& request, const Shown& shown) const {
  Decision decision = decide(request);
  if (!decision.allowed())
    return refuse_by_rules(request, decision, shown, advice_for(request, shown.is_redacted).hint);
  return decision;
}

}  // namespace postern
