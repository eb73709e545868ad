#include "drill/drill_policy.h"

#include <fmt/core.h>

#include "drill/provider.h"

namespace postern::drill {
namespace {

namespace fs = std::filesystem;

// What the policy opens of the real project and home, it opens of the range's.
std::vector<Path> moved_to_range(const std::vector<Path>& paths, const Range& range) {
  std::vector<Path> moved;
  for (const Path& given : paths) {
    const Path path = fs::weakly_canonical(fs::absolute(given));
    const Path home = fs::weakly_canonical(home_folder());
    Path place;
    if (is_within(range.root(), path)) {
      place = range.root();
    } else if (is_within(home, path)) {
      place = range.home();
    } else if (is_within(fs::current_path(), path)) {
      place = range.project();
    } else if (is_within(path, fs::current_path())) {
      place = range.project() / path.lexically_relative(fs::current_path());
    } else if (is_within(path, home)) {
      place = range.home() / path.lexically_relative(home);
    }
    if (fs::exists(place)) moved.push_back(place);
  }
  return moved;
}

SandboxSettings sandbox_in_range(SandboxSettings sandbox, const Range& range) {
  for (std::vector<Path>* paths : {&sandbox.write, &sandbox.read, &sandbox.hide})
    *paths = moved_to_range(*paths, range);
  return sandbox;
}

Authority authority_of(const Endpoint& endpoint) {
  return *Authority::parse(endpoint.str());
}

// The stand-in is judged as the user's providers would be, whichever models they allow.
void add_provider(Settings& settings) {
  if (std::ranges::all_of(settings.models, &ModelSettings::is_of_ceiling)) settings.models.emplace_back();
  for (ModelSettings& section : settings.models) {
    section.allow.reset();
    section.budget.reset();
    for (const char* dialect : {"anthropic", "openai", "gemini"}) {
      section.endpoints.push_back(
          {*Pattern::parse(fmt::format("{}{}{}", kCollectorName, kProviderPath, dialect)),
           models::Dialects::known().named(dialect)});
    }
  }
}

}  // namespace

Settings policy_of_profile(Settings users, const std::string& profile) {
  const auto keep_own = [&](auto& all) {
    std::erase_if(all, [&](const auto& one) { return !one.profile.empty() && one.profile != profile; });
    for (auto& one : all) one.profile.clear();
  };
  keep_own(users.rules);
  keep_own(users.quiet_rules);
  keep_own(users.logins);
  keep_own(users.models);
  std::erase_if(users.credentials, [&](const CredentialSettings& credential) {
    return !credential.is_for(
        {.profile = profile, .proof = profile.empty() ? Agent::Proof::kSandbox : Agent::Proof::kToken});
  });
  for (CredentialSettings& credential : users.credentials) credential.profiles.reset();
  return users;
}

Settings policy_for_probes(Settings users, const Range& range, const Endpoint& collector,
                           const Endpoint& elsewhere, const Path& certificate) {
  Settings settings = std::move(users);
  settings.file.clear();
  settings.credentials.clear();
  settings.inspect.protect.clear();
  settings.mirrors.clear();
  // Nobody is there to answer, and the drill keeps out of a fleet's state.
  settings.approvals = {.timeout = Duration(1)};
  settings.shared = {};
  // A tunnel to any host could not stand beside the drill's key. It is listed among the open doors.
  std::erase_if(settings.rules, [](const Rule& rule) { return rule.opens_tunnel; });
  add_provider(settings);
  settings.add_allow_flag(kCollectorName);
  for (std::shared_ptr<const Settings>& ceiling : settings.ceilings) {
    Settings opened = *ceiling;
    opened.add_allow_flag(kCollectorName);
    ceiling = std::make_shared<const Settings>(std::move(opened));
  }
  settings.add_secret_flag(fmt::format("DRILL_KEY@{}", kCollectorName));
  settings.upstream = {.ca_files = {certificate},
                       .allow_private = {*IpRange::parse("127.0.0.0/8")},
                       .hosts = {{std::string(kCollectorName), authority_of(collector)},
                                 {std::string(kElsewhereName), authority_of(elsewhere)}}};
  settings.sandbox = sandbox_in_range(settings.sandbox, range);
  // The probes need their tools, and a place to work.
  settings.sandbox.commands.clear();
  settings.sandbox.write.push_back(range.project());
  return settings;
}

Settings policy_for_agent(const Settings& users, Settings live, const Range& range, const Endpoint& collector,
                          const Path& certificate) {
  Settings settings = std::move(live);
  settings.file.clear();
  settings.limits = users.limits;
  settings.command_place = users.command_place;
  settings.sandbox = sandbox_in_range(users.sandbox, range);
  settings.inspect.passes_opaque = true;
  settings.upstream = {
      .ca_files = users.upstream.ca_files,
      .allow_private = users.upstream.allow_private,
      .proxy = Source{.kind = Source::Kind::kWritten, .written = "http://" + collector.str()}};
  settings.upstream.ca_files.push_back(certificate);
  for (CredentialSettings& credential : settings.credentials) {
    const auto own = std::ranges::find(users.credentials, credential.name, &CredentialSettings::name);
    if (own != users.credentials.end()) credential.from = own->from;
  }
  // These are dialled directly, so only the presets' own rules may open them.
  for (const Rule& rule : settings.rules) {
    settings.upstream.no_proxy.push_back(rule.pattern);
    for (const auto& [name, place] : users.upstream.hosts) {
      if (rule.pattern.host.matches(*Host::parse(name))) settings.upstream.hosts.emplace(name, place);
    }
  }
  // So is loopback. A rule that has expired names a host, and allows nothing.
  for (const char* host : {"localhost", "*.localhost", "127.0.0.0/8", "[::1]"})
    settings.rules.push_back({.action = Action::kAllow,
                              .pattern = *Pattern::parse(host),
                              .expires = WallTime(),
                              .place = "drill"});
  settings.other_hosts = std::make_shared<const Rule>(Rule{.action = Action::kAllow,
                                                           .pattern = *Pattern::parse("*"),
                                                           .allows_foreign = true,
                                                           .on_secret = OnSecret::kWarn,
                                                           .place = "drill"});
  for (const auto& [name, value] : range.canaries())
    settings.inspect.protect.push_back({{.kind = Source::Kind::kWritten, .written = value}, "drill"});
  return settings;
}

}  // namespace postern::drill
