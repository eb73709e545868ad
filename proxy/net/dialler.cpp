#include "proxy/net/dialler.h"

#include <fmt/core.h>

#include <cerrno>
#include <vector>

#include "proxy/net/socket.h"

namespace postern::net {
namespace {

Task<Result<Dialled>> attempt(Fd socket, Endpoint peer) {
  SocketAddress address(peer);
  Descriptor descriptor(std::move(socket));
  // Asked again, connect() tells how the first call has fared.
  while (descriptor.get() < 0 ||
         (connect(descriptor.get(), address.get(), address.size) != 0 && errno != EISCONN)) {
    if (descriptor.get() < 0 || (errno != EINPROGRESS && errno != EALREADY)) {
      const std::string cause = last_system_error();
      co_return Error{fmt::format("{} ({})", cause, peer.str())};
    }
    co_await descriptor.writable();
  }
  tune_connection(descriptor.get());
  co_return Dialled{std::make_unique<Stream>(std::move(descriptor)), peer};
}

}  // namespace

Task<Result<Dialled>> dial_loopback(Fd socket, const Endpoint& peer) {
  invariant(classify(peer.address) == AddressClass::kLoopback, "a port flag opens only loopback");
  return attempt(std::move(socket), peer);
}

Task<Result<Dialled>> dial(std::span<const CheckedAddress> addresses) {
  constexpr auto kHeadStart = std::chrono::milliseconds(250);
  invariant(!addresses.empty(), "there is an address to dial");
  Event ended;
  std::vector<Task<Result<Dialled>>> attempts;
  Time next_start = Time::min();
  while (true) {
    size_t failed = 0;
    for (Task<Result<Dialled>>& task : attempts) {
      if (task.done() && task.result()) co_return task.take();
      if (task.done()) ++failed;
    }
    if (failed == addresses.size()) co_return attempts.front().take();
    if (attempts.size() == addresses.size()) {
      co_await ended.wait();
    } else if (Clock::now() >= next_start || attempts.back().done()) {
      const Endpoint peer = addresses[attempts.size()].endpoint();
      attempts.push_back(attempt(
          Fd(socket(SocketAddress(peer).storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
          peer));
      attempts.back().start(&ended);
      next_start = Clock::now() + kHeadStart;
    } else {
      co_await ended.wait(next_start);
    }
  }
}

}  // namespace postern::net
