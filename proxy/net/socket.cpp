#include "proxy/net/socket.h"

#include <ifaddrs.h>
#include <linux/netfilter_ipv4.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <cstring>

namespace postern::net {
namespace {

bool set_option(int socket, int level, int name, int value) {
  return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

}  // namespace

SocketAddress::SocketAddress(const Endpoint& endpoint) {
  if (endpoint.address.is_v4()) {
    const sockaddr_in four{AF_INET, htons(endpoint.port), {htonl(endpoint.address.word())}};
    std::memcpy(&storage, &four, size = sizeof four);
  } else {
    sockaddr_in6 six{AF_INET6, htons(endpoint.port)};
    std::memcpy(&six.sin6_addr, endpoint.address.bytes().data(), sizeof six.sin6_addr);
    std::memcpy(&storage, &six, size = sizeof six);
  }
}

Endpoint to_endpoint(const sockaddr* address) {
  if (address->sa_family == AF_INET) {
    sockaddr_in four{};
    std::memcpy(&four, address, sizeof four);
    return {IpAddress::v4(ntohl(four.sin_addr.s_addr)), ntohs(four.sin_port)};
  }
  sockaddr_in6 six{};
  std::memcpy(&six, address, sizeof six);
  return {IpAddress(std::to_array(six.sin6_addr.s6_addr)), ntohs(six.sin6_port)};
}

Fd listen_on(const Endpoint& endpoint) {
  SocketAddress address(endpoint);
  Fd listener(socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  require(listener && set_option(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1) &&
              bind(listener.get(), address.get(), address.size) == 0 &&
              listen(listener.get(), SOMAXCONN) == 0,
          "cannot listen on " + endpoint.str());
  return listener;
}

std::vector<Endpoint> aliases_of(const Endpoint& endpoint) {
  std::vector<Endpoint> aliases = {endpoint};
  if (!endpoint.address.is_unspecified()) return aliases;
  ifaddrs* first = nullptr;
  require(getifaddrs(&first) == 0, "cannot list this machine's addresses");
  const Owned<ifaddrs, freeifaddrs> owner(first);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address != nullptr && (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
      aliases.push_back({to_endpoint(address).address, endpoint.port});
    }
  }
  return aliases;
}

Task<Accepted> accept_from(Descriptor& listener) {
  constexpr auto kBackOff = std::chrono::milliseconds(100);
  while (true) {
    co_await listener.readable();
    SocketAddress peer;
    Fd socket(accept4(listener.get(), peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (socket) {
      tune_connection(socket.get());
      co_return Accepted{std::move(socket), to_endpoint(peer.get())};
    }
    if (errno != EAGAIN && errno != ECONNABORTED) co_await sleep_for(kBackOff);
  }
}

void tune_connection(int socket) {
  constexpr int kProbeAfterSeconds = 45;
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, kProbeAfterSeconds);
}

std::optional<Endpoint> original_destination(int socket) {
  SocketAddress address;
  if (getsockopt(socket, SOL_IP, SO_ORIGINAL_DST, address.get(), &address.size) != 0) return std::nullopt;
  return to_endpoint(address.get());
}

Fd bind_datagrams(const Endpoint& endpoint) {
  SocketAddress address(endpoint);
  Fd bound(socket(address.storage.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  require(bound && bind(bound.get(), address.get(), address.size) == 0,
          "cannot take DNS on " + endpoint.str());
  return bound;
}

Endpoint local_endpoint(const Fd& socket) {
  SocketAddress address;
  require(getsockname(socket.get(), address.get(), &address.size) == 0, "cannot name a socket");
  return to_endpoint(address.get());
}

}  // namespace postern::net
