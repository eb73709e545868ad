#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/admin/api.h"
#include "proxy/http/message.h"
#include "proxy/io/loop_thread.h"
#include "proxy/net/socket.h"
#include "proxy/report/audit.h"
#include "proxy/report/audit_search.h"
#include "proxy/sources/snapshots.h"
#include "proxy/state/revocation_cache.h"
#include "proxy/state/state.h"

namespace postern {

// The admin port: /healthz, /readyz and /metrics for anyone who reaches it, and the console and /api/ for the
// holders of tokens.
class Admin : Pinned {
 public:
  // Past this many connections, the oldest is closed, so that idle ones cannot lock a probe out.
  static constexpr size_t kMostConnections = 64;

  struct Parts {
    const Snapshots& snapshots;
    state::State& state;
    state::RevocationCache& revocations;
    Audit& audit;
    AuditShelf shelf;
    JsonObject about;             // this replica
    const net::ListenerTls* tls;  // may be null
    std::function<std::string()> metrics;
    std::function<Status(bool needs_state)> readiness;  // says why requests would be refused, if they would
    std::function<bool(std::string_view)> is_master_token;
    std::function<Agent(const std::string& name, const std::string& profile)> agent_named;
  };

  explicit Admin(Parts parts) : parts_(std::move(parts)) {}
  net::Task<> serve(Fd listener);

 private:
  net::Task<bool> answer(Fd socket);
  net::Task<Page> route(const http::RequestHead& head, http::Downstream& client);
  net::Task<Page> route_api(ApiRequest request, std::string path);
  net::Task<Page> search(const ApiRequest& request, const std::string& path);
  net::Task<Page> show_agent(const ApiRequest& request);
  std::optional<Page> open_page(const ApiRequest& request, std::string_view path) const;
  bool is_from_elsewhere(const Fields& fields) const;
  net::Task<Result<Person, Page>> identify(const Fields& fields);

  Parts parts_;
  bool is_on_loopback_ = true;
  net::LoopThread searches_;
};

}  // namespace postern
