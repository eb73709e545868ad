#pragma once

#include <termios.h>
#include <array>
#include <csignal>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/owned.h"

// What it takes to stand between the user's shell and a command in a sandbox.
namespace postern::sandbox {

inline constexpr std::array kCommandSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
// An exit code is this plus the signal.
constexpr int kSignalled = 128;

// Those, and SIGCHLD. Throws SetupError.
sigset_t block_command_signals();
// A terminal sends Ctrl-C to all in its foreground. `origin` is the signal's si_code.
inline bool has_reached_command(int signal, int origin) {
  return origin == SI_KERNEL && signal != SIGHUP;
}

// `env` enters the folder, gives the command its signals back, and exits with 127 if there is no such
// command.
std::vector<std::string> through_env(const Path& folder, const std::vector<std::string>& command);

class Terminal : Pinned {
 public:
  Terminal();
  // If Postern has failed, the command has had no chance to put the terminal's modes back, so this does.
  ~Terminal();

  bool was_ours() const { return was_ours_; }
  // If a shell inside has taken it, which cannot name the group to give it back to.
  void give_back() const;

 private:
  bool was_ours_;
  termios modes_{};
};

}  // namespace postern::sandbox
