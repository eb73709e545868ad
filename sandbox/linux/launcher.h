#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "base/owned.h"
#include "sandbox/linux/foreground.h"
#include "sandbox/linux/masks.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/linux/network.h"

namespace postern::sandbox {

// A command in its sandbox. Every failure is a SetupError, and then the command does not run.
//
// The network is made first, by a child that then becomes bubblewrap. Bubblewrap builds the file tree and
// waits, while the masks are laid from outside.
class Launcher : Pinned {
 public:
  struct Watcher {
    int descriptor = -1;
    std::function<void()> look = [] {};  // called when that is readable, and ten times a second
    std::function<void()> ready = [] {
    };  // called when the sandbox is complete, just before the command starts
  };

  // Forks, so the process must still have one thread. From here on run() handles the usual signals.
  explicit Launcher(const Plan& plan);
  ~Launcher();

  Sockets take_sockets();
  // After that, and before the rest.
  void await_tree();
  Namespace network() const;

  Masks& masks() { return masks_; }
  // When this process has ended, so has everything inside.
  pid_t init() const { return init_; }

  // Starts the command, and returns its exit code, or 128 plus its signal.
  int run(const Watcher& watcher);
  // The destructor does so too.
  void give_terminal_back() const { terminal_.give_back(); }

 private:
  std::vector<std::string> bubblewrap_command(const Plan& plan) const;
  void become_sandbox(const Plan& plan, const Fd& channel, pid_t parent) const;

  void attend(const Fd& signals, const Watcher& watcher);
  void pass_signals_on(const Fd& signals);
  void pass_on(int signal, int origin);
  void follow_into_stop() const;
  bool has_ended();
  int exit_code() const;
  SetupError failure() const;
  void kill_all();

  Mounts mounts_;
  Masks masks_;
  std::vector<Path> executables_;
  UsageLimits limits_;
  Fd syscall_filter_;
  Fd status_;
  Fd barrier_;
  Fd channel_;
  sigset_t signals_{};
  Terminal terminal_;

  pid_t child_ = 0;
  pid_t init_ = 0;  // bubblewrap's child, which is process 1 inside
  Fd init_handle_;
  std::chrono::steady_clock::time_point next_tick_;
  int child_status_ = 0;
  int stopped_by_ = 0;  // a signal that came while there was no command to take it
};

}  // namespace postern::sandbox
