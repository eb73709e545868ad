#include "proxy/confine/file_calls.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "proxy/confine/messages.h"

// The allocator opens files too, so nothing here may allocate.
namespace postern {
namespace {

int supervisors_socket = -1;
std::atomic<int> is_asking = 0;

// A descriptor or zero, or else minus an errno.
int64_t ask_supervisor(const char* path, int flags) {
  FileCall call{flags};
  const size_t length = strnlen(path, call.path.size());
  if (length == call.path.size()) return -ENAMETOOLONG;
  std::memcpy(call.path.data(), path, length);
  int error = EACCES;
  int descriptor = flags == FileCall::kUnlink ? 0 : -EMFILE;
  iovec part{&error, sizeof error};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr answer{
      .msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};

  while (is_asking.exchange(1) != 0) is_asking.wait(1);
  const bool is_answered =
      TEMP_FAILURE_RETRY(syscall(SYS_sendto, supervisors_socket, &call, sizeof call.flags + length,
                                 MSG_NOSIGNAL, nullptr, 0)) > 0 &&
      TEMP_FAILURE_RETRY(syscall(SYS_recvmsg, supervisors_socket, &answer, MSG_CMSG_CLOEXEC)) > 0;
  is_asking = 0;
  is_asking.notify_one();
  if (is_answered && answer.msg_controllen >= CMSG_LEN(sizeof descriptor))
    std::memcpy(&descriptor, &control[CMSG_LEN(0)], sizeof descriptor);
  return error != 0 ? -error : descriptor;
}

void on_trapped_call(int /*signal*/, siginfo_t* about, void* context) {
  const int saved_errno = errno;
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  const std::array arguments = {machine.gregs[REG_RDI], machine.gregs[REG_RSI], machine.gregs[REG_RDX]};
  auto& result = machine.gregs[REG_RAX];
  const bool unlinks = about->si_syscall == SYS_unlink || about->si_syscall == SYS_unlinkat;
#elif defined(__aarch64__)
  const std::array arguments = {machine.regs[0], machine.regs[1], machine.regs[2]};
  auto& result = machine.regs[0];
  const bool unlinks = about->si_syscall == SYS_unlinkat;
#endif
  // The supervisor takes only whole paths, so the folder that these two start from is of no account.
  const size_t path_at = about->si_syscall == SYS_openat || about->si_syscall == SYS_unlinkat ? 1 : 0;
  result = ask_supervisor(std::bit_cast<const char*>(arguments.at(path_at)),
                          unlinks ? FileCall::kUnlink : static_cast<int>(arguments.at(path_at + 1)));
  errno = saved_errno;
}

}  // namespace

void pass_file_calls_to(const Fd& supervisor) {
  supervisors_socket = supervisor.get();
  struct sigaction action{};
  action.sa_sigaction = on_trapped_call;
  action.sa_flags = SA_SIGINFO;
  require(sigaction(SIGSYS, &action, nullptr) == 0, "cannot take signals");
}

}  // namespace postern
