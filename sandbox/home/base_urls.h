#pragma once

#include <string>

#include "base/files.h"

namespace postern::sandbox {

// Returns a line of "DIALECT BASE_URL" for each model API that the agents' variables and settings name. The
// user's come before those of `project`. Throws SetupError if one is named but cannot be parsed.
std::string find_base_urls(const Path& project);

}  // namespace postern::sandbox
