#include "sandbox/linux/join.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/nsfs.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "sandbox/linux/foreground.h"
#include "sandbox/linux/process.h"
#include "sandbox/linux/syscall_filter.h"
#include "sandbox/linux/usage.h"

namespace postern::sandbox {
namespace {

// The user namespace that owns the network is the outermost, and so may enter all the others.
void enter_namespaces_of(pid_t init, const std::string& identity) {
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, init, 0)));
  const Fd network(open(fmt::format("/proc/{}/ns/net", init).c_str(), O_RDONLY | O_CLOEXEC));
  if (!process || !network || identity_of_sandbox(init) != identity) throw SetupError("the run has ended");
  const Fd outermost(ioctl(network.get(), NS_GET_USERNS));
  const Fd innermost(open(fmt::format("/proc/{}/ns/user", init).c_str(), O_RDONLY | O_CLOEXEC));
  constexpr int kOthers =
      CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;
  require(setns(outermost.get(), CLONE_NEWUSER) == 0 && setns(process.get(), kOthers) == 0 &&
              setns(innermost.get(), CLONE_NEWUSER) == 0,
          "cannot enter the sandbox");
}

// As bubblewrap does for the first command.
void give_up_privileges(std::string filter) {
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; ++capability)
    require(prctl(PR_CAPBSET_DROP, capability) == 0, "cannot give up a capability");
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  const sock_fprog program{static_cast<uint16_t>(filter.size() / sizeof(sock_filter)),
                           reinterpret_cast<sock_filter*>(filter.data())};
  require(syscall(SYS_capset, &header, none.data()) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
          "cannot confine the command");
}

int await_exit(pid_t child, const sigset_t& signals, const Terminal& terminal) {
  while (true) {
    siginfo_t signal{};
    if (sigwaitinfo(&signals, &signal) < 0) continue;
    if (signal.si_signo != SIGCHLD && !has_reached_command(signal.si_signo, signal.si_code))
      kill(child, signal.si_signo);
    int status = 0;
    if (waitpid(child, &status, WNOHANG | WUNTRACED) != child) continue;
    if (!WIFSTOPPED(status)) return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalled + WTERMSIG(status);
    // A full-screen program reads Ctrl-Z as a key and stops only itself, but the user's shell watches
    // Postern.
    if (terminal.was_ours() && kill(0, SIGTSTP) == 0) kill(child, SIGCONT);
  }
}

}  // namespace

std::string identity_of_sandbox(pid_t init) {
  // proc_pid_stat(5): the time of its start is the twentieth field after its name.
  constexpr size_t kStartTime = 20;
  const Result<std::string> status = read_file(fmt::format("/proc/{}/stat", init), 4096);
  const std::vector<std::string_view> fields =
      split(status ? std::string_view(*status).substr(status->rfind(')')) : "", ' ');
  return fields.size() > kStartTime ? std::string(fields[kStartTime]) : "";
}

int run_in_sandbox(pid_t init, const std::string& identity, const Plan& plan) {
  constexpr int kSetupFailed = 125;
  const Terminal terminal;
  std::vector<std::string> command = through_env(plan.working_folder, plan.command);
  Result<std::string> filter =
      read_all(compile_syscall_filter(!plan.commands.empty()).get(), BPF_MAXINSNS * sizeof(sock_filter));
  if (!filter) throw SetupError(filter.error().message);
  const sigset_t signals = block_command_signals();
  enter_namespaces_of(init, identity);
  // The child has the user's variables in its memory until it has become the command.
  require(prctl(PR_SET_DUMPABLE, 0) == 0, "cannot protect the process");
  const pid_t child = fork();
  require(child >= 0, "cannot start the command");
  if (child > 0) {
    const int code = await_exit(child, signals, terminal);
    terminal.give_back();
    return code;
  }
  try {
    set_limits(0, plan.limits);
    give_up_privileges(std::move(*filter));
    inherit_only({});
    require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "prctl(PR_SET_PDEATHSIG) failed");
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    execute(std::move(command), as_environment(plan.environment));
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, fmt::format("postern: {}\n", error.what()));
  }
  _exit(kSetupFailed);
}

}  // namespace postern::sandbox
