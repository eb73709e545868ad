#include "sandbox/linux/foreground.h"

#include <unistd.h>

#include <exception>

#include "sandbox/linux/process.h"

namespace postern::sandbox {

sigset_t block_command_signals() {
  sigset_t signals{};
  sigaddset(&signals, SIGCHLD);
  for (const int number : kCommandSignals) sigaddset(&signals, number);
  require(signal(SIGCHLD, SIG_DFL) != SIG_ERR && sigprocmask(SIG_BLOCK, &signals, nullptr) == 0,
          "cannot take signals");
  return signals;
}

std::vector<std::string> through_env(const Path& folder, const std::vector<std::string>& command) {
  std::vector<std::string> words = {
      find_system_program("env", "coreutils"),   "--chdir", folder,
      "--default-signal=INT,QUIT,TERM,HUP,PIPE", "--",      "PWD=" + folder.string()};
  words.append_range(command);
  return words;
}

Terminal::Terminal() : was_ours_(tcgetpgrp(STDIN_FILENO) == getpgrp()) {
  tcgetattr(STDIN_FILENO, &modes_);
}

Terminal::~Terminal() {
  if (std::uncaught_exceptions() == 0 || !was_ours_) return;
  give_back();
  if (tcgetpgrp(STDIN_FILENO) == getpgrp()) tcsetattr(STDIN_FILENO, TCSANOW, &modes_);
}

void Terminal::give_back() const {
  const pid_t holder = tcgetpgrp(STDIN_FILENO);
  if (was_ours_ && holder != getpgrp() && kill(-holder, 0) != 0 && signal(SIGTTOU, SIG_IGN) != SIG_ERR)
    tcsetpgrp(STDIN_FILENO, getpgrp());
}

}  // namespace postern::sandbox
