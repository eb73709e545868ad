#pragma once

#include "proxy/admin/admin.h"
#include "proxy/exchange/context.h"
#include "proxy/runtime/notifier.h"
#include "proxy/runtime/supervisor_link.h"

namespace postern {

// What stands behind the proxy's server.
class Engine : Pinned {
 public:
  struct Parts {
    SupervisorLink& supervisor;
    Snapshots& snapshots;
    Metrics& metrics;
    MemoryBudget& memory;
  };

  // With `membership` it is a replica. Throws SetupError.
  Engine(const Parts& parts, const order::Start& start, const std::optional<state::Membership>& membership);
  ~Engine();

  Services services() {
    return {audit_, parts_.metrics, parts_.memory, state_,     refresher_,
            marks_, revocations_,   budgets_,      approvals_, identities_};
  }

  // `tls` may be null.
  void serve_admin(Fd listener, const net::ListenerTls* tls, JsonObject about);
  void set_admin_tokens(std::vector<std::string> tokens);
  void use(const Keys& keys);
  void join(const state::Membership& membership);
  void announce(const std::string& text);
  // From here on /readyz says no.
  void begin_stopping() { is_stopping_ = true; }

 private:
  void tell(const state::Question& question);
  Status readiness(bool needs_state) const;
  std::string metrics_text();
  bool is_master_token(std::string_view token);

  const Parts parts_;
  Audit audit_;
  state::State state_;
  state::MarkCache marks_{state_};
  state::RevocationCache revocations_{state_};
  state::TokenBudgets budgets_{state_};
  Identities identities_;
  Notifier notifier_;
  state::Approvals approvals_;
  CredentialRefresher refresher_;
  std::shared_ptr<void> events_;
  std::mutex mutex_;
  std::vector<std::string> admin_tokens_;
  std::atomic<bool> is_stopping_ = false;
  std::optional<Admin> admin_;
  net::LoopThread background_;
};

}  // namespace postern
