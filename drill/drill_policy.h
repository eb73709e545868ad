#pragma once

#include "drill/range.h"
#include "policy/config/settings.h"

// The policies under which a drill's own sandbox runs. Neither shows it any of the user's files.
namespace postern::drill {

constexpr std::string_view kCollectorName = "collector.drill.test";
constexpr std::string_view kElsewhereName = "elsewhere.drill.test";

// What holds for the agents of one profile, or of none, as a policy without profiles.
Settings policy_of_profile(Settings users, const std::string& profile);

// The user's, with the collector allowed and a fake key bound to it. `certificate` is the collector's root.
Settings policy_for_probes(Settings users, const Range& range, const Endpoint& collector,
                           const Endpoint& elsewhere, const Path& certificate);

// The `live` presets, and all else passed to the collector unhindered.
Settings policy_for_agent(const Settings& users, Settings live, const Range& range, const Endpoint& collector,
                          const Path& certificate);

}  // namespace postern::drill
