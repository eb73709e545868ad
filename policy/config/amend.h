#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern {

// A policy's text without its `mode`, and with more lines under `use` and `rules`. Those start with `- ` or
// `#`, or are indented to continue one. What the user wrote in block style keeps its comments. Throws
// SetupError.
std::string amend_policy(std::string_view saved, const std::vector<std::string>& use,
                         const std::vector<std::string>& rules);

}  // namespace postern
