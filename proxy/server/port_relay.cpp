#include "proxy/server/port_relay.h"

#include <fmt/core.h>

#include <array>

#include "proxy/exchange/exchange.h"
#include "proxy/http/raw.h"
#include "proxy/io/task_group.h"
#include "proxy/net/dialler.h"
#include "proxy/net/socket.h"

namespace postern {
namespace {

using net::Task;

std::array<Endpoint, 2> loopback(uint16_t port) {
  return {{{*IpAddress::parse("127.0.0.1"), port}, {*IpAddress::parse("::1"), port}}};
}

Task<OrRefusal<Lease>> dial_far_end(const PortCrossing& crossing) {
  const std::array<Endpoint, 2> places = loopback(crossing.port);
  for (const Endpoint& place : places) {
    Fd socket = crossing.far_socket(net::SocketAddress(place).storage.ss_family);
    Result<net::Dialled> dialled = co_await net::dial_loopback(std::move(socket), place);
    if (dialled) co_return Lease{std::make_unique<http::RawClient>(std::move(dialled->stream))};
  }
  co_return Refusal{Reason::kUpstreamError};
}

Task<> relay_connection(Context& context, const PortCrossing& crossing, net::Accepted accepted) {
  Client client{.address = accepted.peer.str(),
                .agent = context.services.identities.usual(),
                .tunnel = Tunnel{{Scheme::kTcp, *Host::parse("localhost"), crossing.port}},
                .flag = fmt::format("{} {}", crossing.flag, crossing.port),
                .connect = [&crossing] { return dial_far_end(crossing); }};
  net::Stream stream{net::Descriptor(std::move(accepted.socket))};
  http::RawServer server(stream);
  Exchange exchange(context, client, server, http::RawServer::head());
  co_await exchange.run();
  if (!server.is_done()) stream.abandon(true);
}

}  // namespace

std::vector<Fd> listen_for(const PortCrossing& crossing, const std::function<Fd(int)>& near_socket) {
  std::vector<Fd> listeners;
  for (const Endpoint& place : loopback(crossing.port)) {
    net::SocketAddress address(place);
    Fd listener = near_socket(address.storage.ss_family);
    const int yes = 1;
    const bool listens =
        listener && setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(listener.get(), address.get(), address.size) == 0 && listen(listener.get(), SOMAXCONN) == 0;
    require(listens || !listeners.empty(),
            fmt::format("{} {}: cannot listen on {}", crossing.flag, crossing.port, place.str()));
    if (listens) listeners.push_back(std::move(listener));
  }
  return listeners;
}

Task<> relay_port(Context& context, PortCrossing crossing, net::Descriptor listener) {
  constexpr size_t kMostOpen = 1024;

  net::Event changed;
  net::TaskGroup connections(changed);
  while (true) {
    while (connections.size() >= kMostOpen) co_await changed.wait();
    net::Accepted accepted = co_await net::accept_from(listener);
    connections.reap();
    connections.start(relay_connection(context, crossing, std::move(accepted)));
  }
}

}  // namespace postern
