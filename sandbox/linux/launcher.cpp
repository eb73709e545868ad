#include "sandbox/linux/launcher.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <thread>

#include "base/text.h"
#include "sandbox/linux/channel.h"
#include "sandbox/linux/commands.h"
#include "sandbox/linux/process.h"
#include "sandbox/linux/syscall_filter.h"
#include "sandbox/linux/usage.h"

namespace postern::sandbox {
namespace {

constexpr int kSetupFailed = 125;
constexpr size_t kLongestStatus = 64 << 10;

std::optional<pid_t> first_child(pid_t parent) {
  const Result<std::string> list =
      read_file(fmt::format("/proc/{0}/task/{0}/children", parent), kLongestStatus);
  const std::optional<uint64_t> first = list ? parse_decimal(split(*list, ' ').front()) : std::nullopt;
  return first ? std::optional(static_cast<pid_t>(*first)) : std::nullopt;
}

bool status_says(pid_t process, std::string_view line) {
  const Result<std::string> status = read_file(fmt::format("/proc/{}/status", process), kLongestStatus);
  return status && status->contains(line);
}

// Bubblewrap also goes on if its pipe is merely closed. This one never is: its reader is a writer too.
Fd make_barrier() {
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  const Fd reader(ends[0]);
  const Fd writer(ends[1]);
  Fd both(open(fmt::format("/proc/self/fd/{}", reader.get()).c_str(), O_RDWR | O_CLOEXEC));
  require(static_cast<bool>(both), "cannot make a pipe");
  return both;
}

}  // namespace

Launcher::Launcher(const Plan& plan)
    : mounts_(plan),
      masks_(plan, mounts_),
      executables_(find_executables(plan, mounts_)),
      limits_(plan.limits),
      syscall_filter_(compile_syscall_filter(!plan.commands.empty())),
      status_(memory_file("")),
      barrier_(make_barrier()),
      signals_(block_command_signals()) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0,
          "cannot make a socket pair");
  channel_ = Fd(ends[0]);
  const Fd childs_end(ends[1]);

  const pid_t parent = getpid();
  child_ = fork();
  require(child_ >= 0, "cannot start the sandbox");
  if (child_ > 0) return;
  try {
    channel_ = Fd();
    become_sandbox(plan, childs_end, parent);
  } catch (const std::exception& error) {
    send_failure(childs_end, error.what());
  }
  _exit(kSetupFailed);
}

Launcher::~Launcher() {
  kill_all();
  give_terminal_back();
}

std::vector<std::string> Launcher::bubblewrap_command(const Plan& plan) const {
  std::vector<std::string> words = mounts_.arguments();
  words.insert(words.begin(),
               {find_system_program("bwrap", "bubblewrap"), "--unshare-user", "--unshare-pid",
                "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--die-with-parent", "--cap-drop",
                "ALL", "--uid", std::to_string(geteuid()), "--gid", std::to_string(getegid()), "--seccomp",
                std::to_string(syscall_filter_.get()), "--json-status-fd", std::to_string(status_.get())});
  words.insert(words.end(), {"--block-fd", std::to_string(barrier_.get()), "--chdir", "/", "--"});
  std::ranges::move(through_env(plan.working_folder, plan.command), std::back_inserter(words));
  return words;
}

// Returns only if the parent has died.
void Launcher::become_sandbox(const Plan& plan, const Fd& channel, pid_t parent) const {
  std::vector<std::string> command = bubblewrap_command(plan);
  send_sockets(channel, enter_closed_network(find_system_program("nft", "nftables")));
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return;

  std::vector<int> descriptors = mounts_.descriptors();
  descriptors.insert(descriptors.end(), {syscall_filter_.get(), status_.get(), barrier_.get()});
  inherit_only(descriptors);
  // Bubblewrap would die of them, and take the command along unwarned.
  for (const int number : kCommandSignals)
    require(signal(number, SIG_IGN) != SIG_ERR, "cannot ignore signals");
  sigprocmask(SIG_UNBLOCK, &signals_, nullptr);
  // Bubblewrap stays inside as process 1, where its environment can be read. So it gets the command's.
  execute(std::move(command), as_environment(plan.environment));
}

Sockets Launcher::take_sockets() {
  return receive_sockets(channel_);
}

Namespace Launcher::network() const {
  return {init_, "net"};
}

// Bubblewrap's child gives its capabilities up when the tree is finished.
void Launcher::await_tree() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);

  while (!has_ended() && std::chrono::steady_clock::now() < deadline) {
    init_ = first_child(child_).value_or(0);
    if (init_ != 0 && status_says(init_, "CapEff:\t0000000000000000") &&
        access(fmt::format("/proc/{}/root{}", init_, kTrustBundle).c_str(), F_OK) == 0) {
      init_handle_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, init_, 0)));
      masks_.lay_in({init_, "mnt"});
      return;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(300));
  }
  throw failure();
}

int Launcher::run(const Watcher& watcher) {
  const Fd signals(signalfd(-1, &signals_, SFD_NONBLOCK | SFD_CLOEXEC));
  require(static_cast<bool>(signals), "cannot take signals");
  masks_.lay_all();
  if (!executables_.empty()) allow_execution_only({init_, "mnt"}, executables_);
  set_limits(init_, limits_);
  watcher.ready();
  // The command is not there yet, so one that has come by now ends the run.
  pass_signals_on(signals);
  if (stopped_by_ != 0) {
    kill_all();
    return kSignalled + stopped_by_;
  }
  require(write_all(barrier_.get(), "!"), "cannot start the command");
  try {
    while (!has_ended()) attend(signals, watcher);
  } catch (const std::exception&) {
    kill_all();
    throw;
  }
  kill_all();
  return exit_code();
}

void Launcher::attend(const Fd& signals, const Watcher& watcher) {
  constexpr auto kTick = std::chrono::milliseconds(100);
  std::array<pollfd, 2> awaited{{{signals.get(), POLLIN, 0}, {watcher.descriptor, POLLIN, 0}}};
  poll(awaited.data(), awaited.size(), kTick.count());
  pass_signals_on(signals);
  watcher.look();
  if (std::chrono::steady_clock::now() < next_tick_) return;
  next_tick_ = std::chrono::steady_clock::now() + kTick / 2;
  check_usage(init_, limits_);
  follow_into_stop();
}

void Launcher::pass_signals_on(const Fd& signals) {
  for (signalfd_siginfo signal{}; read(signals.get(), &signal, sizeof signal) > 0;) {
    if (signal.ssi_signo != SIGCHLD) pass_on(static_cast<int>(signal.ssi_signo), signal.ssi_code);
  }
}

void Launcher::pass_on(int signal, int origin) {
  const std::optional<pid_t> command = first_child(init_);
  if (!command) {
    stopped_by_ = signal;
    kill(child_, SIGKILL);
  } else if (!has_reached_command(signal, origin)) {
    kill(*command, signal);
  }
}

// A full-screen program reads Ctrl-Z as a key and stops only itself, but the user's shell watches Postern.
void Launcher::follow_into_stop() const {
  const std::optional<pid_t> command = terminal_.was_ours() ? first_child(init_) : std::nullopt;
  if (!command || !status_says(*command, "State:\tT")) return;
  kill(0, SIGTSTP);
  kill(*command, SIGCONT);
}

bool Launcher::has_ended() {
  if (child_ > 0 && waitpid(child_, &child_status_, WNOHANG) != 0) child_ = 0;
  return child_ == 0;
}

// Bubblewrap's own failures exit with 1, as a command may. It reports an exit code only for a command.
int Launcher::exit_code() const {
  if (WIFSIGNALED(child_status_))
    return kSignalled + (stopped_by_ != 0 ? stopped_by_ : WTERMSIG(child_status_));
  lseek(status_.get(), 0, SEEK_SET);
  const Result<std::string> report = read_all(status_.get(), kLongestStatus);
  if (report && report->contains("\"exit-code\"")) return WEXITSTATUS(child_status_);
  throw failure();
}

SetupError Launcher::failure() const {
  const Result<std::string> complaint = child_ == 0 ? read_all(channel_.get(), kLongestStatus) : Error{};
  return SetupError(complaint && !complaint->empty()
                        ? *complaint
                        : "bubblewrap could not set the sandbox up; `postern doctor` checks this machine");
}

void Launcher::kill_all() {
  // When process 1 dies, the kernel ends all else inside, and only then lets it end.
  constexpr int kPatienceMilliseconds = 10'000;
  if (init_handle_) syscall(SYS_pidfd_send_signal, init_handle_.get(), SIGKILL, nullptr, 0);
  if (child_ > 0) {
    if (const std::optional<pid_t> init = first_child(child_)) kill(*init, SIGKILL);
    kill(child_, SIGKILL);
    waitpid(std::exchange(child_, 0), nullptr, 0);
  }
  pollfd ended{init_handle_.get(), POLLIN, 0};
  if (init_handle_) poll(&ended, 1, kPatienceMilliseconds);
}

}  // namespace postern::sandbox
