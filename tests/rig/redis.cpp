#include "tests/rig/redis.h"

#include <sys/socket.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "tests/rig/wire.h"

namespace postern::rig {

namespace {

Environment search_path() {
  return {{"PATH", "/usr/local/bin:/usr/bin:/bin"}};
}

}  // namespace

Redis::Redis(std::vector<std::string> flags)
    : port_(std::to_string(port_of(bind_loopback(SOCK_STREAM, 0)))), flags_(std::move(flags)) {
  start();
}

void Redis::start() {
  std::vector<std::string> words = {"env", "redis-server", "--bind",          "127.0.0.1", "--save",
                                    "",    "--unixsocket", folder_ / "socket"};
  for (const std::string& flag : flags_) words.push_back(replaced(flag, "{port}", port_));
  server_.emplace(words, search_path(), folder_.path());
  eventually([&] { return !server_->is_running() || server_->out().contains("to accept connections"); });
  if (!server_->is_running())
    throw std::runtime_error("Redis did not start: " + server_->out() + server_->err());
}

std::string Redis::run(const std::string& commands) const {
  return Process({"env", "redis-cli", "-s", folder_ / "socket"}, search_path(), folder_.path(), commands)
      .wait()
      .out;
}

}  // namespace postern::rig
