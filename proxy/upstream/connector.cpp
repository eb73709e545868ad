#include "proxy/upstream/connector.h"

#include <fmt/core.h>

#include "proxy/http/http1_client.h"

namespace postern {
namespace {

using net::Task;

Refusal unreachable(std::string_view name, std::string_view step, const Error& error) {
  return {Reason::kUpstreamError, fmt::format("Cannot {} {}: {}.", step, name, error.message),
          "Check the host and the port, or try again later. A network that has its own proxy needs "
          "upstream.proxy."};
}

// RFC 9110 §9.3.6
Task<Verdict> open_tunnel(net::Stream& stream, const Origin& origin, const ParentProxy& parent,
                          size_t head_limit) {
  http::RequestHead head{.method = "CONNECT", .origin = origin};
  head.fields.push_back({"Host", fmt::format("{}:{}", origin.host.bracketed(), origin.port)});
  parent.authorize(head.fields);
  http::Http1Client client(stream, head_limit);
  client.send_head(head);
  co_await stream.flush();
  while (true) {
    const OrRefusal<http::ResponseHead> answer = co_await client.read_head();
    if (!answer) co_return answer.error();
    if (answer->status >= 300) co_return refused_by_parent(answer->status);
    if (!answer->is_interim()) co_return Ok{};
  }
}

}  // namespace

Connector::Connector(std::shared_ptr<const Settings> settings, std::optional<ParentProxy> parent,
                     std::vector<Endpoint> own_listeners)
    : settings_(std::move(settings)),
      parent_(std::move(parent)),
      guard_(settings_->upstream.allow_private, std::move(own_listeners)),
      tls_(settings_->upstream.ca_files) {}

Task<OrRefusal<Connection>> Connector::connect(const Route& route) const {
  const net::Time start = net::Clock::now();
  std::optional<OrRefusal<Connection>> connection =
      co_await net::within(limits().connect_timeout, establish(route));
  if (Timing* timing = route.timing; timing != nullptr && timing->resolve)
    timing->connect = net::Clock::now() - start - *timing->resolve;
  if (connection) co_return std::move(*connection);
  co_return Refusal{Reason::kUpstreamTimeout,
                    fmt::format("Connecting to {} took too long.", route.origin.authority()),
                    "Try again later, or have limits.connect_timeout raised in the policy."};
}

Verdict Connector::check(const std::optional<Endpoint>& peer, Named named,
                         std::span<const Rule* const> denied_ranges) const {
  if (!peer) return Ok{};
  if (Verdict allowed = check_ranges(denied_ranges, peer->address); !allowed) return allowed;
  const OrRefusal<CheckedAddress> checked = guard_.check(*peer, named);
  return checked ? Verdict(Ok{}) : checked.error();
}

Task<OrRefusal<Connection>> Connector::establish(const Route& route) const {
  const Origin& origin = route.origin;
  const Authority place = settings_->upstream.place_of(origin);
  Task<OrRefusal<Connection>> dialling =
      settings_->upstream.goes_direct(origin) ? dial(place, route, origin.authority()) : dial_parent(route);
  OrRefusal<Connection> connection = co_await dialling;
  if (!connection || origin.scheme != Scheme::kHttps || route.transport == http::Transport::kRaw)
    co_return std::move(connection);

  net::Ssl ssl = co_await tls_.connect(origin.host, route.transport != http::Transport::kHttp1);
  const Status secured = co_await connection->stream->start_tls(std::move(ssl));
  if (secured) co_return std::move(connection);
  co_return Refusal{Reason::kUpstreamTls,
                    fmt::format("TLS with {} failed: {}.", origin.authority(), secured.error().message),
                    secured.error().message.contains("mismatch")
                        ? "Its certificate is for another name. Check the URL, or tell whoever runs the host."
                        : "If a private CA signs for this host, have its certificate added to "
                          "upstream.ca_files in the policy."};
}

Task<OrRefusal<Connection>> Connector::dial(const Authority& place, const Route& route,
                                            std::string name) const {
  const net::Time start = net::Clock::now();
  Result<std::vector<IpAddress>> addresses = co_await resolver_.resolve(place.host);
  if (route.timing != nullptr) route.timing->resolve = net::Clock::now() - start;
  if (!addresses) co_return unreachable(name, "look up", addresses.error());
  const Verdict first = check_ranges(route.denied_ranges, addresses->front());
  std::erase_if(*addresses,
                [&](const IpAddress& address) { return !check_ranges(route.denied_ranges, address); });
  if (addresses->empty()) co_return first.error();
  const OrRefusal<std::vector<CheckedAddress>> checked = guard_.select(*addresses, *place.port, route.named);
  if (!checked) co_return checked.error();
  Result<net::Dialled> dialled = co_await net::dial(*checked);
  if (!dialled) resolver_.forget(place.host);
  if (!dialled) co_return unreachable(name, "connect to", dialled.error());
  co_return Connection{std::move(dialled->stream), dialled->peer};
}

// The parent looks names up, so only a literal address can be checked here.
Task<OrRefusal<Connection>> Connector::dial_parent(const Route& route) const {
  const Origin& origin = route.origin;
  std::optional<Endpoint> peer;
  if (origin.host.address()) peer = Endpoint{*origin.host.address(), origin.port};
  if (const Verdict open = check(peer, route.named); !open) co_return open.error();

  const Route to_parent{
      .origin = origin, .named = Named::kAddress, .transport = route.transport, .timing = route.timing};
  OrRefusal<Connection> connection = co_await dial(parent_->address, to_parent, "the parent proxy");
  if (!connection) co_return connection.error();
  connection->peer = peer;
  // Proxies tend to allow CONNECT to port 443 alone.
  connection->ends_at_parent = origin.scheme == Scheme::kHttp && route.transport == http::Transport::kAnyHttp;
  if (connection->ends_at_parent) co_return std::move(connection);
  const Verdict opened = co_await open_tunnel(*connection->stream, origin, *parent_, limits().head_size);
  if (!opened) co_return opened.error();
  co_return std::move(connection);
}

Refusal refused_by_parent(int status) {
  return {Reason::kUpstreamError, fmt::format("The parent proxy answered with status {}.", status),
          status == 407 ? "Check the user and the password in upstream.proxy."
                        : "Have it allow this host, or list the host in upstream.no_proxy."};
}

}  // namespace postern
