#pragma once

#include <thread>

#include "proxy/report/audit_writer.h"
#include "proxy/sources/file_watch.h"
#include "proxy/supervisor/certificates.h"
#include "proxy/supervisor/file_broker.h"
#include "proxy/supervisor/log.h"
#include "proxy/supervisor/proxy_process.h"
#include "proxy/supervisor/request_handler.h"

namespace postern {

// What `run` and `serve` have in common outside the proxy: it holds the keys, keeps the proxy supplied, and
// writes the audit. Use its members in this order. Those up to start() throw SetupError.
class Supervisor : Pinned {
 public:
  // What the proxy's process runs.
  using ProxyMain = std::function<void(const Link&, Fd statm, std::shared_ptr<EVP_PKEY> leaves_key)>;

  // It forks: see ProxyProcess.
  Supervisor(Log::Style log, const ProxyMain& main);
  ~Supervisor();  // NOLINT(bugprone-exception-escape)

  // The proxy gets ready meanwhile. The state folder has been told what the policy shares, and must outlive
  // this.
  void load_first(StateFolder& state, std::shared_ptr<const Policy> policy);
  // It starts threads, so block signals and fork first.
  void begin(const AuditTarget& audit, RequestHandler::Extras extras, bool has_admin);
  // `listen` is called once the proxy is ready for connections. Gives the sign-ins that that has found,
  // without their values.
  std::vector<Captured> start(const std::function<order::Start()>& listen);

  const std::string& confinement() const { return confinement_; }
  const std::string& admin_token() const { return admin_tokens_.front(); }
  const Certificates& certificates() const { return *certificates_; }

  // Any thread may call these. What fails leaves the last policy in force.
  std::shared_ptr<const Policy> policy() const;
  Status change(const std::function<void(Secrets&)>& edit);
  Result<OrderReply> order(const Order& order);
  // Tells a person wherever questions go, and the audit. Gives what has been told.
  std::string announce(const std::string& text, const std::string& if_it_holds_secret = "");
  // Whether the proxy is still there.
  Status check() { return proxy_.check(); }

  // These are for the one thread that follows files.
  Status load(Settings settings, Secrets secrets);
  void count_reload(const Status& outcome);
  Status reload_certificates();
  size_t& failing_files() { return failing_files_; }
  void look();

  // Stops the proxy and closes the audit. Gives the texts of a run's summary.
  std::vector<std::string> finish();

 private:
  order::Load order_for(const Policy& policy, bool is_new) const;
  Status put_in_force(std::shared_ptr<const Settings> settings, Secrets secrets, const Keys& keys);
  void follow_keys();
  void serve_requests();
  void serve_audit();

  const Log::Style log_style_;
  const std::shared_ptr<EVP_PKEY> leaves_key_ = ca::make_key();
  ProxyProcess proxy_;
  StateFolder* state_ = nullptr;
  std::optional<Certificates> certificates_;
  std::string replica_;
  std::string confinement_;
  bool has_audit_files_ = false;
  bool has_started_ = false;

  mutable std::recursive_mutex mutex_;  // over the orders, and what they change
  std::shared_ptr<const Policy> policy_;
  std::vector<std::string> admin_tokens_;
  size_t notices_ = 0;

  size_t failing_files_ = 0;
  size_t counted_files_ = 0;  // as the proxy's metrics have them
  FileWatch values_{failing_files_};
  std::optional<FollowedFile> keys_file_;
  net::Time next_pruning_;

  FileBroker files_;
  std::optional<Log> log_;
  std::optional<AuditFiles> audit_files_;
  std::optional<AuditWriter> audit_;
  std::optional<RequestHandler> handler_;
  std::vector<std::thread> threads_;
};

// Reads the credentials' values, and takes those that are optional and unset out of `settings`.
Secrets load_secrets(Settings& settings, const Policy* before = nullptr);

}  // namespace postern
