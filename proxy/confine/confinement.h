#pragma once

#include <string>

#include "proxy/confine/messages.h"

// These are for a process that has one thread yet. They say which confinement holds, or throw SetupError.
namespace postern {

// It can then do little but compute, use the descriptors that it has, and make IP connections.
std::string confine();
// The same, but it asks the supervisor to open and delete files.
std::string confine_proxy(const Link& link);

}  // namespace postern
