#pragma once

#include <string>
#include <vector>

#include "policy/config/settings.h"

namespace postern {

// Whether it covers hosts that anyone can register.
bool is_open_to_anyone(const HostPattern& host);

// Throws SetupError if a tunnel lacks its port, or would void a rule or a credential that has to see into it.
void check_tunnels(const Settings& settings);
// The same for the rules of a team that is to be added.
void check_tunnels(const Settings& settings, const std::vector<Rule>& teams);

// What is valid but risky, or has no effect. Each warning starts with its place.
std::vector<std::string> lint(const Settings& settings);

// The part of it that concerns models' APIs which would reach anywhere for the agent.
std::vector<std::string> lint_models(const Settings& settings);

// The part of it that concerns credentials which no rule lets the agent use.
std::vector<std::string> lint_unreachable_credentials(const Settings& settings);

}  // namespace postern
