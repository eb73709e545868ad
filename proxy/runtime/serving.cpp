#include "proxy/runtime/serving.h"

#include <spdlog/spdlog.h>
#include <sys/signalfd.h>
#include <unistd.h>
#include <csignal>

#include "proxy/net/socket.h"
#include "proxy/runtime/export_folder.h"
#include "proxy/runtime/proxy_main.h"
#include "proxy/runtime/reloader.h"

namespace postern {

using net::Task;

namespace {

// Threads that start later inherit the mask, so the signals come only here.
Fd take_signals() {
  sigset_t signals{};
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  Fd source(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  require(static_cast<bool>(source), "cannot take signals");
  return source;
}

// Zero if none comes in time.
Task<int> next_signal(net::Descriptor& signals, Duration longest) {
  co_await signals.readable(net::Clock::now() + longest);
  signalfd_siginfo signal{};
  const bool has_come = read(signals.get(), &signal, sizeof signal) == sizeof signal;
  co_return has_come ? static_cast<int>(signal.ssi_signo) : 0;
}

bool is_stop(int signal) {
  return signal == SIGINT || signal == SIGTERM;
}

// The main thread's part: signals, and files that change.
struct ServingLoop {
  Supervisor& supervisor;
  Reloader& reloader;
  const std::optional<ExportFolder>& exported;
  FollowedFile certificate_files{supervisor.failing_files(), supervisor.certificates().stamp()};
  FollowedFile exported_files{supervisor.failing_files(), "0"};
  std::shared_ptr<const Policy> exported_policy = supervisor.policy();
  size_t exports = 0;  // counts the changes that the export has to show

  Task<> run(Fd signal_source) {
    net::Descriptor signals(std::move(signal_source));
    while (true) {
      const int signal = co_await next_signal(signals, FollowedFile::kInterval);
      if (!supervisor.check()) co_return;
      if (is_stop(signal)) break;
      reloader.look(signal == SIGHUP);
      supervisor.look();
      if (std::exchange(exported_policy, supervisor.policy()) != supervisor.policy()) export_change();
      if (certificate_files.is_due(supervisor.certificates().stamp())) reload_certificates();
      if (exported_files.is_due(std::to_string(exports))) export_again();
    }
    co_await drain(signals);
  }

  void reload_certificates() {
    const Status reloaded = supervisor.reload_certificates();
    if (!certificate_files.settle(reloaded)) return;
    if (!reloaded) return spdlog::error("the old certificates stay in force: {}", reloaded.error().message);
    export_change();
    spdlog::info("the certificates are read again");
  }

  // There is nothing here that has to hold still first.
  void export_change() {
    exported_files.is_due(std::to_string(++exports));
    export_again();
  }

  void export_again() {
    const Status written = try_setup([&] {
      if (exported) exported->write(*exported_policy, supervisor.certificates().root);
    });
    if (exported_files.settle(written) && !written) spdlog::error("--export: {}", written.error().message);
  }

  // The delay lets a load balancer see that this replica is not ready. A second signal cuts all waiting
  // short.
  Task<> drain(net::Descriptor& signals) {
    constexpr auto kCheckInterval = std::chrono::milliseconds(10);
    spdlog::info("stopping once open requests have finished");
    const Limits limits = supervisor.policy()->limits();
    const net::Time closing_time = net::Clock::now() + limits.drain_delay;
    bool has_closed = false;
    for (int signal = 0; !is_stop(signal) && net::Clock::now() < closing_time + limits.drain;) {
      const bool closes = !has_closed && net::Clock::now() >= closing_time;
      const Result<OrderReply> open = supervisor.order(order::Drain{closes});
      if (!open || (has_closed && open->number == 0)) break;
      has_closed = has_closed || closes;
      signal = co_await next_signal(signals, kCheckInterval);
    }
  }
};

order::Start listen_as_planned(const ServingPlan& plan) {
  order::Start start{.proxy = net::listen_on(plan.listen),
                     .admin = plan.admin ? net::listen_on(*plan.admin) : Fd()};
  for (const std::optional<Endpoint>& listener : {std::optional(plan.listen), plan.transparent, plan.admin}) {
    for (const Endpoint& alias : listener ? net::aliases_of(*listener) : std::vector<Endpoint>())
      start.own_listeners.push_back(alias.str());
  }
  if (!plan.transparent) return start;
  start.capture = net::listen_on(*plan.transparent);
  start.dns.push_back(net::bind_datagrams(*plan.transparent));
  // Questions to a name server with an IPv6 address are led here. There are none where there is no IPv6.
  const IpAddress ipv6_loopback = *IpAddress::parse("::1");
  if (plan.transparent->address == *IpAddress::parse("127.0.0.1") &&
      try_setup([&] { net::bind_datagrams({ipv6_loopback, 0}); }))
    start.dns.push_back(net::bind_datagrams({ipv6_loopback, plan.transparent->port}));
  return start;
}

}  // namespace

void serve_until_stopped(const ServingPlan& plan) {
  const Log::Style log{.level = plan.log_level};
  const auto read_policy = [&](PolicyInputs::Notes notes) {
    return PolicyFile(plan.locations).replay(std::move(notes));
  };
  StateFolder state(plan.locations);
  Supervisor supervisor(
      log, proxy_main({log, plan.workers > 0 ? plan.workers : usable_cores(), plan.balancers, read_policy}));
  Reloader reloader(
      plan.locations, state, supervisor,
      plan.transparent ? std::vector{plan.listen, *plan.transparent} : std::vector{plan.listen});
  const std::shared_ptr<const Settings> settings = supervisor.policy()->shared_settings();
  const ca::Root& root = supervisor.certificates().root;
  if (!root.has_root())
    fmt::print(stderr, "postern: warning: `ca.cert` has no root, which Node and Python need; append it\n");
  state.note_served_policy(settings->file);
  std::optional<ExportFolder> exported;
  if (!plan.export_folder.empty())
    exported.emplace(plan.export_folder, plan.advertise, plan.listen, state)
        .write(*supervisor.policy(), root);

  Fd signals = take_signals();
  net::Loop loop;
  ServingLoop serving{supervisor, reloader, exported};
  const AuditTarget audit = state.audit_target(plan.audit, settings->limits.audit_file_size);
  supervisor.begin(audit, {}, plan.admin.has_value());
  supervisor.start([&] { return listen_as_planned(plan); });
  reloader.warn();
  spdlog::info(
      "listening on {} with policy {}; clients must trust {}; the audit goes to {}; the proxy is confined by "
      "{}",
      plan.listen.str(), settings->hash, supervisor.certificates().files.front().cert.string(),
      audit.path.string(), supervisor.confinement());
  loop.run(serving.run(std::move(signals)));
  if (const Status alive = supervisor.check(); !alive) throw SetupError(alive.error().message);
}

}  // namespace postern
