#include "tests/rig/server.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <csignal>

#include "base/crypto.h"
#include "base/encoding.h"
#include "tests/rig/fakes.h"
#include "tests/rig/process.h"

namespace postern::rig {
namespace {

int choose_certificate(SSL* ssl, void* argument) {
  auto& leaves = *static_cast<ca::Leaves*>(argument);
  const char* asked = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  const std::string_view name = asked != nullptr ? asked : "127.0.0.1";
  const auto leaf = leaves.for_host(*Host::parse(name == "wrong.test" ? "other.test" : name));
  return SSL_use_cert_and_key(ssl, leaf->certificate.get(), leaves.key(), nullptr, 1);
}

}  // namespace

void Call::reply(std::string_view body, int status, Fields fields) {
  fields.push_back({"Content-Length", std::to_string(body.size())});
  wire.send(serialize(fmt::format("HTTP/1.1 {} Fine", status), fields)
                .append(request.word(0) == "HEAD" ? "" : body));
}

void Call::begin_chunks(Fields fields) {
  fields.push_back({"Transfer-Encoding", "chunked"});
  wire.send(serialize("HTTP/1.1 200 Fine", fields));
}

void Call::hang_up() const {
  shutdown(wire.socket(), SHUT_RDWR);
}

// RFC 6455 §4.2.2
void Call::accept_websocket() {
  const std::string proof =
      sha1(request.header("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  wire.send(serialize(
      "HTTP/1.1 101 Switching",
      {{"Upgrade", "websocket"}, {"Connection", "Upgrade"}, {"Sec-WebSocket-Accept", to_base64(proof)}}));
}

// §5.2
std::optional<std::string> Call::read_message() {
  const auto number = [&](size_t width) {
    uint64_t value = 0;
    for (const char byte : wire.read(width)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  };
  std::string message;
  while (true) {
    const uint64_t head = number(2);
    const uint64_t opcode = head >> 8 & 0xf;
    if (head == 0 || opcode == 8) return std::nullopt;
    const uint64_t length = (head & 0x7f) < 126 ? head & 0x7f : number((head & 1) != 0 ? 8 : 2);
    const std::string key = wire.read(4);
    std::string payload = wire.read(length);
    if (key.size() < 4 || payload.size() < length) return std::nullopt;
    for (size_t i = 0; i < length; ++i) payload[i] = static_cast<char>(payload[i] ^ key[i % 4]);
    if (opcode > 8) continue;
    message += payload;
    if (head >> 15 == 0) continue;
    keep_message(message);
    return message;
  }
}

void Call::send_message(std::string_view text) {
  const std::string length = text.size() < 126           ? to_big_endian(text.size(), 1)
                             : text.size() <= UINT16_MAX ? '\x7e' + to_big_endian(text.size(), 2)
                                                         : '\x7f' + to_big_endian(text.size(), 8);
  wire.send(fmt::format("\x81{}{}", length, text));
}

Server::Server(const ca::Root& root, const std::vector<uint16_t>& ports)
    : leaves_(root), tls_(SSL_CTX_new(TLS_server_method())), handler_([](Call& call) { call.reply("ok"); }) {
  require(signal(SIGPIPE, SIG_IGN) != SIG_ERR, "cannot ignore SIGPIPE");
  SSL_CTX_set_cert_cb(tls_.get(), choose_certificate, &leaves_);
  for (const uint16_t port : ports)
    listen(listeners_.emplace_back(bind_loopback(SOCK_STREAM, port)).get(), SOMAXCONN);
  for (const Fd& listener : listeners_) acceptors_.emplace_back([&] { accept_all(listener); });
}

Server::~Server() {
  for (const Fd& listener : listeners_) shutdown(listener.get(), SHUT_RDWR);
  for (std::thread& thread : acceptors_) thread.join();
  {
    const std::lock_guard lock(mutex_);
    for (const int socket : open_) shutdown(socket, SHUT_RDWR);
  }
  for (std::thread& thread : threads_) thread.join();
}

void Server::accept_all(const Fd& listener) {
  for (int socket = 0; (socket = accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const std::lock_guard lock(mutex_);
    open_.push_back(socket);
    threads_.emplace_back([this, socket] {
      Wire wire{Fd(socket)};
      serve(wire);
      const std::lock_guard closing(mutex_);
      std::erase(open_, socket);
    });
  }
}

void Server::serve(Wire& wire) {
  char first = 0;
  if (recv(wire.socket(), &first, 1, MSG_PEEK) != 1 || (first == 0x16 && !wire.accept_tls(tls_.get())))
    return;
  while (true) {
    Call call{wire, wire.read_head(), [this](const std::string& message) {
                const std::lock_guard lock(mutex_);
                if (is_keeping_) requests_.push_back({.body = message});
              }};
    if (call.request.start_line.empty()) return;
    std::unique_lock lock(mutex_);
    const Handler handler = handler_;
    const size_t index = requests_.size();
    const bool is_kept = is_keeping_;
    if (is_kept) requests_.push_back(call.request);
    if (!is_early_) {
      lock.unlock();
      wire.read_body(call.request, false);
      lock.lock();
      if (is_kept) requests_[index] = call.request;
      if (!call.request.is_complete) return;
    }
    lock.unlock();
    handler(call);
  }
}

void Server::handle(Handler handler) {
  const std::lock_guard lock(mutex_);
  handler_ = std::move(handler);
  is_early_ = false;
}

void Server::handle_early(Handler handler) {
  const std::lock_guard lock(mutex_);
  handler_ = std::move(handler);
  is_early_ = true;
}

std::vector<Message> Server::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

Message Server::last() const {
  const std::lock_guard lock(mutex_);
  return requests_.empty() ? Message() : requests_.back();
}

bool Server::saw(std::string_view text) const {
  return std::ranges::any_of(requests(),
                             [&](const Message& request) { return request.all().contains(text); });
}

size_t Server::connections() const {
  const std::lock_guard lock(mutex_);
  return threads_.size();
}

size_t Server::open_connections() const {
  const std::lock_guard lock(mutex_);
  return open_.size();
}

Server::Handler git_handler(const Path& folder, const std::string& authorization) {
  return [folder, authorization](Call& call) {
    const Message& request = call.request;
    if (request.header("Authorization") != authorization) {
      return call.reply("", 401, {{"WWW-Authenticate", R"(Basic realm="git")"}});
    }
    const std::string target = request.target() + "?";
    const std::vector<std::string_view> parts = split(target, '?');
    const Environment cgi = {{"PATH", "/usr/bin:/bin"},
                             {"GIT_PROJECT_ROOT", folder},
                             {"GIT_HTTP_EXPORT_ALL", "1"},
                             {"GIT_PROTOCOL", request.header("Git-Protocol")},
                             {"REMOTE_USER", "agent"},
                             {"REQUEST_METHOD", request.word(0)},
                             {"PATH_INFO", std::string(parts[0])},
                             {"QUERY_STRING", std::string(parts[1])},
                             {"CONTENT_TYPE", request.header("Content-Type")}};
    const std::string body =
        request.header("Content-Encoding") == "gzip" ? gunzip(request.body) : request.body;
    const std::string output = Process({"git", "http-backend"}, cgi, folder, body).wait().out;
    const size_t end = output.find("\r\n\r\n") + 2;
    call.wire.send(
        fmt::format("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n{}", output.size() - end - 2, output));
  };
}

}  // namespace postern::rig
