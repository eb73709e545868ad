#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/owned.h"
#include "base/result.h"

namespace postern::net {

using Ssl = Owned<SSL, SSL_free>;

// One TLS connection as a pure transformation between buffers. It never touches a socket, so many
// records go in one system call, and between them it holds no buffer of its own.
class Tls : Pinned {
 public:
  Tls(Ssl ssl, Buffer& wire_in, Buffer& wire_out);

  // True when it is done; false when it needs more from the wire, or a certificate.
  Result<bool> handshake();
  bool needs_certificate() const { return SSL_want_x509_lookup(ssl_.get()); }
  // Appends all the plain text that the wire has whole records for. False once the peer has said goodbye.
  Result<bool> decrypt(Buffer& plain);
  Status encrypt(std::string_view plain);
  void say_goodbye();

  std::string_view server_name() const;
  bool has_chosen_http2() const;
  // Nothing can be encrypted until decrypt() has seen it through.
  bool is_renegotiating() const {
    return SSL_renegotiate_pending(ssl_.get()) == 1 && SSL_is_server(ssl_.get()) == 0;
  }

 private:
  static const BIO_METHOD* wire_method();
  Error failure() const;

  Ssl ssl_;
  Buffer& wire_in_;
  Buffer& wire_out_;
};

}  // namespace postern::net
