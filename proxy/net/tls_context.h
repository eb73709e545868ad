#pragma once

#include <future>
#include <mutex>
#include <vector>

#include "ca/leaves.h"
#include "proxy/io/blocking_thread.h"
#include "proxy/net/stream.h"

namespace postern::net {

using SslContext = Owned<SSL_CTX, SSL_CTX_free>;

// Postern as the agent's server. Any thread may use it.
class ServerTls : Pinned {
 public:
  explicit ServerTls(ca::Leaves& leaves);

  // Presents a leaf for the name that the client asks for, or else for `default_host`. A client that asks for
  // another name can thus read why it is refused. While a leaf is being issued, other connections go on.
  Task<Status> handshake(Stream& stream, Host default_host, bool offers_http2 = true) const;

 private:
  ca::Leaves& leaves_;
  mutable BlockingThread issuer_thread_;
  SslContext any_;
  SslContext http1_only_;
};

// A port of Postern's own that is reached by TLS. Any thread may use it.
class ListenerTls : Pinned {
 public:
  // The chain and its key, in PEM. Throws SetupError.
  void load(std::string_view pem);

  Ssl accept() const;

 private:
  mutable std::mutex mutex_;
  SslContext context_;
};

// Postern as the origins' client. Verification cannot be turned off. Any thread may use it.
class ClientTls : Pinned {
 public:
  // Trusts the system's roots and those in `ca_files`. Throws SetupError.
  explicit ClientTls(const std::vector<Path>& ca_files);

  Task<Ssl> connect(const Host& host, bool offers_http2) const;

 private:
  SslContext context_;
  // Reading the system's roots takes some 30 ms, so it waits for the first need and has its own thread.
  mutable std::once_flag once_;
  mutable std::shared_future<void> system_roots_;
};

}  // namespace postern::net
