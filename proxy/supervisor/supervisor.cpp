#include "proxy/supervisor/supervisor.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

#include "base/encoding.h"
#include "proxy/report/record.h"
#include "proxy/sources/sources.h"

namespace postern {
namespace {

// The proxy gets these, and never the audit's keys or those that all are derived from.
constexpr auto kProxysPurposes = std::to_array<std::string_view>(
    {"placeholder", "fingerprint", "agent token", "admin token", "question", "oauth2", "membership"});

// A pod's name, and what tells one of its processes from the next.
std::string new_replica_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return printable(name.data()) + "/" + to_hex(random_bytes(3));
}

OrderReply or_throw(Result<OrderReply> reply) {
  if (!reply) throw SetupError(reply.error().message);
  return std::move(*reply);
}

}  // namespace

Supervisor::Supervisor(Log::Style log, const ProxyMain& main)
    : log_style_(std::move(log)),
      proxy_([&](const Link& link, Fd statm) { main(link, std::move(statm), leaves_key_); }) {}

// If finish() throws there is no safe way on, and the proxy ends with this process.
Supervisor::~Supervisor() {  // NOLINT(bugprone-exception-escape)
  finish();
}

void Supervisor::load_first(StateFolder& state, std::shared_ptr<const Policy> policy) {
  state_ = &state;
  policy_ = std::move(policy);
  admin_tokens_ = state.admin_tokens();
  proxy_.post(order_for(*policy_, true));
  keys_file_.emplace(failing_files_, state.stamp_of_keys());
  files_.set_roots(policy_->settings().upstream.ca_files);
  proxy_.post(certificates_.emplace(state, policy_->settings(), !log_style_.is_for_person).order);
}

void Supervisor::begin(const AuditTarget& audit, RequestHandler::Extras extras, bool has_admin) {
  // An audit that cannot be written is an error to handle, not a reason to die.
  require(signal(SIGPIPE, SIG_IGN) != SIG_ERR && signal(SIGXFSZ, SIG_IGN) != SIG_ERR,
          "cannot ignore signals");
  raise_file_limit();
  log_.emplace(log_style_);
  log_style_.apply(policy_->settings());
  replica_ = new_replica_name();
  audit_.emplace(audit, policy_->keys(), replica_);
  if (has_admin) {
    extras.audit = &audit_files_.emplace(audit, !log_style_.is_for_person);
    has_audit_files_ = !audit_->copy_to([this](std::string_view lines) { audit_files_->copy(lines); });
  }
  handler_.emplace(leaves_key_, std::move(extras)).use(policy_);
  handler_->use(certificates_->root);
  threads_.emplace_back([this] { proxy_.relay_log(); });
  threads_.emplace_back([this] { files_.serve(proxy_.link().files); });
  threads_.emplace_back([this] { serve_requests(); });
  threads_.emplace_back([this] { serve_audit(); });
}

std::vector<Captured> Supervisor::start(const std::function<order::Start()>& listen) {
  const std::lock_guard lock(mutex_);
  std::string store = state_->store_location();
  // These answer the two orders of load_first().
  or_throw(proxy_.await_reply());
  or_throw(proxy_.await_reply());
  order::Start start = listen();
  start.store = std::move(store);
  start.realm = state_->realm();
  start.replica = replica_;
  start.has_audit_files = has_audit_files_;
  if (!state_->is_in_fleet()) files_.set_database(start.store);
  OrderReply started = or_throw(order(std::move(start)));
  confinement_ = started.texts.empty() ? "" : printable(started.texts.front());
  has_started_ = true;
  return std::move(started.sign_ins);
}

void Supervisor::serve_requests() {
  const Channel& channel = proxy_.link().requests;
  while (const std::optional<ProxyRequest> request = channel.receive<ProxyRequest>(kLargestRequest))
    channel.send(handler_->answer(*request));
  proxy_.kill("it has sent a malformed request");
}

void Supervisor::serve_audit() {
  const Channel& channel = proxy_.link().audit;
  while (const std::optional<std::string> lines = channel.receive<std::string>(3 * Audit::kLongestQueue))
    channel.send(audit_->take(*lines));
  proxy_.kill("it has sent the audit a malformed message");
}

std::shared_ptr<const Policy> Supervisor::policy() const {
  const std::lock_guard lock(mutex_);
  return policy_;
}

Result<OrderReply> Supervisor::order(const Order& order) {
  const std::lock_guard lock(mutex_);
  proxy_.post(order);
  return proxy_.await_reply();
}

order::Load Supervisor::order_for(const Policy& policy, bool is_new) const {
  const Secrets& secrets = policy.secrets();
  order::Load load{.is_new_policy = is_new,
                   .held = secrets.credentials,
                   .protect = secrets.protect,
                   .discovered = secrets.discovered,
                   .stand_ins = secrets.stand_ins,
                   .jwks = secrets.jwks,
                   .webhook = secrets.webhook,
                   .admin_tokens = admin_tokens_};
  if (is_new && policy.settings().inputs) load.policy = policy.settings().inputs->notes();
  for (const CredentialSettings& credential : policy.settings().credentials)
    load.credentials.push_back(credential.name);
  if (const std::optional<ParentProxy>& parent = secrets.parent) {
    load.parent = fmt::format("{}:{}", parent->address.host.bracketed(), parent->address.port.value_or(0));
    load.parent_basic = parent->basic;
    load.parent_password = parent->password;
  }
  for (const std::string_view purpose : kProxysPurposes)
    load.keys.emplace(purpose, policy.keys().all(purpose));
  return load;
}

Status Supervisor::put_in_force(std::shared_ptr<const Settings> settings, Secrets secrets, const Keys& keys) {
  const bool is_new = settings != policy_->shared_settings();
  Status loaded = try_setup([&] {
    if (is_new) files_.set_roots(settings->upstream.ca_files);
    const auto policy =
        std::make_shared<const Policy>(std::move(settings), std::move(secrets), keys, policy_.get());
    // The proxy may ask for a new source or key before it has answered.
    handler_->use(policy);
    or_throw(order(order_for(*policy, is_new)));
    policy_ = policy;
  });
  handler_->use(policy_);
  log_style_.apply(policy_->settings());
  return loaded;
}

Status Supervisor::load(Settings settings, Secrets secrets) {
  const std::lock_guard lock(mutex_);
  secrets.discovered = policy_->secrets().discovered;
  secrets.stand_ins = policy_->secrets().stand_ins;
  return put_in_force(std::make_shared<const Settings>(std::move(settings)), std::move(secrets),
                      policy_->keys());
}

Status Supervisor::change(const std::function<void(Secrets&)>& edit) {
  const std::lock_guard lock(mutex_);
  Secrets secrets = policy_->secrets();
  edit(secrets);
  return put_in_force(policy_->shared_settings(), std::move(secrets), policy_->keys());
}

void Supervisor::count_reload(const Status& outcome) {
  if (outcome) audit_->write(event_line("reload").add("policy", policy()->settings().hash));
  static_cast<void>(order(order::Count{outcome ? 1U : 0U, outcome ? 0U : 1U, counted_files_}));
}

Status Supervisor::reload_certificates() {
  return try_setup([&] {
    Certificates fresh(*state_, policy()->settings(), true);
    handler_->use(fresh.root);
    certificates_ = std::move(fresh);
    or_throw(order(certificates_->order));
  });
}

std::string Supervisor::announce(const std::string& text, const std::string& if_it_holds_secret) {
  // The agent decides how many there are.
  constexpr size_t kMostNotices = 200;
  const std::lock_guard lock(mutex_);
  const bool is_told = ++notices_ <= kMostNotices;
  const Result<OrderReply> reply = order(order::Announce{text, if_it_holds_secret, is_told});
  const std::string& told =
      if_it_holds_secret.empty() || (reply && reply->number == 0) ? text : if_it_holds_secret;
  if (is_told) handler_->show_notice(told);
  return told;
}

void Supervisor::follow_keys() {
  if (!keys_file_->is_due(state_->stamp_of_keys())) return;
  const std::lock_guard lock(mutex_);
  const Status followed = try_setup([&] {
    state_->read_keys();
    admin_tokens_ = state_->admin_tokens();
    const Status changed = put_in_force(policy_->shared_settings(), policy_->secrets(), state_->keys());
    if (!changed) throw SetupError(changed.error().message);
    audit_->use(policy_->keys());
  });
  if (!keys_file_->settle(followed)) return;
  followed ? spdlog::info("the keys are read again")
           : spdlog::error("the old keys stay in force: {}", followed.error().message);
}

void Supervisor::look() {
  values_.look([this] { return policy(); },
               [this](Secrets fresh) {
                 return change([&](Secrets& secrets) {
                   fresh.discovered = std::move(secrets.discovered);
                   fresh.stand_ins = std::move(secrets.stand_ins);
                   secrets = std::move(fresh);
                 });
               });
  follow_keys();
  audit_->sign_if_due();
  const std::shared_ptr<const Settings> settings = policy()->shared_settings();
  if (settings->audit_keep && net::Clock::now() >= next_pruning_) {
    state_->prune_audit(*settings->audit_keep);
    next_pruning_ = net::Clock::now() + std::min<Duration>(*settings->audit_keep, std::chrono::hours(1));
  }
  const size_t unapplied = failing_files_ + settings->team_errors.size();
  if (std::exchange(counted_files_, unapplied) != unapplied)
    static_cast<void>(order(order::Count{0, 0, unapplied}));
}

std::vector<std::string> Supervisor::finish() {
  Log::begin_shutdown();
  const Status is_alive = std::exchange(has_started_, false) ? proxy_.check() : Error{};
  Result<OrderReply> finished = is_alive ? order(order::Finish{}) : is_alive.error();
  proxy_.end();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  if (!finished && !finished.error().message.empty())
    audit_->write(event_line("crash").add("message", finished.error().message));
  handler_.reset();
  audit_.reset();
  log_.reset();
  if (!finished) return {};
  for (std::string& text : finished->texts) text = without_controls(text);
  return std::move(finished->texts);
}

Secrets load_secrets(Settings& settings, const Policy* before) {
  constexpr size_t kShortestDistinct = 8;
  Secrets secrets = fetch_all(settings, before);
  for (size_t i = 0; i < secrets.credentials.size(); ++i) {
    const SharedSecret& value = secrets.credentials[i].value;
    if (!value || value->reveal().size() >= kShortestDistinct) continue;
    const std::string warning = fmt::format("warning: {} is so short that ordinary text may be taken for it",
                                            settings.credentials[i].name);
    // The log is not open at the first load. On a reload, this thread must not wait for stderr.
    before == nullptr ? Log::write("postern: " + warning + "\n") : spdlog::warn("{}", warning);
  }
  return secrets;
}

}  // namespace postern
