#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/config/shared_settings.h"
#include "proxy/net/stream.h"
#include "proxy/net/tls_context.h"

namespace postern::state {

// One connection, on which hiredis does the framing. Debian 12's has no TLS, so the stream is Postern's own.
class RedisConnection : Pinned {
 public:
  using Words = std::vector<std::string>;

  RedisConnection(RedisUrl url, const std::vector<Path>& ca_files) : url_(std::move(url)), tls_(ca_files) {}

  bool is_open() { return stream_ && stream_->is_quiet(); }
  void close() { stream_.reset(); }

  // These block for two seconds at most. A reply is given as the texts in it.
  Status open();
  Result<Words> ask(const Words& command);

 private:
  net::Task<Status> connect();
  net::Task<Result<Words>> exchange(const Words& command);
  template <class T>
  Result<T> wait_for(net::Task<Result<T>> task);

  RedisUrl url_;
  net::ClientTls tls_;
  net::Loop loop_;
  std::unique_ptr<net::Stream> stream_;
};

}  // namespace postern::state
