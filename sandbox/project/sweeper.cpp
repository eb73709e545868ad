#include "sandbox/project/sweeper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/text.h"

namespace postern::sandbox {

Sweeper::Sweeper(const std::function<void()>& prepare, const std::function<void()>& sweep) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "cannot make a socket pair");
  const Fd childs_end(ends[0]);
  lifeline_ = Fd(ends[1]);
  child_ = fork();
  require(child_ >= 0, "cannot start a process");
  if (child_ > 0) return;
  lifeline_ = Fd();
  try {
    prepare();
    if (is_needed(childs_end)) sweep();
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, fmt::format("postern: {}\n", printable(error.what())));
  }
  _exit(0);
}

Sweeper::~Sweeper() {
  lifeline_ = Fd();
  waitpid(child_, nullptr, 0);
}

void Sweeper::await(pid_t init) const {
  send(lifeline_.get(), &init, sizeof init, MSG_NOSIGNAL);
}

void Sweeper::dismiss() const {
  await(0);
}

bool Sweeper::is_needed(const Fd& lifeline) {
  constexpr int kPatienceMilliseconds = 10'000;
  // Out of reach of the terminal's signals, and of the agent's to its process group.
  setsid();
  for (const int number : {SIGPIPE, SIGTERM, SIGHUP}) signal(number, SIG_IGN);
  const Fd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing.get(), stream);

  Fd sandbox;
  for (pid_t init = 0; read(lifeline.get(), &init, sizeof init) > 0;) {
    if (init == 0) return false;
    sandbox = Fd(static_cast<int>(syscall(SYS_pidfd_open, init, 0)));
  }
  pollfd ended{sandbox.get(), POLLIN, 0};
  if (sandbox && syscall(SYS_pidfd_send_signal, sandbox.get(), SIGKILL, nullptr, 0) == 0)
    poll(&ended, 1, kPatienceMilliseconds);
  return true;
}

}  // namespace postern::sandbox
