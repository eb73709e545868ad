#include "policy/credentials/agent_token.h"

#include <fmt/core.h>

#include <optional>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/json_value.h"
#include "base/text.h"
#include "policy/inspect/head_inspector.h"

namespace postern {
namespace {

constexpr std::string_view kPurpose = "agent token";
constexpr std::string_view kPrefix = "pat1.";

std::string new_session() {
  return "session " + to_hex(random_bytes(8));
}

}  // namespace

std::string make_agent_token(const Keys& keys, std::string_view name, std::string_view profile, WallTime now,
                             Duration ttl) {
  JsonObject claims;
  claims.add("agent", name)
      .add("profile", profile)
      .add("issued", to_millis(now))
      .add("expires", to_millis(now + ttl));
  return keys.sign(kPurpose,
                   std::string(kPrefix) + to_base64url(claims.add("id", to_hex(random_bytes(8))).str()));
}

std::string password_in(std::string_view login) {
  const std::optional<std::string> basic = basic_login(login);
  return basic ? basic->substr(basic->find(':') + 1) : std::string(login.substr(login.rfind(' ') + 1));
}

Result<Agent> read_agent_token(const Keys& keys, std::string_view token) {
  const auto [signed_part, key] = keys.verify(kPurpose, token);
  const Error invalid{"The proxy password is not a token of this Postern's"};
  if (!signed_part.starts_with(kPrefix)) return invalid;
  const Result<JsonValue> claims =
      JsonValue::parse(from_base64(signed_part.substr(kPrefix.size())).value_or(""));
  if (!claims) return invalid;
  return Agent{.name = (*claims)["agent"].text(),
               .profile = (*claims)["profile"].text(),
               .session = "session " + (*claims)["id"].text(),
               .proof = Agent::Proof::kToken,
               .signer = sha256(key),
               .issued = from_millis((*claims)["issued"].number()),
               .expires = from_millis((*claims)["expires"].number())};
}

std::vector<std::string> signers_of_agent_tokens(const Keys& keys) {
  std::vector<std::string> signers = keys.all(kPurpose);
  for (std::string& signer : signers) signer = sha256(signer);
  return signers;
}

Agent with_keys(Agent agent, std::string_view realm, bool is_in_team) {
  const std::string kind = is_in_team ? "team " + agent.profile : "agent";
  agent.bearer = agent.account = trim(fmt::format("{} {} {}", kind, agent.name, realm));
  agent.scope = trim(fmt::format("profile {} {}", agent.profile.empty() ? "-" : agent.profile, realm));
  return agent;
}

Agent agent_without_token(std::string_view realm) {
  return with_keys({.session = new_session()}, realm, false);
}

Agent agent_in_sandbox(std::string_view project, std::string_view owner) {
  const std::string session = new_session();
  return {.account = fmt::format("project {}", owner),
          .bearer = session,
          .scope = fmt::format("project {}", project),
          .session = session,
          .proof = Agent::Proof::kSandbox};
}

}  // namespace postern
