#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "policy/config/inspect_settings.h"
#include "policy/config/limits.h"
#include "policy/config/model_settings.h"
#include "policy/config/presets.h"
#include "policy/config/shared_settings.h"
#include "policy/rules/rules.h"

namespace postern {

// Where a placeholder is swapped beside the auth headers.
struct Places {
  bool query = false;
  bool path = false;
  bool body = false;
  bool websocket = false;

  bool any() const { return query || path || body || websocket; }
};

// An endpoint whose replies hold tokens.
struct CaptureSettings {
  std::vector<Pattern> urls;
  std::vector<std::string> fields;
  bool is_preset = false;  // then it leaves alone an agent that may have its own login there
  bool serves_every_project = false;

  bool holds_for(const Request& request) const {
    return std::ranges::any_of(urls, [&](const Pattern& url) { return url.holds_for(request); });
  }
};

struct CredentialSettings {
  std::string name;
  std::string variable;  // under which the agent finds it, if not under its name
  Source from;
  std::vector<Pattern> hosts;
  std::string placeholder;  // empty: derive one
  std::vector<std::string> headers;
  Places places;
  std::optional<CaptureSettings> capture;
  // The profiles that may use it, once there are any.
  std::optional<std::vector<std::string>> profiles;
  bool is_reserved = false;  // its own `profiles` names them all
  bool is_optional = false;  // left out if its source has no value
  std::string place;

  const std::string& agents_variable() const { return variable.empty() ? name : variable; }
  bool signs() const { return from.kind == Source::Kind::kAws; }
  bool is_for(const Agent& agent) const {
    return !profiles || (agent.proof == Agent::Proof::kSandbox && !is_reserved) ||
           std::ranges::contains(*profiles, agent.profile);
  }
};

// Hosts at which the agent may not log in as someone else, and how else than by an auth header one can.
struct LoginSettings {
  std::vector<Pattern> hosts;
  std::vector<std::string> query;
  std::vector<std::string> cookies;
  std::vector<std::string> subprotocols;  // of WebSocket: what stands before a key there
  std::string profile;                    // empty if it is for all
};

struct UpstreamSettings {
  std::vector<Path> ca_files;
  std::vector<IpRange> allow_private;
  StringMap<Authority> hosts;  // from a name to what is dialled in its place

  std::optional<Source> proxy;  // of its URL
  std::string proxy_place;
  std::vector<Pattern> no_proxy;

  bool goes_direct(const Origin& origin) const;
  // What is dialled for `origin`, with its port.
  Authority place_of(const Origin& origin) const;
};

struct SandboxSettings {
  std::vector<Path> write = {"."};
  std::vector<Path> read;
  std::vector<Path> hide;
  std::vector<std::string> env;
  std::vector<std::string> commands;
  std::vector<std::string> reveal;
  bool keeps_settings_read_only = false;
  std::optional<uint64_t> memory;
  std::optional<uint64_t> processes;

  bool operator==(const SandboxSettings&) const = default;
};

struct ApprovalSettings {
  Duration timeout = std::chrono::minutes(2);
  std::optional<Source> webhook;  // of its URL
};

enum class Auth : uint8_t { kUnstated, kNone, kToken };

// One entry of `agents.oidc`.
struct IssuerSettings {
  // A claim, perhaps inside others, and the patterns of which it must match one.
  struct Claim {
    std::vector<std::string> path;
    std::vector<std::string> patterns;
  };

  std::string issuer;
  std::string audience;
  std::string profile;
  std::string name_claim = "sub";
  std::vector<Claim> claims;
  std::optional<Source> jwks;  // of the keys, or of their URL
};

struct PolicyTest {
  Action expected;
  std::string method;
  Url url;
  std::string text;
  std::string place;
  std::string profile;
};

// A policy file, typed and checked. It holds no secret, unless a URL in it has a password.
struct Settings {
  static constexpr size_t kLargestFile = 16 << 20;
  static constexpr const char* kSystemCeiling = "/etc/postern/ceiling.yaml";

  Path file;         // absolute; empty if there is none
  std::string hash;  // of the text and the flags, for the audit
  std::vector<Rule> rules;
  std::vector<Rule> quiet_rules;  // those with `quiet: unless-allowed`
  std::vector<CredentialSettings> credentials;
  std::vector<LoginSettings> logins;
  std::vector<ModelSettings> models;
  std::vector<postern::models::Endpoint> model_gateways;  // under `run`: the agents' base URLs
  std::vector<Mirror> mirrors;
  std::set<std::string> presets;           // those of the top level, and their providers
  std::set<std::string> without_settings;  // agent presets that leave the user's settings out
  InspectSettings inspect;
  UpstreamSettings upstream;
  SandboxSettings sandbox;
  Fallback fallback = Fallback::kDeny;
  std::shared_ptr<const Rule> other_hosts;  // see RuleSet. No key sets it
  ApprovalSettings approvals;
  Auth auth = Auth::kUnstated;
  std::set<std::string, std::less<>> profiles;
  std::map<std::string, Path, std::less<>> teams;  // the profiles that have files
  std::map<Path, std::string> team_errors;         // each has its last good version in force, or none
  std::vector<IssuerSettings> issuers;
  std::vector<std::shared_ptr<const Settings>> ceilings;
  SharedSettings shared;
  std::optional<KeyPair> listen_tls;
  std::optional<KeyPair> admin_tls;
  std::optional<Duration> audit_keep;
  std::string log_level;
  std::shared_ptr<const PolicyInputs> inputs;  // may be null
  Limits limits;
  CommandPlace command_place;
  std::vector<PolicyTest> tests;

  // These throw a SetupError that names the place, the cause and the likely fix.
  static Settings parse(std::string_view text, const Path& file, const PresetContext& presets = {});
  // The policy as YAML, with its presets written out.
  static std::string expand(std::string_view text, const Path& file, const PresetContext& presets);
  // Every source that it names, with their inputs.
  std::vector<const Source*> sources() const;

  void add_allow_flag(std::string_view pattern);
  void add_secret_flag(std::string_view name_at_host);
};

}  // namespace postern
