#include "cli/token.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/encoding.h"
#include "cli/commands.h"
#include "policy/credentials/agent_token.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

int token(const TokenOptions& options) {
  const PolicyFile file(options);
  fmt::print("{}\n", token_for(options, file.read(), file.shared_state(options)));
  return 0;
}

}  // namespace

void check_keys_fit(const StateFolder& state) {
  state.check_whole();
  if (!state.is_in_fleet()) return;
  // A token can be made where Redis is out of reach.
  const Result<std::string> known = state.open_store()->get(state::kFleet, "keys");
  if (known && !known->empty() && !known->contains(to_hex(state.keys().first("membership")))) {
    throw SetupError(
        "no replica has the first of these `keys`, so none would take the token. Give them the key first, as "
        "a later line of `keys: {list: FILE}`");
  }
}

void check_profile(const std::string& profile, const Settings& settings) {
  if (profile.empty() || std::ranges::contains(settings.profiles, profile)) return;
  throw SetupError(fmt::format(
      "the policy has no profile `{}`; it has {}", printable(profile),
      settings.profiles.empty() ? "none" : fmt::format("{}", fmt::join(settings.profiles, ", "))));
}

std::string token_for(const TokenOptions& options, const Settings& settings, const StateFolder& state) {
  if (!is_plain_name(options.agent)) throw SetupError(fmt::format("AGENT: {}", kPlainName));
  if (settings.auth != Auth::kToken)
    throw SetupError("the policy asks for no tokens; write `agents: {auth: token}` in it");
  check_profile(options.profile, settings);
  const Result<Duration> ttl = parse_duration(options.ttl);
  if (!ttl) throw SetupError("--ttl: " + ttl.error().message);
  check_keys_fit(state);
  return make_agent_token(state.keys(), options.agent, options.profile, wall_now(), *ttl);
}

void add_token_flags(const Flags& flags, TokenOptions& options) {
  flags.text("--profile", options.profile, "P", "The agent's profile in the policy");
  flags.text("--ttl", options.ttl, "TIME", "How long the token works (default: 8h)");
}

void add_token(const Flags& parent) {
  const auto [flags, options] = parent.add("token", "Print an agent's proxy password", token);
  flags.text("AGENT", options.agent, "", "Its name, as the audit will show it").required();
  add_token_flags(flags, options);
}

}  // namespace postern::cli
