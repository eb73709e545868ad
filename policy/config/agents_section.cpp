#include <fmt/core.h>

#include "policy/config/lint.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern::sections {
namespace {

using yaml::Node;

CredentialSettings* credential_named(const std::string& name, Settings& settings) {
  const auto found = std::ranges::find(settings.credentials, name, &CredentialSettings::name);
  return found != settings.credentials.end() ? &*found : nullptr;
}

void give(CredentialSettings& credential, const std::string& profile) {
  if (!credential.is_reserved) credential.profiles->push_back(profile);
}

void give_listed(const Node& names, const std::string& profile, Settings& settings) {
  for (const Node& name : names.items()) {
    name.checked(check_variable_name(name.text()));
    CredentialSettings* credential = credential_named(name.text(), settings);
    if (credential == nullptr)
      name.fail(fmt::format("there is no credential {} under `credentials`, or in a preset", name.text()));
    give(*credential, profile);
    if (!credential->is_for({.profile = profile}))
      name.fail(fmt::format("the `profiles` of {} ({}) leave this one out", name.text(), credential->place));
  }
}

void read_profiles(const std::vector<Node>& profiles, const PresetContext& context, Settings& settings) {
  std::vector<std::vector<Preset>> presets;
  for (const Node& profile : profiles) {
    if (!is_plain_name(profile.key())) profile.fail(kPlainName);
    profile.allow_keys(keys_of("profile"));
    settings.profiles.insert(profile.key());
    add_credentials(presets.emplace_back(read_grants(profile, profile.key(), context, settings)), settings);
  }
  for (CredentialSettings& credential : settings.credentials) {
    if (!credential.profiles) credential.profiles.emplace();
  }
  for (size_t i = 0; i < profiles.size(); ++i) {
    for (const PresetCredential& given : credentials_of(presets[i]))
      give(*credential_named(given.name, settings), profiles[i].key());
    if (const Node* names = profiles[i].find("credentials")) give_listed(*names, profiles[i].key(), settings);
  }
  check_tunnels(settings);
}

template <class T>
void move_to(std::vector<T>& all, std::vector<T>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

// Apart from the rest, so that nothing stays of a file that fails.
Settings read_team(const Path& file, const std::string& text, PresetContext context, const Settings& top) {
  // So that no team can hold up a reload.
  constexpr size_t kLargest = 1 << 20;
  constexpr ptrdiff_t kMostTunnels = 256;
  if (text.size() > kLargest) throw SetupError(file.string() + ": a team's file has at most 1 MiB");
  const std::string name = file.stem();
  const Node root = Node::parse(text, file.string());
  if (!is_plain_name(name)) root.fail(fmt::format("the file names its profile, and {}", kPlainName));
  if (top.profiles.contains(name)) root.fail(fmt::format("there is a profile `{}` already", name));
  if (const Node* credentials = root.find("credentials"))
    credentials->fail("a team's file names no credential; it gets those whose `profiles` name it");
  root.allow_keys(keys_of("team"));
  expect(root.find("version"), "1");
  Settings team;
  context.inputs.reset();
  read_grants(root, name, context, team);
  if (const Node* tests = root.find("tests")) team.tests = read_tests(*tests);
  for (PolicyTest& test : team.tests) test.profile = name;
  for (Rule& rule : team.rules) rule.is_of_team = true;
  if (std::ranges::count(team.rules, true, &Rule::opens_tunnel) > kMostTunnels)
    root.fail(fmt::format("a team's file has at most {} tunnels", kMostTunnels));
  check_tunnels(top, team.rules);
  return team;
}

void read_teams(const Node& patterns, const PresetContext& context, Settings& settings) {
  using Kind = PolicyInputs::Kind;
  if (!context.inputs) patterns.fail("no file can be read here");
  Settings all;
  const auto take = [&](const Path& file, Kind version) {
    return try_setup([&] {
      const Result<std::string> text = context.inputs->read(version, file);
      if (!text) throw SetupError(text.error().message);
      Settings team = read_team(file, *text, context, settings);
      move_to(all.rules, team.rules);
      move_to(settings.quiet_rules, team.quiet_rules);
      move_to(settings.logins, team.logins);
      move_to(settings.models, team.models);
      move_to(settings.tests, team.tests);
      settings.teams.emplace(file.stem(), file);
      settings.profiles.insert(file.stem());
    });
  };
  for (const Node& pattern : patterns.items()) {
    const std::string listing = pattern.checked(
        context.inputs->read(Kind::kListing, read_path(pattern, settings.file.parent_path())));
    for (const std::string_view file : split(listing, '\n')) {
      const Status read = file.empty() ? Ok{} : take(file, Kind::kFile);
      if (read) continue;
      settings.team_errors.emplace(file, read.error().message);
      static_cast<void>(take(file, Kind::kLastGood));
    }
  }
  move_to(settings.rules, all.rules);
}

void read_claims(const Node& node, const std::vector<std::string>& path,
                 std::vector<IssuerSettings::Claim>& claims) {
  for (const Node& entry : node.entries()) {
    std::vector<std::string> inner = path;
    inner.push_back(entry.key());
    if (entry.is_map()) {
      read_claims(entry, inner, claims);
    } else if (claims.emplace_back(IssuerSettings::Claim{inner, entry.texts()}).patterns.empty()) {
      entry.fail("a claim needs a value, or a list of them");
    }
  }
}

IssuerSettings read_issuer(const Node& node, const Settings& settings) {
  require_map(node, "issuer: https://kubernetes.default.svc");
  node.allow_keys(keys_of("issuer"));
  IssuerSettings issuer{.issuer = node.get("issuer").text(), .audience = node.get("audience").text()};
  if (const Node* name = node.find("name")) issuer.name_claim = name->text();
  if (const Node* profile = node.find("profile")) {
    issuer.profile = profile->text();
    // A team's file may come and go.
    if (!is_plain_name(issuer.profile)) profile->fail(kPlainName);
  }
  const Node* jwks = node.find("jwks");
  if (jwks == nullptr || !jwks->is_map()) read_secure_url(jwks != nullptr ? *jwks : node.get("issuer"));
  if (jwks != nullptr) issuer.jwks = read_url_source(*jwks, "JWKS", settings.file.parent_path());
  if (const Node* claims = node.find("claims")) read_claims(*claims, {}, issuer.claims);
  const auto narrows = [](const IssuerSettings::Claim& claim) {
    return claim.path.front() != "iss" && claim.path.front() != "aud" &&
           std::ranges::all_of(claim.patterns,
                               [](std::string_view text) { return text.find_first_not_of('*') != kNowhere; });
  };
  if (std::ranges::none_of(issuer.claims, narrows))
    node.fail(
        "anyone may be able to get this issuer's tokens; narrow them, as in `claims: {sub: 'repo:acme/*'}`");
  return issuer;
}

}  // namespace

void read_agents(const Node& node, PresetContext context, Settings& settings) {
  node.allow_keys(keys_of("agents"));
  settings.auth = is_other(&node.get("auth"), "none", "token") ? Auth::kToken : Auth::kNone;
  context.flagged.clear();
  const Node none;
  const auto given = [&](std::string_view key) -> const Node& {
    const Node* found = node.find(key);
    if (found == nullptr || found->items().empty() || (found->is_map() && found->entries().empty()))
      return none;
    if (settings.auth != Auth::kToken)
      found->fail("only a token can say which profile an agent has; write `auth: token`");
    return *found;
  };
  const Node& teams = given("profiles_from");
  if (!given("profiles").is_null() || !teams.is_null())
    read_profiles(given("profiles").entries(), context, settings);
  if (!teams.is_null()) read_teams(teams, context, settings);
  for (const Node& issuer : given("oidc").items()) settings.issuers.push_back(read_issuer(issuer, settings));
}

}  // namespace postern::sections
