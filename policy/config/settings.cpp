#include "policy/config/settings.h"

#include <fmt/core.h>
#include <array>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/config/lint.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern {
namespace {

using sections::is_other;
using sections::short_hash;
using yaml::Node;

Pattern flag_pattern(std::string_view flag, std::string_view text) {
  Result<Pattern> pattern = Pattern::parse(text);
  if (!pattern) throw SetupError(fmt::format("{}: {}", flag, pattern.error().message));
  return std::move(*pattern);
}

template <class T>
void append(std::vector<T>& to, std::vector<T> more) {
  std::ranges::move(more, std::back_inserter(to));
}

Fallback read_fallback(const Node& root) {
  const Fallback enforced = is_other(root.find("default"), "deny", "ask") ? Fallback::kAsk : Fallback::kDeny;
  return is_other(root.find("mode"), "enforce", "observe") ? Fallback::kObserve : enforced;
}

ApprovalSettings read_approvals(const Node& node, const Path& folder) {
  node.allow_keys(keys_of("approvals"));
  ApprovalSettings approvals;
  if (const Node* timeout = node.find("timeout"))
    approvals.timeout = timeout->checked(parse_duration(timeout->text()));
  if (const Node* webhook = node.find("webhook")) {
    if (!webhook->is_map()) webhook->checked(Url::parse(webhook->text()));
    approvals.webhook = sections::read_url_source(*webhook, "WEBHOOK_URL", folder);
  }
  return approvals;
}

std::string read_log_level(const Node& node) {
  std::string level = lowered(node.text());
  if (!is_any_of_ignoring_case(level, std::array{"error", "warn", "info", "debug"}))
    node.fail("`log_level` is `error`, `warn`, `info` or `debug`");
  return level;
}

std::optional<Duration> read_audit(const Node& node) {
  node.allow_keys(keys_of("audit"));
  const Node* keep = node.find("keep");
  return keep != nullptr ? std::optional(keep->checked(parse_duration(keep->text()))) : std::nullopt;
}

void check_tests(const Settings& settings) {
  for (const PolicyTest& test : settings.tests) {
    if (!test.profile.empty() && !settings.profiles.contains(test.profile) && settings.team_errors.empty())
      throw SetupError(fmt::format("{}: there is no profile `{}`", test.place, printable(test.profile)));
  }
}

}  // namespace

bool UpstreamSettings::goes_direct(const Origin& origin) const {
  const auto exempts = [&](const Pattern& pattern) {
    return pattern.host.matches(origin.host) && pattern.port.value_or(origin.port) == origin.port;
  };
  // To the parent, loopback would be its own.
  const bool is_here = origin.host.is_localhost() ||
                       (origin.host.address() && classify(*origin.host.address()) == AddressClass::kLoopback);
  return !proxy || is_here || hosts.contains(origin.host.str()) || std::ranges::any_of(no_proxy, exempts);
}

Authority UpstreamSettings::place_of(const Origin& origin) const {
  const auto found = hosts.find(origin.host.str());
  if (found == hosts.end()) return {origin.host, origin.port};
  return {found->second.host, found->second.port.value_or(origin.port)};
}

Settings Settings::parse(std::string_view text, const Path& file, const PresetContext& presets) {
  const Node root = Node::parse(text, file.string());

  root.allow_keys(keys_of("policy"));
  if (root.find("version") == nullptr)
    root.fail("the key `version` is missing; start the file with `version: 1`");
  sections::expect(root.find("version"), "1");

  Settings settings{.file = std::filesystem::absolute(file).lexically_normal(),
                    .hash = short_hash(as_plain_utf8(text))};
  const Path folder = settings.file.parent_path();
  settings.command_place.folder = folder;
  if (const Node* node = root.find("credentials"))
    settings.credentials = sections::read_credentials(*node, folder);
  if (const Node* node = root.find("logins")) settings.logins = sections::read_logins(*node);
  if (const Node* node = root.find("inspect")) settings.inspect = InspectSettings::read(*node, folder);
  if (const Node* node = root.find("upstream")) settings.upstream = sections::read_upstream(*node, folder);
  if (const Node* node = root.find("sandbox")) settings.sandbox = sections::read_sandbox(*node, folder);
  if (const Node* node = root.find("limits")) settings.limits = Limits::read(*node);
  if (const Node* node = root.find("tests")) settings.tests = sections::read_tests(*node);
  if (const Node* node = root.find("approvals")) settings.approvals = read_approvals(*node, folder);
  if (const Node* node = root.find("listen_tls")) settings.listen_tls = KeyPair::read(*node, folder);
  if (const Node* node = root.find("admin_tls")) settings.admin_tls = KeyPair::read(*node, folder);
  if (const Node* node = root.find("audit")) settings.audit_keep = read_audit(*node);
  if (const Node* node = root.find("log_level")) settings.log_level = read_log_level(*node);
  settings.shared = SharedSettings::read(root, folder);
  settings.fallback = read_fallback(root);
  sections::add_credentials(sections::read_grants(root, "", presets, settings), settings);
  check_tunnels(settings);
  if (const Node* node = root.find("agents")) sections::read_agents(*node, presets, settings);
  sections::read_ceilings(root.find("ceiling"), presets, settings);
  check_tests(settings);
  settings.inputs = presets.inputs;
  if (!presets.inputs) return settings;
  for (const auto& [name, content] : presets.inputs->all(PolicyInputs::Kind::kFile))
    settings.hash = short_hash(settings.hash + as_plain_utf8(content));
  return settings;
}

std::vector<const Source*> Settings::sources() const {
  std::vector<const Source*> all;
  for (const CredentialSettings& credential : credentials) {
    all.push_back(&credential.from);
    append(all, credential.from.inputs());
  }
  for (const ProtectedSource& entry : inspect.protect) all.push_back(&entry.source);
  for (const IssuerSettings& issuer : issuers) {
    if (issuer.jwks) all.push_back(&*issuer.jwks);
  }
  for (const std::optional<Source>* source :
       {&upstream.proxy, &approvals.webhook, &shared.redis, &shared.keys}) {
    if (*source) all.push_back(&**source);
  }
  return all;
}

void Settings::add_allow_flag(std::string_view pattern) {
  Rule& rule = rules.emplace_back(
      Rule{.action = Action::kAllow, .pattern = flag_pattern("--allow", pattern), .place = "--allow"});
  rule.opens_tunnel = rule.pattern.scheme == Scheme::kTcp;
  check_tunnels(*this);
  hash = short_hash(fmt::format("{} --allow {}", hash, pattern));
}

void Settings::add_secret_flag(std::string_view name_at_host) {
  // The text is never repeated: `--secret $KEY@host` is an easy slip.
  const size_t at = name_at_host.find('@');
  const std::string name(name_at_host.substr(0, at));
  if (at == kNowhere || !sections::check_variable_name(name)) {
    throw SetupError("--secret: expected a variable's name and a host, as in API_KEY@api.example.com");
  }
  auto credential = std::ranges::find(credentials, name, &CredentialSettings::name);
  if (credential == credentials.end()) {
    credential =
        credentials.insert(credential, {.name = name, .from = {.variable = name}, .place = "--secret"});
  }
  credential->hosts.push_back(flag_pattern("--secret", name_at_host.substr(at + 1)));
  credential->is_optional = false;
  check_tunnels(*this);
  hash = short_hash(fmt::format("{} --secret {}", hash, name_at_host));
}

}  // namespace postern
