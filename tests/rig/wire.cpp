#include "tests/rig/wire.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <array>

#include "base/crypto.h"
#include "base/text.h"

namespace postern::rig {

std::string Message::header(std::string_view name) const {
  const Field* field = find_field(fields, name);
  return field != nullptr ? field->value : "";
}

std::string Message::word(size_t index) const {
  const std::vector<std::string_view> words = split(start_line, ' ');
  return std::string(index < words.size() ? words[index] : "");
}

int Message::status() const {
  return static_cast<int>(parse_decimal(word(1)).value_or(0));
}

std::string Message::outcome() const {
  return header("Postern-Reason").empty() ? std::to_string(status()) : header("Postern-Reason");
}

std::string Message::all() const {
  return serialize(start_line, fields) + body + serialize("", trailers);
}

std::string serialize(std::string_view start_line, const Fields& fields) {
  std::string text = fmt::format("{}\r\n", start_line);
  for (const Field& field : fields) text += fmt::format("{}: {}\r\n", field.name, field.value);
  return text + "\r\n";
}

std::string chunk(std::string_view bytes) {
  return fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
}

Wire::Wire(Fd socket) : socket_(std::move(socket)) {
  const timeval patience{60, 0};
  const int on = 1;
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Wire Wire::to(uint16_t port) {
  Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const bool connected =
      connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return Wire(connected ? std::move(socket) : Fd());
}

bool Wire::connect_tls(const Path& roots, const std::string& name, bool offers_http2) {
  const Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
  SSL_CTX_load_verify_file(context.get(), roots.c_str());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_X509_STRICT);
  tls_.reset(SSL_new(context.get()));
  SSL_set_fd(tls_.get(), socket_.get());
  SSL_set_hostflags(tls_.get(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  SSL_set1_host(tls_.get(), name.c_str());
  std::string sni = name;
  if (!is_digit(name.back())) SSL_set_tlsext_host_name(tls_.get(), sni.data());
  if (offers_http2) SSL_set_alpn_protos(tls_.get(), unsigned_bytes("\2h2"), 3);
  return SSL_connect(tls_.get()) == 1;
}

bool Wire::accept_tls(SSL_CTX* context) {
  tls_.reset(SSL_new(context));
  SSL_set_fd(tls_.get(), socket_.get());
  return SSL_accept(tls_.get()) == 1;
}

bool Wire::send(std::string_view bytes) {
  size_t count = 0;
  return tls_ && !bytes.empty() ? SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1
                                : write_all(socket_.get(), bytes);
}

bool Wire::fill() {
  std::array<char, 16384> block{};
  ERR_clear_error();
  const ssize_t count = tls_ ? SSL_read(tls_.get(), block.data(), block.size())
                             : recv(socket_.get(), block.data(), block.size(), 0);
  if (count > 0) input_.append(block.data(), count);
  return count > 0;
}

std::string Wire::read(size_t count) {
  while (input_.size() < count && fill()) {
  }
  std::string taken = input_.substr(0, count);
  input_.erase(0, count);
  return taken;
}

std::string Wire::read_line() {
  while (!input_.contains("\r\n")) {
    if (!fill()) return "";
  }
  return read(input_.find("\r\n") + 2);
}

std::string Wire::read_chunk() {
  std::string bytes = read(std::strtoull(read_line().c_str(), nullptr, 16));
  read_line();
  return bytes;
}

bool Wire::read_fields(Fields& fields) {
  for (std::string line; !(line = read_line()).empty();) {
    if (line == "\r\n") return true;
    fields.push_back({line.substr(0, line.find(':')), std::string(trim(line.substr(line.find(':') + 1)))});
  }
  return false;
}

Message Wire::read_head() {
  Message message{.start_line = std::string(trim(read_line()))};
  read_fields(message.fields);
  return message;
}

void Wire::read_body(Message& message, bool may_run_to_close) {
  if (message.header("Transfer-Encoding") == "chunked") {
    for (std::string line; !(line = read_line()).empty(); read_line()) {
      const size_t size = std::strtoull(line.c_str(), nullptr, 16);
      message.body += read(size);
      if (size > 0) continue;
      message.is_complete = read_fields(message.trailers);
      return;
    }
    return;
  }
  const std::optional<uint64_t> length = parse_decimal(message.header("Content-Length"));
  message.body = read(length.value_or(may_run_to_close ? SIZE_MAX : 0));
  message.is_complete = !length || message.body.size() == *length;
}

Message Wire::read_response(std::string_view method) {
  Message response = read_head();
  const int status = response.status();
  response.is_complete = status > 0 && (method == "HEAD" || status < 200 || status == 204 || status == 304);
  if (status > 0 && !response.is_complete) read_body(response, true);
  return response;
}

Fd bind_loopback(int type, uint16_t port, const std::string& address) {
  Fd bound(socket(AF_INET, type | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(bound.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in four{AF_INET, htons(port), {inet_addr(address.c_str())}};
  require(bind(bound.get(), reinterpret_cast<const sockaddr*>(&four), sizeof four) == 0,
          "cannot bind " + address);
  return bound;
}

uint16_t port_of(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

}  // namespace postern::rig
