#include "drill/child.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace postern::drill {

namespace {

sigset_t ending_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

}  // namespace

Child::Child(const std::function<int()>& main) {
  const sigset_t signals = ending_signals();
  require(sigprocmask(SIG_BLOCK, &signals, nullptr) == 0, "cannot take signals");
  pid_ = fork();
  require(pid_ >= 0, "cannot start a process");
  if (pid_ > 0) return;
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  int code = 125;
  try {
    code = main();
  } catch (const std::exception& error) {
    fmt::print(stderr, "postern: {}\n", error.what());
  }
  _exit(code);
}

Child::~Child() {
  if (code_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<int> Child::wait(std::chrono::milliseconds patience) {
  constexpr auto kPause = std::chrono::milliseconds(10);
  for (int status = 0; !code_; patience -= kPause) {
    if (waitpid(pid_, &status, WNOHANG) == pid_)
      return code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (patience.count() <= 0) break;
    const sigset_t signals = ending_signals();
    const timespec pause{0, std::chrono::nanoseconds(kPause).count()};
    siginfo_t signal{};
    // The terminal's have reached the child already, which may take Ctrl-C for a key.
    if (sigtimedwait(&signals, &signal, &pause) < 0 ||
        (signal.si_code == SI_KERNEL && signal.si_signo == SIGINT))
      continue;
    kill(pid_, std::exchange(was_interrupted_, true) ? SIGKILL : SIGTERM);
  }
  return code_;
}

}  // namespace postern::drill
