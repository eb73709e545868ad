#include <sys/socket.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proxy/http/http1_client.h"
#include "proxy/http/http1_server.h"
#include "proxy/http/http2_connection.h"
#include "proxy/http/http2_server.h"
#include "proxy/io/handoff.h"
#include "proxy/net/client_hello.h"
#include "tests/fuzz/bare_proxy.h"
#include "tests/fuzz/targets.h"
#include "tests/rig/wire.h"

namespace postern::fuzz {

namespace {

using net::Task;
using Requests = std::vector<rig::Message>;

constexpr size_t kHeadLimit = 2048;
constexpr size_t kMostRequests = 32;

std::pair<Fd, Fd> socket_pair(int type) {
  std::array<int, 2> ends{};
  invariant(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends.data()) == 0, "there are sockets");
  return {Fd(ends[0]), Fd(ends[1])};
}

// A client that has sent everything. Each read from it gives one piece.
struct Sender {
  explicit Sender(const std::vector<std::string_view>& pieces) : ends(socket_pair(SOCK_SEQPACKET)) {
    for (const std::string_view piece : pieces)
      invariant(write_all(ends.first.get(), piece), "the input fits");
    shutdown(ends.first.get(), SHUT_WR);
  }

  std::pair<Fd, Fd> ends;
  net::Stream stream{net::Descriptor(std::move(ends.second))};
};

// Has the origin's side of an exchange go over a real connection, keeps what it is given, and answers at
// once.
class RecordingOrigin final : public http::Upstream, http::BodySink, http::BodySource {
 public:
  RecordingOrigin(net::Stream& stream, Requests& sent) : wire_(stream, kHeadLimit), sent_(sent) {}

  void send_head(const http::RequestHead& head) override {
    sent_.push_back({head.method + " " + head.target.str() + " HTTP/1.1", head.fields});
    wire_.send_head(head);
  }
  http::BodySink& request_body() override { return *this; }
  Task<OrRefusal<http::ResponseHead>> read_head() override {
    http::ResponseHead head{.status = 204};
    co_return std::move(head);
  }
  http::BodySource& response_body() override { return *this; }
  http::Retry retry() const override { return http::Retry::kNever; }

 private:
  void write(std::string_view bytes) override {
    sent_.back().body += bytes;
    wire_.request_body().write(bytes);
  }
  void end(const Fields& trailers) override {
    sent_.back().trailers = trailers;
    sent_.back().is_complete = true;
    wire_.request_body().end(trailers);
  }
  Task<Verdict> flush() override { return wire_.request_body().flush(); }
  OrRefusal<std::optional<http::Piece>> next() override { return std::optional(http::Piece{"", true}); }
  Task<> wait() override { co_return; }
  Fields& trailers() override { return none_; }

  http::Http1Client wire_;
  Requests& sent_;
  Fields none_;
};

// A client that has sent all and closed its half is still there to be judged.
class StayingClient final : public http::Downstream, http::BodySink {
 public:
  explicit StayingClient(http::Downstream& client) : client_(client) {}

  Task<Verdict> invite_body() override { co_return Ok{}; }
  http::BodySource& request_body() override { return client_.request_body(); }
  void send_head(const http::ResponseHead& /*head*/) override {}
  http::BodySink& response_body() override { return *this; }
  Task<Refusal> abandoned() override {
    co_await net::sleep_until(net::kNever);
    co_return http::client_closed();
  }

 private:
  void write(std::string_view /*bytes*/) override {}
  void end(const Fields& /*trailers*/) override {}
  Task<Verdict> flush() override { co_return Ok{}; }

  http::Downstream& client_;
};

// Short, so that the fuzzer can find them.
constexpr std::string_view kRealValue = "k3y-9f2Lq";
constexpr const char* kFuzzedPolicy = R"(
rules: [allow: a.test, deny: a.test/no/**]
credentials: {KEY: {hosts: b.test, placeholder: stand-in}})";

// Puts requests through the real exchange, in a tunnel to a.test.
class Relay {
 public:
  // False once one has failed, after which an origin's connection is never used again.
  Task<bool> forward(http::Downstream& downstream, http::RequestHead head) {
    if (head.upgrade == http::Upgrade::kWebSocket || decided_.size() == kMostRequests) co_return false;
    Client client{.tunnel = Tunnel{{Scheme::kHttps, *Host::parse("a.test"), 443}},
                  .connect = [this] { return connect(); }};
    StayingClient staying(downstream);
    const size_t before = decided_.size();
    {
      Exchange exchange(*context_, client, staying, std::move(head));
      co_await exchange.run();
    }
    co_await stream_.flush();
    co_return decided_.size() > before&& decided_.back().is_complete;
  }

  // Other code than the proxy's must read exactly those requests from what was sent.
  const Requests& checked() {
    stream_.close_output();
    rig::Wire wire(std::move(ends_.first));
    for (rig::Message& decided : decided_) {
      rig::Message seen = wire.read_head();
      wire.read_body(seen, false);
      for (const char* framing : {"Content-Length", "Transfer-Encoding", "Connection"}) {
        remove_fields(seen.fields, framing);
        remove_fields(decided.fields, framing);
      }
      invariant(seen.start_line == decided.start_line && seen.fields == decided.fields,
                "the origin reads the head that was decided");
      invariant(seen.body == decided.body, "the origin reads the body that was inspected");
      // A body with a length has no place for them.
      invariant(seen.trailers == decided.trailers || seen.trailers.empty(),
                "the origin reads no other trailers");
      invariant(seen.is_complete == decided.is_complete, "a request is whole only if it came whole");
      invariant(!seen.all().contains(kRealValue), "no protected value leaves");
      invariant(!seen.target().starts_with("/no/"), "nothing that is denied leaves");
    }
    invariant(wire.read(1).empty(), "the origin reads nothing else");
    return decided_;
  }

 private:
  static BareProxy& proxy() {
    static BareProxy proxy(kFuzzedPolicy, {std::string(kRealValue)});
    return proxy;
  }

  Task<OrRefusal<Lease>> connect() {
    Lease lease{std::make_unique<RecordingOrigin>(stream_, decided_)};
    co_return std::move(lease);
  }

  std::unique_ptr<Context> context_ = proxy().make_context();
  std::pair<Fd, Fd> ends_ = socket_pair(SOCK_STREAM);
  net::Stream stream_{net::Descriptor(std::move(ends_.second))};
  Requests decided_;
};

Task<std::string> relay_http1(const std::vector<std::string_view>& pieces) {
  const bool closing = false;
  Sender client(pieces);
  Relay relay;
  for (bool goes_on = true; goes_on;) {
    http::Http1Server server(client.stream, kHeadLimit, closing);
    OrRefusal<http::RequestHead> head = co_await server.read_head();
    if (!head) break;
    goes_on = co_await relay.forward(server, std::move(*head));
  }
  std::string all;
  for (const rig::Message& request : relay.checked()) all += request.is_complete ? request.all() + "\n" : "";
  co_return all;
}

Task<bool> relay_http2(const std::vector<std::string_view>& pieces) {
  Sender client(pieces);
  Relay relay;
  http::Http2Connection connection(client.stream, http::Peer::kAgent, kHeadLimit);
  Task<> traffic = connection.run();
  traffic.start();
  for (bool goes_on = true; goes_on;) {
    std::unique_ptr<http::Http2Stream> stream = connection.accept();
    if (!stream && connection.is_over()) break;
    if (!stream) {
      co_await connection.changed().wait();
      continue;
    }
    http::Http2Server server(std::move(stream));
    OrRefusal<http::RequestHead> head = co_await server.read_head();
    if (head) goes_on = co_await relay.forward(server, std::move(*head));
  }
  const bool is_empty = relay.checked().empty();
  co_return is_empty;
}

Task<std::string> server_name(const std::vector<std::string_view>& pieces) {
  Sender client(pieces);
  const Result<std::string> name = co_await net::peek_server_name(client.stream);
  co_return name ? "name " + *name : "";
}

void expect_same_however_split(Task<std::string> (*read)(const std::vector<std::string_view>&),
                               const Input& input) {
  const std::vector whole = {input.text()};
  const std::vector pieces = input.pieces();
  invariant(net::block_on([&] { return read(whole); }) == net::block_on([&] { return read(pieces); }),
            "the split makes no difference");
}

}  // namespace

void promise(const Input& input) {
  expect_same_however_split(relay_http1, input);
}

void http2(const Input& input) {
  const std::vector pieces = input.pieces();
  net::block_on([&] { return relay_http2(pieces); });
}

void client_hello(const Input& input) {
  expect_same_however_split(server_name, input);
}

}  // namespace postern::fuzz
