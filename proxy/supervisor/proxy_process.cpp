#include "proxy/supervisor/proxy_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/rand.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <set>

#include "proxy/supervisor/log.h"

namespace postern {
namespace {

// What the resolver and OpenSSL go by, and where ~ is.
constexpr auto kKeptVariables = std::to_array<std::string_view>(
    {"HOME=", "TZ=", "SSL_CERT_FILE=", "SSL_CERT_DIR=", "OPENSSL_CONF=", "RES_OPTIONS=", "LOCALDOMAIN="});

void wipe_environment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::none_of(kKeptVariables, [&](std::string_view start) { return text.starts_with(start); }))
      explicit_bzero(*entry, text.size());
  }
}

void keep_only(const std::set<int>& descriptors) {
  unsigned first = STDERR_FILENO + 1;
  for (const int kept : descriptors) {
    require(std::cmp_equal(first, kept) || close_range(first, kept - 1, 0) == 0, "cannot close files");
    first = kept + 1;
  }
  require(close_range(first, UINT_MAX, 0) == 0, "cannot close files");
}

void detach(const Link& link, const Fd& log, const Fd& statm, pid_t parent) {
  require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent, "cannot start the proxy");
  // It stays in the supervisor's job, so that Ctrl-Z stops both. A terminal or a service manager may send
  // these to both too, and the supervisor says when to end.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ})
    require(signal(number, SIG_IGN) != SIG_ERR, "cannot ignore signals");
  const sigset_t none{};
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  require(sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
              dup2(nothing, STDOUT_FILENO) >= 0 && dup2(log.get(), STDERR_FILENO) >= 0,
          "cannot start the proxy");
  keep_only({link.orders.socket().get(), link.requests.socket().get(), link.audit.socket().get(),
             link.files.get(), statm.get()});
  wipe_environment();
}

}  // namespace

ProxyProcess::ProxyProcess(const std::function<void(const Link&, Fd)>& main) {
  Link theirs;
  for (const auto channel : {&Link::orders, &Link::requests, &Link::audit}) {
    auto [own, other] = make_socket_pair(SOCK_STREAM);
    link_.*channel = Channel(std::move(own), false);
    theirs.*channel = Channel(std::move(other), true);
  }
  std::tie(link_.files, theirs.files) = make_socket_pair(SOCK_SEQPACKET);
  Fd their_log;
  std::tie(log_, their_log) = make_socket_pair(SOCK_STREAM);
  Fd statm(open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  const timeval patience{kPatienceSeconds, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(link_.orders.socket().get(), SOL_SOCKET, option, &patience, sizeof patience);

  const pid_t parent = getpid();
  require(statm && signal(SIGCHLD, SIG_DFL) != SIG_ERR && (pid_ = fork()) >= 0, "cannot start the proxy");
  if (pid_ > 0) {
    // The child must not be able to tell which keys are made here.
    invariant(RAND_poll() == 1, "there is randomness");
    return;
  }
  const Status served = try_setup([&] {
    detach(theirs, their_log, statm, parent);
    main(theirs, std::move(statm));
  });
  if (!served) theirs.orders.send(OrderReply{served.error().message});
  _exit(served ? 0 : 1);
}

void ProxyProcess::relay_log() const {
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(log_.get(), block.data(), block.size()))) > 0;)
    Log::write(without_controls({block.data(), static_cast<size_t>(size)}));
}

// If this fails, the reply does, or says why.
void ProxyProcess::post(const Order& order) {
  link_.orders.send(order);
}

Result<OrderReply> ProxyProcess::await_reply() {
  std::optional<OrderReply> reply = link_.orders.receive<OrderReply>(OrderReply::kLargest);
  if (reply && !reply->error.empty()) return Error{without_controls(reply->error)};
  if (reply) return std::move(*reply);
  kill("it has not answered an order");
  return check().error();
}

Status ProxyProcess::check() {
  const std::lock_guard lock(mutex_);
  if (int status = 0; pid_ > 0 && waitpid(pid_, &status, WNOHANG) != 0) {
    pid_ = 0;
    cause_ = WIFSIGNALED(status) ? fmt::format("signal {}, {}", WTERMSIG(status), strsignal(WTERMSIG(status)))
                                 : fmt::format("exit code {}", WEXITSTATUS(status));
  }
  if (pid_ > 0) return Ok{};
  return Error{fmt::format("the proxy's process has ended ({}), so nothing more gets out", cause_)};
}

void ProxyProcess::kill(std::string_view cause) {
  // One that is dying closes its sockets a moment before it can be waited for.
  constexpr int kMostLooks = 200;
  for (int looks = 0; looks < kMostLooks && check(); ++looks) usleep(1000);
  const std::lock_guard lock(mutex_);
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
  cause_ = fmt::format("killed, since {}", cause);
}

void ProxyProcess::end() {
  shutdown(link_.orders.socket().get(), SHUT_WR);
  kill("it has not stopped");
}

}  // namespace postern
