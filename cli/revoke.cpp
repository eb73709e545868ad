#include <fmt/core.h>

#include "base/encoding.h"
#include "cli/admin_client.h"
#include "cli/commands.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

struct RevokeOptions : AdminOptions {
  std::string agent;
  std::string profile;
  bool undo = false;
};

int revoke(const RevokeOptions& options) {
  if (options.admin_url.empty()) PolicyFile(options).shared_state(options).check_whole();
  AdminClient(options).ask(options.undo ? "DELETE" : "POST",
                           "/api/revocations/" + percent_encode(options.agent),
                           signed_by_user().add("profile", options.profile));
  const std::string scope = options.profile.empty() ? "" : " for the profile " + options.profile;
  if (options.undo) {
    fmt::print("The OIDC tokens of {}{} are accepted again. Revoked tokens from `postern token` stay void.\n",
               options.agent, scope);
  } else {
    fmt::print(
        "Every token that {} has been given so far{} is void. Newer OIDC tokens are refused too, until "
        "--undo.\n",
        options.agent, scope);
  }
  return 0;
}

}  // namespace

void add_revoke(const Flags& parent) {
  const auto [flags, options] =
      add_remote(parent, "revoke", "Void an agent's tokens, and cut what it has open", revoke);
  flags.text("AGENT", options.agent, "", "Its name").required();
  flags.text("--profile", options.profile, "P", "Only in this profile (default: in all)");
  flags.toggle("--undo", options.undo, "Accept its OIDC tokens again");
}

}  // namespace postern::cli
