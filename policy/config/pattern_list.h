#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "policy/rules/rules.h"

namespace postern {

// The patterns on one line of a list that a rule names with `{file: PATH}`. The line is a pattern, an entry
// of a hosts file, a comment or empty. Under `deny`, a bare domain becomes a pattern that covers its
// subdomains too.
Result<std::vector<std::string>> parse_list_line(std::string_view line, Action action);

}  // namespace postern
