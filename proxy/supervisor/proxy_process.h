#pragma once

#include <sys/types.h>

#include <functional>
#include <mutex>

#include "proxy/confine/messages.h"

namespace postern {

// The proxy's process, from outside. It inherits no descriptor of the user's and next to no variable, is out
// of reach of the terminal, and dies with this one.
class ProxyProcess : Pinned {
 public:
  // It is killed if it takes longer over an order.
  static constexpr int kPatienceSeconds = 60;

  // `main` is given the child's ends, and this process's statm. The child has a copy of all that this process
  // has read so far, so make it before any secret is, and before any thread. Throws SetupError.
  explicit ProxyProcess(const std::function<void(const Link&, Fd statm)>& main);
  ~ProxyProcess() { end(); }

  const Link& link() const { return link_; }
  // Copies its stderr to this one's until it has ended.
  void relay_log() const;

  // Replies come in order. These are for one thread at a time.
  void post(const Order& order);
  Result<OrderReply> await_reply();

  // Why it has ended, if it has. Any thread may call these.
  Status check();
  void kill(std::string_view cause);
  void end();

 private:
  Link link_;
  Fd log_;
  std::mutex mutex_;
  pid_t pid_ = 0;
  std::string cause_;
};

}  // namespace postern
