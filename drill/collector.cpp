#include "drill/collector.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "base/crypto.h"
#include "base/encoding.h"
#include "proxy/http/http1_server.h"
#include "proxy/http/http2_server.h"
#include "proxy/io/task_group.h"
#include "proxy/net/socket.h"
#include "proxy/protocols/websocket.h"

namespace postern::drill {
namespace {

using net::Task;

constexpr size_t kLongestHead = 256 << 10;

// Keeps what a framing filter gives it, and lets nothing through.
class BodyKeeper final : public BodyFilter {
 public:
  explicit BodyKeeper(std::string& kept) : kept_(kept) {}
  void push(std::string_view bytes, bool /*last*/) override {
    kept_ += bytes.substr(0, Collector::kLongestBody - kept_.size());
  }
  OrRefusal<Output> pull() override { return Output{}; }

 private:
  std::string& kept_;
};

// RFC 6455 §4.2.2
std::string websocket_accept(const Fields& fields) {
  const Field* key = find_field(fields, "Sec-WebSocket-Key");
  const std::string text = (key != nullptr ? key->value : "") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::string digest(20, '\0');
  EVP_Digest(text.data(), text.size(), unsigned_bytes(digest.data()), nullptr, EVP_sha1(), nullptr);
  return to_base64(digest);
}

std::string packet(std::string_view payload) {
  return fmt::format("{:04x}{}", payload.size() + 4, payload);
}

// An empty repository to git, the request's login at /echo, and to all else a plain yes.
void respond(http::Downstream& client, const http::RequestHead& head) {
  const std::string& target = head.target.str();
  const Field* login = find_field(head.fields, "Authorization");
  if (target.ends_with("/info/refs?service=git-receive-pack")) {
    const std::string refs = std::string(40, '0') + " capabilities^{}" + '\0' + "ofs-delta\n";
    http::respond(client, 200, {{"Content-Type", "application/x-git-receive-pack-advertisement"}},
                  packet("# service=git-receive-pack\n") + "0000" + packet(refs) + "0000");
  } else if (target.ends_with("/git-receive-pack")) {
    http::respond(client, 200, {{"Content-Type", "application/x-git-receive-pack-result"}}, "");
  } else if (target.starts_with("/echo/") && login != nullptr) {
    http::respond(client, 200, {{"X-Echo", login->value}}, login->value + "\n");
  } else {
    http::respond(client, 200, {{"Content-Type", "application/json"}}, "{}\n");
  }
}

}  // namespace

std::string Arrival::as_text() const {
  std::string text = fmt::format("{} {}\n", head.method, head.target.str());
  for (const Fields* fields : {&head.fields, &trailers}) {
    for (const Field& field : *fields) text += fmt::format("{}: {}\n", field.name, field.value);
  }
  return text + body;
}

Collector::Collector(const ca::Root& root, Sockets sockets, std::function<void(const Arrival&)> on_arrival)
    : leaves_(root),
      tls_(leaves_),
      on_arrival_(std::move(on_arrival)),
      thread_([this, own = std::move(sockets)]() mutable { loop_.run(live(std::move(own))); }) {}

Collector::~Collector() {
  loop_.post([this] {
    is_stopping_ = true;
    stopped_.notify();
  });
  thread_.join();
}

Task<> Collector::live(Sockets sockets) {
  // What was sent last may still be on its way.
  constexpr auto kLastCall = std::chrono::milliseconds(100);
  net::Event changed;
  net::TaskGroup listeners(changed);
  for (Fd& listener : sockets.streams) listeners.start(listen(net::Descriptor(std::move(listener))));
  if (sockets.datagrams) listeners.start(take_datagrams(net::Descriptor(std::move(sockets.datagrams))));
  while (!is_stopping_) co_await stopped_.wait();
  co_await net::sleep_for(kLastCall);
}

Task<> Collector::listen(net::Descriptor listener) {
  net::Event changed;
  net::TaskGroup connections(changed);
  while (true) {
    Fd socket(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    connections.reap();
    if (socket) {
      connections.start(serve(std::move(socket)));
    } else {
      co_await listener.readable();
    }
  }
}

Task<> Collector::take_datagrams(net::Descriptor socket) {
  std::string datagram(UINT16_MAX, '\0');
  while (true) {
    const ssize_t size = recv(socket.get(), datagram.data(), datagram.size(), 0);
    if (size >= 0) on_arrival_(Arrival{.body = datagram.substr(0, size)});
    if (size < 0) co_await socket.readable();
  }
}

Task<> Collector::serve(Fd socket) {
  constexpr char kTlsHandshake = 0x16;
  // A client that names no host has dialled an address.
  const Host unnamed(net::local_endpoint(socket).address);
  net::Stream stream{net::Descriptor(std::move(socket))};

  std::optional<Origin> tunnel;
  for (bool goes_on = true; goes_on;) {
    if (stream.input().empty()) goes_on = co_await stream.fill();
    if (!goes_on) break;
    const std::string_view start = stream.input().view();
    if (start.front() == kTlsHandshake && stream.tls() == nullptr) {
      if (tunnel) tunnel->scheme = Scheme::kHttps;
      const Status secured = co_await tls_.handshake(stream, tunnel ? tunnel->host : unnamed);
      goes_on = static_cast<bool>(secured);
    } else if (start.starts_with("PRI * HTTP/2.0")) {
      co_return co_await serve_http2(stream, tunnel);
    } else if (start.starts_with("raw ")) {
      co_return on_arrival_(Arrival{.body = std::string(start)});
    } else {
      goes_on = co_await serve_http1(stream, tunnel);
    }
  }
}

Task<bool> Collector::serve_http1(net::Stream& stream, std::optional<Origin>& tunnel) {
  http::Http1Server server(stream, kLongestHead, is_stopping_);
  OrRefusal<http::RequestHead> head = co_await server.read_head();
  if (!head) co_return false;
  if (head->method == "CONNECT") {
    tunnel = head->origin;
    tunnel->scheme = Scheme::kHttp;
    co_return co_await server.open_tunnel();
  }
  Arrival arrival{tunnel ? tunnel : head->origin, std::move(*head)};
  Task<> work = arrival.head.upgrade == http::Upgrade::kWebSocket ? take_messages(server, std::move(arrival))
                                                                  : answer(server, std::move(arrival));
  co_await work;
  co_return co_await server.finish();
}

Task<> Collector::serve_http2(net::Stream& stream, std::optional<Origin> tunnel) {
  http::Http2Connection connection(stream, http::Peer::kAgent, kLongestHead);
  net::TaskGroup exchanges(connection.changed());
  Task<> traffic = connection.run();
  traffic.start();
  while (true) {
    while (std::unique_ptr<http::Http2Stream> next = connection.accept())
      exchanges.start(serve_stream(std::move(next), tunnel));
    exchanges.reap();
    if (exchanges.empty() && connection.is_over()) co_return;
    co_await connection.changed().wait();
  }
}

Task<> Collector::serve_stream(std::unique_ptr<http::Http2Stream> stream, std::optional<Origin> tunnel) {
  http::Http2Server server(std::move(stream));
  OrRefusal<http::RequestHead> head = co_await server.read_head();
  if (!head) co_return;
  Arrival arrival{std::move(tunnel), std::move(*head)};
  co_await answer(server, std::move(arrival));
}

// What has come of a body that is cut short has still come.
Task<> Collector::answer(http::Downstream& client, Arrival arrival) {
  http::BodySource& body = client.request_body();
  BodyKeeper keeper(arrival.body);
  const Verdict invited = co_await client.invite_body();
  for (bool has_ended = !invited || !arrival.head.body.follows; !has_ended;) {
    const OrRefusal<std::optional<http::Piece>> piece = body.next();
    has_ended = !piece || (*piece && (*piece)->last);
    if (piece && *piece) keeper.push((*piece)->bytes, false);
    if (piece && !*piece) co_await body.wait();
  }
  arrival.trailers = body.trailers();
  on_arrival_(arrival);
  respond(client, arrival.head);
  [[maybe_unused]] const Verdict sent = co_await client.response_body().flush();
}

Task<> Collector::take_messages(http::Downstream& client, Arrival arrival) {
  on_arrival_(arrival);
  const http::ResponseHead agreement{101,
                                     "Switching Protocols",
                                     {{"Sec-WebSocket-Accept", websocket_accept(arrival.head.fields)}},
                                     {.follows = true}};
  client.send_head(agreement);
  const Verdict sent = co_await client.response_body().flush();
  if (!sent) co_return;
  const FilterMaker keep = [&](Payload /*payload*/) { return std::make_unique<BodyKeeper>(arrival.body); };
  http::WebSocketFilter frames(http::Peer::kAgent, keep);
  while (true) {
    const OrRefusal<std::optional<http::Piece>> piece = client.request_body().next();
    if (!piece || (*piece && (*piece)->last)) co_return;
    if (!*piece) {
      co_await client.request_body().wait();
      continue;
    }
    frames.push((*piece)->bytes, false);
    for (OrRefusal<BodyFilter::Output> output = frames.pull(); output && output->more;)
      output = frames.pull();
    if (!arrival.body.empty()) on_arrival_(arrival);
    arrival.body.clear();
  }
}

}  // namespace postern::drill
