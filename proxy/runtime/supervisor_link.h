#pragma once

#include <mutex>

#include "ca/leaves.h"
#include "proxy/confine/messages.h"
#include "proxy/io/blocking_thread.h"
#include "proxy/report/audit.h"
#include "proxy/report/audit_reader.h"

namespace postern {

// What the proxy asks of the supervisor. Any thread may use it, but only post() is safe on a worker: the
// others block while the supervisor is stopped. It borrows the link.
class SupervisorLink : Pinned {
 public:
  explicit SupervisorLink(const Link& link) : link_(link) {}

  Granted ask(const ProxyRequest& request);
  // Sends `request` in the background, and ignores the reply. Returns false if too many are waiting.
  [[nodiscard]] bool post(ProxyRequest request);
  ca::Leaf sign_leaf(const Host& host, WallTime now);
  Keys keys_from(Keys::Derived given);
  net::Task<Result<std::string>> read_source(std::string credential, std::optional<size_t> input);
  AuditShelf audit_shelf();
  // For the audit's thread alone.
  Audit::Receipt write_audit(const std::string& lines) const;

 private:
  const Link& link_;
  std::mutex mutex_;
  net::BlockingThread sender_thread_;
};

}  // namespace postern
