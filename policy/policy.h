#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/config/settings.h"
#include "policy/credentials/keyring.h"
#include "policy/credentials/masker.h"
#include "policy/credentials/parent_proxy.h"
#include "policy/inspect/detector.h"
#include "policy/inspect/findings.h"
#include "policy/inspect/head_inspector.h"

namespace postern {

// Everything that the policy has to say of a request's head.
struct Judgement {
  Verdict verdict = Refusal{};
  Decision decision;
  Shown shown;
  OnSecret on_secret = OnSecret::kBlock;
  Findings findings;
  Swap swap;
  // Where no rule is about it: a pattern that would allow the request, if one is to be suggested.
  std::string wanted;

  // Copies the rules and credentials that an allowing judgement points to, so that it can outlive its policy.
  void detach();
  std::vector<std::shared_ptr<const void>> detached_copies;
};

// A value that must not leave, and the name under which it is reported.
struct Guarded {
  std::string detector;
  std::shared_ptr<const Secret> value;
};

// What a policy's sources have given.
struct Secrets {
  std::vector<Holding> credentials;  // one for each
  std::vector<Captured> captured;
  std::optional<ParentProxy> parent;
  SharedSecret webhook;  // its URL
  std::vector<Guarded> protect;
  std::vector<std::string> jwks;  // for each issuer: its keys, their URL, or nothing
  // From the .env files that a sandbox can see, and what it finds there instead.
  std::vector<Guarded> discovered;
  std::vector<std::string> stand_ins;
};

// Settings and real values, made ready to judge requests. It never changes; a reload makes another.
class Policy : Pinned {
 public:
  // The values of `previous` stay protected, and its placeholders go on working. Throws SetupError.
  Policy(std::shared_ptr<const Settings> settings, Secrets secrets, const Keys& keys,
         const Policy* previous = nullptr);
  Policy(Settings settings, Secrets secrets, const Keys& keys, const Policy* previous = nullptr)
      : Policy(std::make_shared<const Settings>(std::move(settings)), std::move(secrets), keys, previous) {}

  // Rules, then secrets in the head, then its auth headers.
  Judgement judge(const Request& request, Findings earlier = {}) const;
  Verdict judge_trailers(const Fields& trailers, Judgement& judgement) const;
  bool opens_tunnel(const Origin& origin, const Agent& agent = Agent::anyone()) const;
  // For what a flag has opened, of which the policy's own rules are not asked.
  Verdict judge_by_ceilings(const Request& request, const Shown& shown) const;
  // Whether its token's key is still the policy's, or `oidc` still gives it its profile.
  bool takes_token_of(const Agent& agent) const;
  // Whether some rule has a `when`.
  bool turns_on_marks() const { return rules_->turns_on_marks; }
  // Whether the policy keeps quiet about some request to this host.
  bool is_quiet_about(const Host& host) const;
  // Whether a real value may go out with a request to `origin`, and so could come back.
  bool could_echo(const Origin& origin) const;
  // The rules alone, for a request that an earlier policy has admitted.
  OrRefusal<Decision> decide_again(const Request& request, const Shown& shown) const;

  const Settings& settings() const { return *settings_; }
  const std::shared_ptr<const Settings>& shared_settings() const { return settings_; }
  const Secrets& secrets() const { return secrets_; }
  const Keys& keys() const { return keys_; }
  const Limits& limits() const { return settings_->limits; }
  const Keyring& keyring() const { return keyring_; }
  const std::optional<ParentProxy>& parent() const { return secrets_.parent; }
  const Detector& detector() const { return detector_; }
  const Echoes& echoes() const { return echoes_; }

 private:
  // Those of the policy, or of a ceiling.
  struct Rules {
    explicit Rules(const Settings& its_settings);
    Decision decide(const Request& request) const;

    const Settings* settings;
    RuleSet all;
    RuleSet quiet;
    bool turns_on_marks;
    std::vector<Rules> ceilings;
  };

  Decision under_ceilings(Decision decision, const Request& request) const;
  std::vector<Guarded> guard(const Policy* previous) const;
  std::vector<ProtectedValue> protected_values(bool credentials_only) const;
  Decision decide(const Request& request) const;
  bool stops(const Match& match, OnSecret on_secret) const;
  bool only_warns(const HeadMatch& found, const Request& request, const Decision& decision) const;
  Verdict judge_content(const Request& request, const HeadScan& scan, Judgement& judgement) const;

  std::shared_ptr<const Settings> settings_;
  Secrets secrets_;
  Keys keys_;
  std::vector<std::string> signers_;
  std::shared_ptr<const Rules> rules_;  // shared for as long as the settings are
  Keyring keyring_;

  std::vector<Guarded> guarded_;
  Detector detector_;
  Echoes echoes_;
};

// For what `git`, `graphql` or `mcp` exclude.
Refusal beyond_rights(const Rule& rule, const Error& cause);

}  // namespace postern
