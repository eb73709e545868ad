#include "policy/credentials/admin_token.h"

#include <fmt/core.h>

#include "base/encoding.h"
#include "cli/admin_client.h"
#include "cli/commands.h"
#include "cli/token.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

struct PersonOptions : AdminOptions {
  std::string name;
  std::string role;
  std::vector<std::string> profiles;
  std::string ttl = "30d";
  bool revoke = false;
};

int revoke_person(const PersonOptions& options) {
  if (options.admin_url.empty()) PolicyFile(options).shared_state(options).check_whole();
  AdminClient(options).ask("DELETE", "/api/people/" + percent_encode(options.name));
  fmt::print("Every admin token that {} has been given so far is void.\n", options.name);
  return 0;
}

int admin_token(const PersonOptions& options) {
  if (!is_plain_name(options.name)) throw SetupError(fmt::format("NAME: {}", kPlainName));
  if (options.revoke) return revoke_person(options);
  if (!options.admin_url.empty())
    throw SetupError("--admin-url is for --revoke; a token is made where the keys are");
  const std::optional<Role> role = parse_role(options.role);
  if (!role) throw SetupError("give --role viewer, approver or admin");
  const Result<Duration> ttl = parse_duration(options.ttl);
  if (!ttl) throw SetupError("--ttl: " + ttl.error().message);
  const PolicyFile file(options);
  if (!options.profiles.empty()) {
    const Settings settings = file.read();
    for (const std::string& profile : options.profiles) {
      if (profile.empty()) throw SetupError("--profile: it is empty");
      check_profile(profile, settings);
    }
  }
  const StateFolder state = file.shared_state(options);
  check_keys_fit(state);
  const WallTime now = wall_now();
  fmt::print("{}\n",
             make_admin_token(state.keys(), {options.name, *role, options.profiles, now, now + *ttl}));
  return 0;
}

}  // namespace

void add_admin_token(const Flags& parent) {
  const auto [flags, options] =
      add_remote(parent, "admin-token", "Print a person's password for the console and the API", admin_token);
  flags.text("NAME", options.name, "", "Their name, as the audit will show it").required();
  flags.text("--role", options.role, "ROLE",
             "A viewer looks, an approver also answers, an admin also revokes");
  flags.repeated("--profile", options.profiles, "P", "Only for this profile's agents; repeatable");
  flags.text("--ttl", options.ttl, "TIME", "How long the token works (default: 30d)");
  flags.toggle("--revoke", options.revoke, "Void all of their tokens instead").excludes("--role");
}

}  // namespace postern::cli
