#pragma once

#include <atomic>
#include <mutex>

#include "ca/root.h"
#include "proxy/confine/messages.h"
#include "proxy/io/loop_thread.h"
#include "proxy/supervisor/audit_files.h"
#include "proxy/supervisor/desk.h"

namespace postern {

// All that the proxy can have the supervisor do. It may have been taken over, so no request is more than a
// choice among what the policy and the flags have set up.
class RequestHandler : Pinned {
 public:
  static constexpr size_t kMostReadings = 64;  // of sources, at once

  // Each may be missing, and is then refused.
  struct Extras {
    std::optional<Desk> desk;
    std::function<Fd(int family)> socket_inside;
    AuditFiles* audit = nullptr;
  };

  RequestHandler(std::shared_ptr<EVP_PKEY> leaves_key, Extras extras)
      : leaves_key_(std::move(leaves_key)), extras_(std::move(extras)) {}

  // Any thread may call these. The first two come before any request.
  void use(std::shared_ptr<const Policy> policy);
  void use(const ca::Root& root);
  void show_notice(const std::string& text);

  // For one thread.
  Granted answer(const ProxyRequest& request);

 private:
  Granted grant(const request::SignLeaf& request);
  Granted grant(const request::DeriveSealKeys& request);
  Granted grant(const request::ReadSource& request);
  Granted grant(const request::ShowQuestion& request);
  Granted grant(const request::OpenSocket& request) const;
  Granted grant(const request::ListAudit& request) const;
  Granted grant(const request::OpenAudit& request) const;
  net::Task<> send_source(Source source, CommandPlace place, Fd writer);
  std::shared_ptr<const Policy> policy();

  const std::shared_ptr<EVP_PKEY> leaves_key_;
  Extras extras_;
  std::mutex mutex_;
  std::shared_ptr<const Policy> policy_;
  std::optional<ca::Root> root_;
  std::atomic<size_t> readings_ = 0;
  net::LoopThread commands_;
};

}  // namespace postern
