#pragma once

#include <string>
#include <string_view>

#include "policy/policy.h"

namespace postern {

// Postern answers for this host itself.
constexpr std::string_view kBriefingHost = "postern.internal";

// Tells an agent what it may reach and how to ask for more, so that it need not look for ways round.
std::string briefing(const Policy& policy, const Agent& agent);

}  // namespace postern
