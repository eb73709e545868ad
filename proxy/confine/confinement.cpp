#include "proxy/confine/confinement.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/crypto.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "proxy/confine/file_calls.h"

namespace postern {
namespace {

// Those that a processor lacks are left out by libseccomp.
constexpr auto kAllowedCalls = std::to_array<std::string_view>({
    "read write readv writev pread64 pwrite64 lseek close fsync fdatasync ftruncate flock pipe2",
    // SQLite follows its file's path.
    "fstat newfstatat statx stat lstat access faccessat faccessat2 readlink readlinkat getcwd",
    "brk munmap mremap madvise",
    "futex set_robust_list rseq sched_yield sched_getaffinity exit exit_group restart_syscall",
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack",
    "getpid gettid getuid geteuid getgid getegid uname sysinfo getrlimit getrusage getrandom",
    "clock_gettime clock_nanosleep nanosleep gettimeofday time",
    "epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 poll ppoll",
    "connect accept4 shutdown getsockname getpeername getsockopt sendto sendmsg recvfrom recvmsg",
});

class CallFilter {
 public:
  CallFilter() {
    ok_ = filter_ && seccomp_attr_set(filter_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) == 0;
  }

  void add(uint32_t action, std::string_view call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    ok_ = ok_ && seccomp_rule_add_array(filter_.get(), action,
                                        seccomp_syscall_resolve_name(std::string(call).c_str()),
                                        static_cast<unsigned>(conditions.size()), conditions.begin()) == 0;
  }
  void allow(std::string_view call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    add(SCMP_ACT_ALLOW, call, conditions);
  }
  // It sets no_new_privs first.
  bool load() const { return ok_ && seccomp_load(filter_.get()) == 0; }

 private:
  Owned<void, seccomp_release> filter_{seccomp_init(SCMP_ACT_ERRNO(EPERM))};
  bool ok_ = false;
};

// The kernel reads most arguments as 32 bits.
scmp_arg_cmp argument(unsigned index, uint64_t value, uint64_t mask = UINT32_MAX) {
  return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

void allow_with_care(CallFilter& filter) {
  for (const char* call : {"mmap", "mprotect"}) filter.allow(call, {argument(2, 0, PROT_EXEC)});
  // Threads, and no processes. A filter cannot read clone3's flags, and the C library can do without it.
  constexpr uint64_t kOfThread = CLONE_THREAD | CLONE_VM | CLONE_FILES;
  filter.allow("clone", {argument(0, kOfThread,
                                  kOfThread | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC |
                                      CLONE_NEWCGROUP)});
  filter.add(SCMP_ACT_ERRNO(ENOSYS), "clone3");
  filter.allow("tgkill", {argument(0, getpid())});
  filter.allow("prlimit64", {argument(0, 0), argument(2, 0, UINT64_MAX)});
  for (const int command : {F_GETFD, F_SETFD, F_GETFL, F_GETLK, F_SETLK, F_SETLKW})
    filter.allow("fcntl", {argument(1, command)});
  // With O_ASYNC, a descriptor sends signals.
  filter.allow("fcntl", {argument(1, F_SETFL), argument(2, 0, O_ASYNC)});
  for (const int family : {AF_INET, AF_INET6}) {
    for (const int type : {SOCK_STREAM, SOCK_DGRAM})
      filter.allow("socket",
                   {argument(0, family), argument(1, type, UINT32_MAX & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)),
                    argument(2, 0)});
  }
  for (const int option : {SO_KEEPALIVE, SO_LINGER})
    filter.allow("setsockopt", {argument(1, SOL_SOCKET), argument(2, option)});
  for (const int option : {TCP_NODELAY, TCP_KEEPIDLE})
    filter.allow("setsockopt", {argument(1, IPPROTO_TCP), argument(2, option)});
}

// Root keeps only what lets it follow the path of another user's state folder.
void drop_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  require(syscall(SYS_capget, &header, sets.data()) == 0, "cannot read the capabilities");
  if (sets[0].permitted == 0 && sets[1].permitted == 0) return;
  const uint32_t kept = sets[0].permitted & 1U << CAP_DAC_READ_SEARCH;
  sets = {{{kept, kept, 0}, {}}};
  require(syscall(SYS_capset, &header, sets.data()) == 0, "cannot give up capabilities");
}

// landlock(7), with no rule: all that the kernel's version can forbid is forbidden, but to connect. Gives
// that version, or zero.
int64_t enter_landlock() {
  struct Ruleset {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
  };
  constexpr uint32_t kAskVersion = 1;
  constexpr std::array<int, 5> kFileRights = {13, 14, 15, 15, 16};  // by version
  const int64_t version = syscall(SYS_landlock_create_ruleset, nullptr, 0, kAskVersion);
  if (version <= 0) return 0;
  const int rights = kFileRights.at(std::min<size_t>(version, kFileRights.size()) - 1);
  const Ruleset ruleset{(uint64_t{1} << rights) - 1, version >= 4 ? 1U : 0U, version >= 6 ? 3U : 0U};
  const Fd rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0)));
  require(rules && syscall(SYS_landlock_restrict_self, rules.get(), 0) == 0, "cannot set up Landlock");
  return version;
}

std::string confine_with(uint32_t on_file_calls) {
  // These read files at their first use.
  OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr);
  tzset();
  drop_capabilities();
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "cannot give up new privileges");
  const int64_t landlock = enter_landlock();
  CallFilter filter;
  for (const std::string_view calls : kAllowedCalls) {
    for (const std::string_view call : split(calls, ' ')) filter.allow(call);
  }
  allow_with_care(filter);
  for (const char* call : {"open", "openat", "unlink", "unlinkat"}) filter.add(on_file_calls, call);
  if (!filter.load())
    throw SetupError(
        "cannot confine the proxy: it takes a kernel with seccomp filters, and leave to call seccomp()");
  return landlock > 0 ? fmt::format("seccomp and Landlock {}", landlock) : "seccomp, without Landlock";
}

}  // namespace

std::string confine() {
  return confine_with(SCMP_ACT_ERRNO(EACCES));
}

std::string confine_proxy(const Link& link) {
  pass_file_calls_to(link.files);
  return confine_with(SCMP_ACT_TRAP);
}

}  // namespace postern
