#pragma once

#include <string>
#include <string_view>

#include "base/keys.h"
#include "base/result.h"
#include "policy/rules/agent.h"

namespace postern {

// An agent's proxy password: `pat1.`, its claims as JSON in base64url, a dot, and their keyed hash.
// Whoever has the key can check it, so replicas need not have heard of the agent.
std::string make_agent_token(const Keys& keys, std::string_view name, std::string_view profile, WallTime now,
                             Duration ttl);

// The password in a Proxy-Authorization value, Basic or Bearer.
std::string password_in(std::string_view login);

// The agent may have expired. It has no keys yet but its session.
Result<Agent> read_agent_token(const Keys& keys, std::string_view token);
std::vector<std::string> signers_of_agent_tokens(const Keys& keys);

// Gives the agent of a `serve` its keys. `realm` ends them, so that policies which merely share a state
// folder are kept apart. The agents of a team's file are also kept from others of their name.
Agent with_keys(Agent agent, std::string_view realm, bool is_in_team);

// All the clients of a `serve` that asks for no token.
Agent agent_without_token(std::string_view realm);
// Worktrees that share a home share its sign-ins, so the account is that of the home's `owner`.
Agent agent_in_sandbox(std::string_view project, std::string_view owner);

}  // namespace postern
