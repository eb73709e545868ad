#pragma once

#include <string>
#include <string_view>

#include "policy/rules/address.h"

namespace postern::cli {

// The value of a flag such as --listen. Throws SetupError.
Endpoint parse_listen(std::string_view flag, const std::string& text);

}  // namespace postern::cli
