#include "proxy/runtime/proxy_main.h"

#include <malloc.h>
#include <sched.h>
#include <sys/socket.h>

#include "base/encoding.h"
#include "policy/inspect/layer.h"
#include "proxy/confine/confinement.h"
#include "proxy/runtime/engine.h"
#include "proxy/server/server.h"

namespace postern {
namespace {

Secrets secrets_in(order::Load& load) {
  Secrets secrets{.credentials = load.held,
                  .webhook = std::move(load.webhook),
                  .protect = std::move(load.protect),
                  .jwks = std::move(load.jwks),
                  .discovered = std::move(load.discovered),
                  .stand_ins = std::move(load.stand_ins)};
  if (!load.parent.empty())
    secrets.parent = ParentProxy{*Authority::parse(load.parent), load.parent_basic, load.parent_password};
  return secrets;
}

// One function for each order. They throw SetupError.
class ConfinedProxy : Pinned {
 public:
  ConfinedProxy(const ProxyPlan& plan, const Link& link, MemoryBudget& memory,
                std::shared_ptr<EVP_PKEY> leaves_key, std::string confinement)
      : plan_(plan),
        confinement_(std::move(confinement)),
        supervisor_(link),
        memory_(memory),
        leaves_(std::move(leaves_key), std::bind_front(&SupervisorLink::sign_leaf, &supervisor_)) {}

  OrderReply obey(order::Load& load) {
    const Keys keys = supervisor_.keys_from(std::move(load.keys));
    const Status loaded = load.is_new_policy ? load_policy(load, keys) : load_values(load, keys);
    if (!loaded) return {loaded.error().message};
    given_ = std::move(load.held);
    admin_tokens_ = std::move(load.admin_tokens);
    Keys::List hashes = keys.all("membership");
    for (std::string& hash : hashes) hash = to_hex(hash);
    const bool has_new_keys = std::exchange(membership_.keys, hashes) != hashes;
    if (!engine_) return {};
    engine_->set_admin_tokens(admin_tokens_);
    if (has_new_keys) engine_->use(keys);
    if (has_new_keys && is_replica_) engine_->join(membership_);
    return {};
  }

  OrderReply obey(order::Certify& certify) {
    leaves_.forget();
    metrics_.set_ca_expiry(certify.expiry);
    membership_.authorities = std::move(certify.fingerprints);
    for (const auto& [tls, pem] :
         {std::pair{&listener_tls_, &certify.listener_pem}, {&admin_tls_, &certify.admin_pem}}) {
      if (!pem->empty()) (*tls ? **tls : tls->emplace()).load(*pem);
    }
    if (is_replica_) engine_->join(membership_);
    return {};
  }

  OrderReply obey(order::Start& start) {
    std::vector<Endpoint> own_listeners;
    own_listeners.reserve(start.own_listeners.size());
    for (const std::string& text : start.own_listeners)
      own_listeners.push_back({*Authority::parse(text)->host.address(), *Authority::parse(text)->port});
    is_run_ = !start.project.empty();
    is_replica_ = !is_run_ && !start.store.starts_with('/');
    snapshots_.emplace(std::move(first_), std::move(own_listeners));
    engine_.emplace(Engine::Parts{supervisor_, *snapshots_, metrics_, memory_}, start,
                    is_replica_ ? std::optional(membership_) : std::nullopt);
    engine_->set_admin_tokens(admin_tokens_);
    Services services = engine_->services();
    services.tls = &tls_;
    services.summary = is_run_ ? &summary_ : nullptr;
    services.listener_tls = listener_tls_ ? &*listener_tls_ : nullptr;
    services.balancers = plan_.balancers;
    services.shares_resolv_conf = !is_run_;
    // Whatever takes a descriptor comes before the first connection is accepted, since a burst may take all
    // that are left.
    if (start.admin) {
      engine_->serve_admin(std::move(start.admin), admin_tls_ ? &*admin_tls_ : nullptr,
                           JsonObject()
                               .add("replica", start.replica)
                               .add("audit", start.has_audit_files ? "files" : "memory"));
    }
    services.state.finish_jobs();
    server_.emplace(
        services, *snapshots_, plan_.workers,
        Server::Entrances{std::move(start.proxy), std::move(start.capture), std::move(start.dns)});
    OrderReply reply{.texts = {confinement_}};
    if (is_run_) reply.sign_ins = snapshots_->latest()->policy->secrets().captured;
    for (Captured& token : reply.sign_ins) token.value.reset();
    return reply;
  }

  OrderReply obey(order::OpenPort& port) {
    const auto far_socket = [this, leads_in = port.leads_in](int family) {
      return leads_in ? supervisor_.ask(request::OpenSocket{family == AF_INET6}).file
                      : Fd(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    };
    server_->open_port({port.flag, port.port, far_socket}, std::move(port.listener));
    return {};
  }

  OrderReply obey(const order::Count& count) {
    metrics_.count_reloads(count.good_reloads, count.bad_reloads);
    metrics_.set_unapplied_files(count.unapplied_files);
    return {};
  }

  OrderReply obey(const order::Announce& notice) {
    const bool holds_secret = !notice.fallback.empty() &&
                              !search_at_once(snapshots_->latest()->policy->detector(), notice.text).empty();
    if (notice.is_told) engine_->announce(holds_secret ? notice.fallback : notice.text);
    return {.number = holds_secret ? 1U : 0U};
  }

  OrderReply obey(const order::Drain& drain) {
    engine_->begin_stopping();
    if (drain.closes) server_->drain();
    return {.number = server_->connections()};
  }

  OrderReply obey(const order::Finish& /*finish*/) {
    // The command's connections have just closed. Their records should say so, not that Postern stopped.
    const net::Time deadline = net::Clock::now() + std::chrono::milliseconds(100);
    if (is_run_) server_->drain();
    while (is_run_ && server_->connections() > 0 && net::Clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    server_.reset();
    engine_.reset();
    return {.texts = {summary_.text(), summary_.usage()}};
  }

 private:
  Status load_policy(order::Load& load, const Keys& keys) {
    Settings settings = plan_.read_policy(std::move(load.policy));
    std::erase_if(settings.credentials, [&](const CredentialSettings& one) {
      return !std::ranges::contains(load.credentials, one.name);
    });
    plan_.log.apply(settings);
    if (snapshots_) return snapshots_->load(std::move(settings), secrets_in(load), keys);
    first_ = std::make_shared<const Policy>(std::move(settings), secrets_in(load), keys);
    return Ok{};
  }

  // What has been fetched here stays, unless what it was fetched with has changed.
  Status load_values(order::Load& load, const Keys& keys) {
    const auto edit = [&](const Settings& settings, Secrets& secrets) {
      Secrets fresh = secrets_in(load);
      for (size_t i = 0; i < settings.credentials.size(); ++i) {
        if (settings.credentials[i].from.is_fetched() &&
            std::ranges::equal(load.held.at(i).inputs, given_.at(i).inputs, is_same_value))
          fresh.credentials[i] = secrets.credentials[i];
      }
      fresh.captured = std::move(secrets.captured);
      secrets = std::move(fresh);
    };
    return snapshots_->change(edit, &keys);
  }

  const ProxyPlan& plan_;
  const std::string confinement_;
  SupervisorLink supervisor_;
  MemoryBudget& memory_;
  Metrics metrics_;
  Summary summary_;
  ca::Leaves leaves_;
  net::ServerTls tls_{leaves_};
  std::optional<net::ListenerTls> listener_tls_;
  std::optional<net::ListenerTls> admin_tls_;

  std::shared_ptr<const Policy> first_;  // until the start
  std::vector<Holding> given_;
  std::vector<std::string> admin_tokens_;
  state::Membership membership_;
  bool is_run_ = false;
  bool is_replica_ = false;

  std::optional<Snapshots> snapshots_;
  std::optional<Engine> engine_;
  std::optional<Server> server_;
};

}  // namespace

Supervisor::ProxyMain proxy_main(ProxyPlan plan) {
  return [plan = std::move(plan)](const Link& link, Fd statm, std::shared_ptr<EVP_PKEY> leaves_key) {
    raise_file_limit();
    // Buffers are taken for each read and given back at once. That is cheap only if the allocator keeps them.
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    MemoryBudget memory(std::move(statm));
    std::string confinement = confine_proxy(link);
    const Log log(plan.log);
    ConfinedProxy proxy(plan, link, memory, std::move(leaves_key), std::move(confinement));
    while (std::optional<Order> order = link.orders.receive<Order>()) {
      OrderReply reply;
      const Status obeyed =
          try_setup([&] { reply = std::visit([&](auto& kind) { return proxy.obey(kind); }, *order); });
      link.orders.send(obeyed ? reply : OrderReply{obeyed.error().message});
    }
  };
}

size_t usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace postern
