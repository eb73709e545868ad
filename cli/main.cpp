#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <span>

#include "base/files.h"
#include "cli/command_line.h"

namespace {

constexpr int kRunFailed = 125;

// If one of these were closed, a key file or a socket could come to stand in its place.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

int main(int argc, char** argv) {
  occupy_standard_streams();
  const std::span arguments(argv + 1, argv + argc);
  try {
    // No core dump, and no debugger or /proc access for other processes of this user.
    postern::require(prctl(PR_SET_DUMPABLE, 0) == 0, "prctl(PR_SET_DUMPABLE) failed");
    const int exit_code = postern::cli::dispatch({arguments.begin(), arguments.end()});
    // Output that a full disk has cut short must not pass for complete. std::cout writes through stdout.
    postern::require(std::fflush(stdout) == 0 && std::ferror(stdout) == 0, "cannot write to stdout");
    return exit_code;
  } catch (const std::exception& error) {
    std::cerr << "postern: " << error.what() << '\n';
    const bool is_run = !arguments.empty() && (std::string_view(arguments.front()) == "run" ||
                                               std::string_view(arguments.front()) == "exec");
    return is_run ? kRunFailed : postern::cli::kBadUsage;
  }
}
