#pragma once

#include "base/files.h"

namespace postern {

// c-ares, OpenSSL and SQLite open files by name. From here on, such a call that a filter traps is sent to the
// supervisor, whose answer is its result.
void pass_file_calls_to(const Fd& supervisor);

}  // namespace postern
