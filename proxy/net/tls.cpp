#include "proxy/net/tls.h"

#include <openssl/err.h>

#include <algorithm>

#include "base/crypto.h"

namespace postern::net {

const BIO_METHOD* Tls::wire_method() {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "postern wire");
    BIO_meth_set_read_ex(method, [](BIO* bio, char* out, size_t size, size_t* count) {
      const std::string_view bytes = static_cast<Tls*>(BIO_get_data(bio))->wire_in_.take(size);
      std::copy(bytes.begin(), bytes.end(), out);
      *count = bytes.size();
      BIO_clear_retry_flags(bio);
      if (bytes.empty()) BIO_set_retry_read(bio);
      return bytes.empty() ? 0 : 1;
    });
    BIO_meth_set_write_ex(method, [](BIO* bio, const char* bytes, size_t size, size_t* count) {
      static_cast<Tls*>(BIO_get_data(bio))->wire_out_.append({bytes, size});
      *count = size;
      return 1;
    });
    BIO_meth_set_ctrl(method,
                      [](BIO*, int command, auto, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }();
  return kMethod;
}

Tls::Tls(Ssl ssl, Buffer& wire_in, Buffer& wire_out)
    : ssl_(std::move(ssl)), wire_in_(wire_in), wire_out_(wire_out) {
  BIO* wire = BIO_new(wire_method());
  invariant(wire != nullptr, "OpenSSL has memory");
  BIO_set_data(wire, this);
  BIO_set_init(wire, 1);
  SSL_set_bio(ssl_.get(), wire, wire);
}

Result<bool> Tls::handshake() {
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl_.get());
  if (result == 1) return true;
  if (SSL_get_error(ssl_.get(), result) == SSL_ERROR_WANT_READ || needs_certificate()) return false;
  return failure();
}

Result<bool> Tls::decrypt(Buffer& plain) {
  // Records shrink as they are opened, but OpenSSL may have the start of the first one already.
  plain.prepare(wire_in_.size() + SSL3_RT_MAX_PLAIN_LENGTH);
  while (!wire_in_.empty()) {
    const std::span<char> room = plain.prepare(1);
    size_t count = 0;
    if (SSL_read_ex(ssl_.get(), room.data(), room.size(), &count) == 1) {
      plain.commit(count);
    } else if ((SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0 && ERR_peek_error() == 0) {
      return false;
    } else if (!SSL_want_read(ssl_.get()) || ERR_peek_error() != 0) {
      return failure();
    }
  }
  return true;
}

Status Tls::encrypt(std::string_view plain) {
  constexpr size_t kRecordOverhead = 128;
  wire_out_.prepare(plain.size() + kRecordOverhead * (1 + plain.size() / SSL3_RT_MAX_PLAIN_LENGTH));
  size_t count = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) != 1) return failure();
  return Ok{};
}

void Tls::say_goodbye() {
  if (SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

std::string_view Tls::server_name() const {
  const char* name = SSL_get_servername(ssl_.get(), TLSEXT_NAMETYPE_host_name);
  return name != nullptr ? name : "";
}

bool Tls::has_chosen_http2() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &size);
  return size == 2 && name[0] == 'h' && name[1] == '2';
}

Error Tls::failure() const {
  const std::string cause = take_openssl_error();
  const auto verification = SSL_get_verify_result(ssl_.get());
  return {verification != X509_V_OK ? X509_verify_cert_error_string(verification) : cause};
}

}  // namespace postern::net
