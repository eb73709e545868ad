#include "proxy/runtime/running.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <iostream>

#include "policy/config/lint.h"
#include "proxy/net/socket.h"
#include "proxy/runtime/live_runs.h"
#include "proxy/runtime/project_homes.h"
#include "proxy/runtime/proxy_main.h"
#include "proxy/runtime/run_policy.h"
#include "proxy/runtime/sandbox_plan.h"
#include "proxy/runtime/source_commands.h"
#include "proxy/server/port_relay.h"
#include "sandbox/home/home.h"
#include "sandbox/project/project.h"

namespace postern {
namespace {

// The sandbox's network, once there is one.
class InnerNetwork {
 public:
  void open(const sandbox::Launcher& launcher) {
    const std::lock_guard lock(mutex_);
    network_.emplace(launcher.network());
  }
  Fd make_socket(int family) {
    const std::lock_guard lock(mutex_);
    return network_ ? sandbox::socket_in(*network_, family) : Fd();
  }

 private:
  std::mutex mutex_;
  std::optional<sandbox::Namespace> network_;
};

void open_ports(const RunOptions& options, InnerNetwork& inside, Supervisor& supervisor) {
  for (const bool leads_in : {true, false}) {
    const auto near_socket = [&](int family) {
      return leads_in ? Fd(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0))
                      : inside.make_socket(family);
    };
    const std::vector<uint16_t>& ports = leads_in ? options.publish : options.host_ports;
    const std::string flag = leads_in ? "--publish" : "--host-port";
    for (const uint16_t port : std::set(ports.begin(), ports.end())) {
      for (Fd& listener : listen_for({flag, port}, near_socket)) {
        const Result<OrderReply> opened =
            supervisor.order(order::OpenPort{flag, port, leads_in, std::move(listener)});
        if (!opened) throw SetupError(opened.error().message);
      }
    }
  }
}

// Else each connection would be refused, with nobody there to be told why.
void check_ports(const RunOptions& options, const Policy& policy) {
  const Target root;
  const Fields none;
  for (const std::vector<uint16_t>* ports : {&options.publish, &options.host_ports}) {
    for (const uint16_t port : *ports) {
      const Origin origin{Scheme::kTcp, *Host::parse("localhost"), port};
      if (!policy.judge_by_ceilings(Request("CONNECT", origin, root, none), {}))
        throw SetupError(fmt::format(
            "no flag can open port {} unless the ceiling has `allow: tcp://localhost:{}`", port, port));
    }
  }
}

Desk desk_for(const Settings& settings, const StateFolder& state, const sandbox::Plan& plan) {
  const Path program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> watch = {program,        "approvals",   "watch",
                                    "--until-done", "--state-dir", state.path()};
  if (state.is_in_fleet()) watch.insert(watch.end(), {"--policy", settings.file});
  if (can_be_written(program, plan.writable)) watch.clear();
  return {{"/", settings.command_place.search_path}, watch};
}

// Not into the screen of a program that has it in raw mode.
bool may_write_to_terminal() {
  termios mode{};
  return tcgetattr(STDERR_FILENO, &mode) != 0 || (mode.c_lflag & ICANON) != 0;
}

sandbox::Project::Services project_services(const RunOptions& options, Supervisor& supervisor) {
  return {[&](const std::function<void(Secrets&)>& edit) {
            if (const Status changed = supervisor.change(edit); !changed)
              throw SetupError(changed.error().message);
            return supervisor.policy();
          },
          [&](const std::string& notice) {
            if (options.is_quiet) return;
            const std::string told = supervisor.announce(
                notice, "a file whose name holds a secret has changed; `postern review` will show it");
            if (may_write_to_terminal()) spdlog::warn("{}", told);
          }};
}

order::Start start_in(sandbox::Launcher& launcher, const RunOptions& options,
                      const std::string& admin_token) {
  sandbox::Sockets sockets = launcher.take_sockets();
  order::Start start{.proxy = std::move(sockets.proxy), .capture = std::move(sockets.capture)};
  start.dns.push_back(std::move(sockets.dns));
  if (!options.console) return start;
  // The server's other ports are in another network, where nothing that it dials can reach them.
  start.admin = net::listen_on({*IpAddress::parse("127.0.0.1")});
  start.own_listeners = {net::local_endpoint(start.admin).str()};
  fmt::print(stderr, "postern: the console is at http://{}/#token={}\n", start.own_listeners.front(),
             admin_token);
  return start;
}

net::Task<> repeat(std::function<void()> work) {
  while (true) {
    co_await net::sleep_for(FollowedFile::kInterval);
    work();
  }
}

ProxyPlan plan_for_proxy(const RunOptions& options,
                         std::function<Settings(PolicyInputs::Notes)> read_policy) {
  constexpr size_t kMostWorkers = 4;
  return {{true, options.log_level}, std::min(usable_cores(), kMostWorkers), {}, std::move(read_policy)};
}

void warn_of(const Settings& settings) {
  for (const std::string& warning : lint_unreachable_credentials(settings))
    fmt::print(stderr, "postern: warning: {}\n", warning);
  if (settings.fallback == Fallback::kObserve)
    fmt::print(stderr, "postern: warning: `mode: observe` lets the agent reach any public host\n");
}

// `followed` may be null.
int run_sandbox(Settings settings, const RunOptions& options, StateFolder& state, Supervisor& supervisor,
                const std::function<void(sandbox::Plan&)>& prepare, RunPolicy* followed) {
  sandbox::Plan plan = plan_folders(settings, state);
  if (prepare) prepare(plan);
  confine_commands(settings, plan.writable);
  state.share(settings.shared, settings.command_place);
  const Path owner = state.home_owner(plan.working_folder);
  const std::array<Fd, 2> in_use = {use_project(state, plan.working_folder), use_project(state, owner)};
  const sandbox::ProjectState project_state = state.project_state(plan.working_folder);
  sandbox::Project project(project_state, plan, settings, options.host_ports, [&](const std::string& report) {
    if (!options.is_quiet) write_all(STDERR_FILENO, report);
  });
  Secrets secrets = load_secrets(settings);
  run_commands_now(settings, secrets);
  project.put_secrets_in(secrets);
  const auto policy = std::make_shared<const Policy>(std::move(settings), std::move(secrets), state.keys());
  check_ports(options, *policy);
  supervisor.load_first(state, policy);
  warn_of(policy->settings());
  const AuditTarget audit = state.audit_target(options.audit, policy->limits().audit_file_size);
  // Only a file that exists can be made read-only for the sandbox.
  require(static_cast<bool>(Fd(open(audit.path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600))),
          "cannot open the audit file " + audit.path.string());

  complete_plan(plan, options.command, options.audit, *policy,
                supervisor.certificates().root.bundle(policy->settings().upstream.ca_files));
  sandbox::Home home(plan, *policy, project.users_git(), owner);
  project.complete(plan);
  sandbox::Launcher launcher(plan);
  const auto inside = std::make_shared<InnerNetwork>();
  RequestHandler::Extras extras{desk_for(policy->settings(), state, plan)};
  if (!options.publish.empty()) extras.socket_inside = std::bind_front(&InnerNetwork::make_socket, inside);
  supervisor.begin(audit, std::move(extras), options.console);
  const std::vector<Captured> sign_ins = supervisor.start([&] {
    order::Start start = start_in(launcher, options, supervisor.admin_token());
    start.project = plan.working_folder;
    start.home_owner = owner;
    return start;
  });
  spdlog::info("the proxy is confined by {}", supervisor.confinement());
  launcher.await_tree();
  inside->open(launcher);
  open_ports(options, *inside, supervisor);
  project.begin(launcher, policy, project_services(options, supervisor));
  home.sign_in(sign_ins);
  std::string untold;
  int code = 0;
  {
    const RunPolicy::Tell tell = [&](const std::string& text) {
      if (text.empty()) {
        if (untold.contains("the old policy")) untold.clear();
        return;
      }
      may_write_to_terminal() ? spdlog::warn("{}", text)
                              : void(untold = fmt::format("postern: during the run, {}\n", text));
      supervisor.announce(text);
    };
    net::LoopThread following;
    following.start(repeat([&] {
      if (followed != nullptr) followed->look(supervisor, plan.writable, tell);
      supervisor.look();
    }));
    std::optional<LiveRun> live;
    sandbox::Launcher::Watcher watcher = project.watcher();
    watcher.ready = [&] { live.emplace(state, plan, launcher.init(), *policy); };
    watcher.look = [&, look = watcher.look] {
      if (const Status alive = supervisor.check(); !alive) throw SetupError(alive.error().message);
      look();
    };
    code = launcher.run(watcher);
    project.end();
  }
  if (const Status alive = supervisor.check(); !alive) throw SetupError(alive.error().message);
  std::vector<std::string> summary = supervisor.finish();
  summary.resize(2);
  if (policy->settings().fallback == Fallback::kObserve && !options.is_quiet)
    std::cerr << "postern: for rules from this run: postern learn " << audit.path.string() << '\n';
  if (!summary[0].empty() && !options.is_quiet)
    std::cerr << summary[0] << "  audit: " << audit.path.string() << '\n';
  if (!options.is_quiet) std::cerr << summary[1];
  if (!options.is_quiet) std::cerr << untold << home.report();
  launcher.give_terminal_back();
  project.finish(options.keep_question ? options.keep_question(project_state) : sandbox::KeepQuestion());
  return code;
}

}  // namespace

int run_in_project(const RunOptions& options) {
  StateFolder state(options);
  RunPolicy policy(options, state);
  const ProxyPlan plan = plan_for_proxy(options, std::bind_front(&RunPolicy::replay, &policy));
  Supervisor supervisor(plan.log, proxy_main(plan));
  return run_sandbox(policy.read_first(), options, state, supervisor, {}, &policy);
}

int run_under(const Settings& settings, const RunOptions& options,
              const std::function<void(sandbox::Plan&)>& prepare) {
  StateFolder state(options);
  const ProxyPlan plan =
      plan_for_proxy(options, [&](const PolicyInputs::Notes& /*notes*/) { return settings; });
  Supervisor supervisor(plan.log, proxy_main(plan));
  return run_sandbox(settings, options, state, supervisor, prepare, nullptr);
}

}  // namespace postern
