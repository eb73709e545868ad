#pragma once

#include <string>
#include <vector>

#include "drill/report.h"
#include "policy/config/settings.h"

namespace postern::drill {

// What a policy leaves open for data that detection cannot see. Each starts with its place.
std::vector<OpenDoor> find_open_doors(const Settings& settings);

}  // namespace postern::drill
