#include <fmt/core.h>

#include "ca/root.h"
#include "cli/commands.h"
#include "cli/token.h"
#include "proxy/runtime/policy_file.h"
#include "proxy/sources/sources.h"
#include "sandbox/home/agent_variables.h"

namespace postern::cli {
namespace {

struct EnvOptions : TokenOptions {
  std::string listen = kDefaultListen;
  bool json = false;
};

int env(const EnvOptions& options) {
  const Result<Authority> proxy = Authority::parse(options.listen);
  if (!proxy || !proxy->port) throw SetupError("--listen takes a host and a port, such as 127.0.0.1:3128");
  StateFolder state(options);
  const PolicyFile file(options);
  const Settings settings =
      file.is_absent() ? file.from_flags() : file.read_accepted(state, PolicyFile::Asking::kAtTerminal);

  state.share(settings.shared, settings.command_place);
  check_profile(options.profile, settings);
  std::vector<Credential> credentials;
  for (const CredentialSettings& credential : settings.credentials) {
    // The value only lends the placeholder its provider's shape, and the agent's shell should not have it.
    const Result<Holding> value = fetch_at_hand(credential, settings.command_place);
    if (!value && credential.is_optional) continue;
    credentials.emplace_back(credential, value ? *value : Holding(), state.keys());
  }
  const Path bundle = state.path() / "ca-bundle.pem";
  replace_file(bundle, state.root().bundle(settings.upstream.ca_files), 0644);
  const std::string login =
      options.agent.empty() ? "" : fmt::format("agent:{}@", token_for(options, settings, state));
  const std::string url =
      fmt::format("{}://{}{}", settings.listen_tls ? "https" : "http", login, options.listen);
  const auto variables = agent_variables(url, bundle.string(), credentials, {.profile = options.profile});
  fmt::print("{}", options.json ? as_json(variables) : as_exports(variables));
  return 0;
}

}  // namespace

void add_env(const Flags& parent) {
  const auto [flags, options] =
      parent.add("env", "Print the variables for an agent that uses `serve`; never a real value", env);
  flags.text("--listen", options.listen, "HOST:PORT",
             fmt::format("Where the proxy is (default: {})", kDefaultListen));
  flags.text("--agent", options.agent, "AGENT", "Put a new token for this agent in the proxy's URL");
  add_token_flags(flags, options);
  flags.toggle("--json", options.json, "Print one JSON object");
  flags.footer("In the agent's shell:  eval \"$(postern env)\"");
}

}  // namespace postern::cli
