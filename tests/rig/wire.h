#pragma once

#include <openssl/ssl.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fields.h"
#include "base/files.h"
#include "base/owned.h"

namespace postern::rig {

// A request or a response, read by other code than the proxy's.
struct Message {
  std::string start_line;
  Fields fields;
  std::string body;
  Fields trailers;
  bool is_complete = false;

  std::string header(std::string_view name) const;
  std::string word(size_t index) const;
  std::string target() const { return word(1); }
  int status() const;
  // Postern's reason for a refusal, or else the status.
  std::string outcome() const;
  // Everything in it, to search.
  std::string all() const;
};

std::string serialize(std::string_view start_line, const Fields& fields);
std::string chunk(std::string_view bytes);

// A blocking connection that sends exactly the bytes that it is given.
class Wire {
 public:
  explicit Wire(Fd socket);
  // To a loopback port. If nothing listens, is_open() is false.
  static Wire to(uint16_t port);

  bool is_open() const { return static_cast<bool>(socket_); }
  int socket() const { return socket_.get(); }
  // Verifies as strictly as Python 3.13 does.
  bool connect_tls(const Path& roots, const std::string& name, bool offers_http2 = false);
  bool accept_tls(SSL_CTX* context);

  bool send(std::string_view bytes);
  // Fewer only if the connection ends.
  std::string read(size_t count);
  std::string read_line();
  std::string read_chunk();
  Message read_head();
  void read_body(Message& message, bool may_run_to_close);
  Message read_response(std::string_view method = "GET");

 private:
  bool fill();
  bool read_fields(Fields& fields);

  Fd socket_;
  Owned<SSL, SSL_free> tls_;
  std::string input_;
};

// Binds a loopback address. Port 0 picks one.
Fd bind_loopback(int type, uint16_t port, const std::string& address = "127.0.0.1");
uint16_t port_of(const Fd& socket);

}  // namespace postern::rig
