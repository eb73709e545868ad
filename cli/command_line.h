#pragma once

#include <string>
#include <vector>

namespace postern::cli {

constexpr int kBadUsage = 2;

// Runs the command that the words name, and gives its exit code. Throws what stops it.
int dispatch(std::vector<std::string> words);

}  // namespace postern::cli
