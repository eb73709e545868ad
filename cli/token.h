#pragma once

#include <string>

#include "cli/flags.h"
#include "policy/config/settings.h"
#include "proxy/supervisor/state_folder.h"

namespace postern::cli {

struct TokenOptions : Locations {
  std::string agent;
  std::string profile;
  std::string ttl = "8h";
};

void add_token_flags(const Flags& flags, TokenOptions& options);

// Throws SetupError if no replica would take what is signed with these keys.
void check_keys_fit(const StateFolder& state);
// For --profile, and for --ttl and the agent's name. These throw SetupError.
void check_profile(const std::string& profile, const Settings& settings);
std::string token_for(const TokenOptions& options, const Settings& settings, const StateFolder& state);

}  // namespace postern::cli
