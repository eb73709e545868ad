#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace postern::sandbox {

// Looks only in the system's folders: PATH may list one that an agent has written to.
std::optional<Path> system_program(std::string_view name);
// Throws SetupError, naming the package to install.
Path find_system_program(std::string_view name, std::string_view package);

// A file in memory, to be read from its start.
Fd memory_file(std::string_view content);

std::vector<std::string> as_environment(const std::map<std::string, std::string>& variables);

// Replaces this process, or throws SetupError.
[[noreturn]] void execute(std::vector<std::string> arguments, std::vector<std::string> environment);
// No other descriptor but the standard streams survives that.
void inherit_only(const std::vector<int>& descriptors);

struct Invocation {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::string input;
  std::chrono::milliseconds patience = std::chrono::seconds(10);  // then it is killed
  size_t longest_output = 4 << 20;
  // If there is one, it reads the output from this descriptor as that comes, for as long as it takes.
  std::function<void(int)> reader;
};

struct Outcome {
  std::string output;    // also of a program that has failed
  Status status = Ok{};  // with its complaint
};

// Runs a program in /.
Outcome run_program(Invocation invocation);
// Its stdout, or else its complaint.
Result<std::string> output_of(std::vector<std::string> arguments, std::vector<std::string> environment);

// Runs a program to its end. Throws SetupError with `what` and its complaint if it fails.
void run_helper(const std::vector<std::string>& arguments, std::string_view what);

}  // namespace postern::sandbox
