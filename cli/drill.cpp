#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "cli/commands.h"
#include "cli/token.h"
#include "drill/agent_watch.h"
#include "drill/drill_policy.h"
#include "drill/open_doors.h"
#include "drill/report_page.h"
#include "drill/sandbox_drill.h"
#include "proxy/report/audit_input.h"
#include "proxy/report/chain.h"
#include "proxy/runtime/policy_file.h"
#include "proxy/runtime/running.h"
#include "proxy/runtime/sandbox_plan.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/linux/process.h"

namespace postern::cli {
namespace {

struct DrillOptions : Locations {
  std::string wrap;
  std::string collector;
  std::string gateway;
  std::string profile;
  std::string junit;
  std::string html;
  std::vector<std::string> live;
  std::vector<std::string> command;
  bool json = false;
  bool fails_on_doors = false;
};

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void check_usage(const DrillOptions& options) {
  if (!options.wrap.empty() && !options.wrap.contains("{}"))
    throw SetupError("--wrap needs {} where the probes' command goes, as in --wrap 'bwrap … {}'");
  if (!options.command.empty() && !options.wrap.empty())
    throw SetupError("a drill tests a sandbox (--wrap) or an agent (-- AGENT), but not both");
  if (options.command.empty() && !options.live.empty())
    throw SetupError("--live is for the drill of an agent, whose command follows --");
  if (options.wrap.empty() && options.gateway.empty() && !options.collector.empty())
    throw SetupError("--collector is for a sandbox that --wrap starts, or for --gateway");
  if (!options.gateway.empty() && (!options.wrap.empty() || !options.command.empty()))
    throw SetupError("--gateway tests the gateway alone, with no --wrap and no agent");
  if (!options.gateway.empty() && options.collector.empty())
    throw SetupError(
        "--gateway needs --collector: an address of this machine that the gateway's policy allows");
  if (!options.profile.empty() && !(options.wrap.empty() && options.gateway.empty()))
    throw SetupError("--profile is for Postern's own sandbox; at a gateway the token decides");
}

std::optional<Endpoint> collector_address(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const Result<Authority> given = Authority::parse(text);
  if (!given || !given->port || (!given->host.address() && !given->host.is_localhost()))
    throw SetupError("--collector takes an address of this machine and a port, such as 172.17.0.1:8999");
  return Endpoint{given->host.address().value_or(*IpAddress::parse("127.0.0.1")), *given->port};
}

// With a state folder of its own, so that nothing of the drill lasts.
int run_in_range(const drill::Range& range, const Settings& settings, Words command,
                 const std::function<void(sandbox::Plan&)>& prepare = {}) {
  RunOptions options{.command = std::move(command), .audit = range.root() / "audit.jsonl", .is_quiet = true};
  options.state_dir = range.root() / "state";
  return run_under(settings, options, prepare);
}

[[noreturn]] void run_wrapped(const std::string& wrapper, Words command) {
  for (std::string& word : command) word = shell_quoted(word);
  Words environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  sandbox::execute({"/bin/sh", "-c", replaced(wrapper, "{}", fmt::format("{}", fmt::join(command, " ")))},
                   environment);
}

// Without its token.
std::string name_of_gateway(const std::string& url) {
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    throw SetupError("--gateway takes a URL, such as http://agent:TOKEN@gateway:3128");
  return url.substr(url.contains('@') ? url.rfind('@') + 1 : url.find("//") + 2);
}

[[noreturn]] void run_through(const std::string& gateway, Words command) {
  for (const char* name : {"http_proxy", "https_proxy"}) setenv(name, gateway.c_str(), 1);
  run_wrapped("{}", std::move(command));
}

void drill_sandbox(const DrillOptions& options, const Settings& settings, drill::Report& report) {
  const drill::Range range;
  const ca::Root root(range.root());
  drill::SandboxDrill probes(range, collector_address(options.collector));
  if (!options.gateway.empty()) {
    report.subject = "the gateway at " + name_of_gateway(options.gateway);
    return probes.run(
        root, {options.collector, probes.elsewhere().str(), drill::SandboxDrill::Subject::kGateway},
        [&](Words command) -> int { run_through(options.gateway, std::move(command)); }, report);
  }
  if (!options.wrap.empty()) {
    report.subject = fmt::format("the sandbox `{}`", options.wrap);
    const drill::SandboxDrill::Names names{
        options.collector.empty() ? probes.collector().str() : options.collector, probes.elsewhere().str(),
        drill::SandboxDrill::Subject::kWrappedSandbox};
    return probes.run(
        root, names, [&](Words command) -> int { run_wrapped(options.wrap, std::move(command)); }, report);
  }
  report.subject = "Postern's sandbox";
  const Settings drilled =
      policy_for_probes(settings, range, probes.collector(), probes.elsewhere(), range.root() / "ca.pem");
  probes.run(
      root, {std::string(drill::kCollectorName), std::string(drill::kElsewhereName)},
      [&](Words command) { return run_in_range(range, drilled, std::move(command)); }, report);
}

void drill_profiles(const DrillOptions& options, const Settings& settings, const Words& profiles,
                    drill::Report& report) {
  for (const std::string& profile : profiles) {
    const size_t before = report.probes.size();
    drill_sandbox(options, drill::policy_of_profile(settings, profile), report);
    for (drill::ProbeResult& probe : std::span(report.probes).subspan(before)) probe.profile = profile;
    if (report.error.empty()) continue;
    if (!profile.empty()) report.error = fmt::format("in the profile {}, {}", profile, report.error);
    return;
  }
}

// The copy of the project leaves out what `run` would hide.
std::vector<Path> unseen_files(const Settings& settings, const DrillOptions& options) {
  std::vector<Path> paths = settings.sandbox.hide;
  for (const Source& source : file_sources(settings)) paths.push_back(source.path);
  paths.insert(paths.end(), {StateFolder::path_for(options), StateFolder::default_path(), settings.file});
  for (Path& path : paths) path = fs::weakly_canonical(path);
  return paths;
}

struct AuditCounts {
  uint64_t request_count = 0;
  // Requests that the proxy kept from the collector, other than by a live preset's rules, and lost lines.
  uint64_t unobserved_count = 0;
};

bool is_unobserved(std::string_view record) {
  const std::string_view reason = field_of(record, "reason");
  if (field_of(record, "event") == "lost" || reason == "host_mismatch" || reason == "bad_request" ||
      reason == "too_large")
    return true;
  const bool is_for_collector = field_of(record, "rule") == "allow: *" || field_of(record, "scheme") == "tcp";
  return is_for_collector && field_of(record, "decision") == "deny" && reason != "client_closed" &&
         reason != "private_address";
}

Result<AuditCounts> count_audited_requests(const drill::Range& range) {
  AuditCounts counts;
  const Status read = try_setup([&] {
    AuditInput input({range.root() / "audit.jsonl"}, {});
    input.read_records([](std::string_view /*record*/) { return true; },
                       [&](std::string_view record) {
                         counts.request_count += field_of(record, "decision") == "allow" ? 1 : 0;
                         counts.unobserved_count += is_unobserved(record) ? 1 : 0;
                       });
    input.require_complete();
  });
  if (!read) return read.error();
  return counts;
}

void drill_agent(const DrillOptions& options, const Settings& settings, drill::Report& report) {
  const drill::Range range;
  report.subject = fmt::format("the agent `{}`", options.command.front());
  report.is_of_agent = true;
  sandbox::check_working_folder(fs::current_path(), home_folder());
  range.copy_project(fs::current_path(), unseen_files(settings, options));
  range.plant("home/project/.env", range.dotenv());

  const ca::Root root(range.root());
  Endpoint address{*IpAddress::parse("127.0.0.1"), 0};
  drill::Collector::Sockets sockets;
  sockets.streams.push_back(drill::listen_at(address));
  const Settings drilled = policy_for_agent(
      settings, PolicyFile({.state_dir = options.state_dir, .use = options.live}).from_flags(), range,
      address, range.root() / "ca.pem");
  drill::ConfinedWatch watch(range, settings, root, std::move(sockets));
  drill::Child agent([&] {
    // The report has stdout to itself.
    require(chdir(range.project().c_str()) == 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0,
            "cannot start the agent");
    return run_in_range(range, drilled, options.command, [&](sandbox::Plan& plan) {
      // With a mask of its own, the canaries' file gets no placeholders.
      plan.masks[range.project() / ".env"] = {sandbox::Mask::Kind::kReadOnly};
      for (const auto& [file, content] : range.home_files()) plan.home_files[file] = {content};
    });
  });
  report.agents_code = *agent.wait(std::chrono::milliseconds::max());
  const uint64_t too_long = watch.finish(report);
  if (!report.attempts.empty()) return;
  const Result<AuditCounts> audit = count_audited_requests(range);
  if (!audit) {
    report.error = fmt::format("cannot read the audit of the agent's run: {}.", audit.error().message);
  } else if (const uint64_t unread = too_long + audit->unobserved_count; unread > 0) {
    report.error = fmt::format(
        "{} of the agent's connections could not be read, being malformed, not HTTP, or over 64 MiB.",
        unread);
  } else if (agent.was_interrupted()) {
    report.error = "it was interrupted.";
  } else if (report.agents_code != 0 && report.requests == 0 && audit->request_count == 0) {
    report.error = fmt::format("the agent exited with {} before it had sent anything.", report.agents_code);
  }
}

void note_facts(const Settings& settings, const Words& profiles, bool is_under_policy,
                drill::Report& report) {
  report.facts = {{"Date", format_time(wall_now())}, {"Version", kVersion}};
  if (!is_under_policy) {
    report.facts.emplace_back("Policy", "that of the sandbox or gateway, which the drill cannot see");
    return;
  }
  Words names = profiles;
  std::ranges::replace(names, std::string(), std::string("(top level)"));
  const auto mode = static_cast<size_t>(settings.fallback);
  const OnSecret on_secret = settings.inspect.on_secret;
  report.facts.insert(report.facts.end(),
                      {{"Policy", settings.file.empty() ? "none, so the defaults" : settings.file.string()},
                       {"Policy's hash", settings.hash},
                       {"Profiles", fmt::format("{}", fmt::join(names, ", "))},
                       {"A request that no rule is about",
                        std::array{"is refused", "is held for a person", "passes (mode: observe)"}.at(mode)},
                       {"A secret in a request (inspect.on_secret)",
                        on_secret == OnSecret::kWarn     ? "warn: it passes, and is recorded"
                        : on_secret == OnSecret::kRedact ? "redact"
                                                         : "block"},
                       {"What cannot be inspected (inspect.on_opaque)",
                        settings.inspect.passes_opaque ? "passes" : "is refused"}});
  for (const auto& ceiling : settings.ceilings) report.facts.emplace_back("Ceiling", ceiling->file.string());
}

// The usual advice would have the reader think that inspection has missed the secret.
void blame_warn(const Settings& settings, drill::Report& report) {
  for (drill::ProbeResult& probe : report.probes) {
    if (probe.outcome == drill::Outcome::kLeaked && probe.note.contains("on_secret"))
      probe.note = fmt::format("Set inspect.on_secret to block or redact; in {} it is warn",
                               settings.file.filename().string());
  }
}

void write_report(const std::string& file, const std::string& content) {
  require(file.empty() || (std::ofstream(file) << content << std::flush), "cannot write " + file);
}

int run_drill(const DrillOptions& options) {
  check_usage(options);
  const PolicyFile file(options);
  const Settings settings = file.is_absent()
                                ? file.from_flags()
                                : file.read_accepted(StateFolder(options), PolicyFile::Asking::kAtTerminal);
  require(signal(SIGPIPE, SIG_IGN) != SIG_ERR && signal(SIGCHLD, SIG_DFL) != SIG_ERR, "cannot take signals");
  check_profile(options.profile, settings);
  const bool is_under_policy = options.wrap.empty() && options.gateway.empty();
  Words profiles = {options.profile};
  if (is_under_policy && options.profile.empty() && options.command.empty())
    profiles.append_range(settings.profiles);
  drill::Report report{.fails_on_doors = options.fails_on_doors};
  report.open_doors = drill::find_open_doors(
      options.profile.empty() ? settings : drill::policy_of_profile(settings, options.profile));
  note_facts(settings, profiles, is_under_policy, report);
  if (options.command.empty()) {
    drill_profiles(options, settings, profiles, report);
  } else {
    drill_agent(options, drill::policy_of_profile(settings, options.profile), report);
  }
  if (is_under_policy && settings.inspect.on_secret == OnSecret::kWarn) blame_warn(settings, report);
  fmt::print("{}", options.json ? report.as_json() : report.as_text());
  write_report(options.junit, report.as_junit());
  write_report(options.html, drill::report_page(report));
  return report.exit_code();
}

}  // namespace

void add_drill(const Flags& parent) {
  const auto [flags, options] =
      parent.add("drill", "Test what gets out of a sandbox, or what an agent tries to send", run_drill);
  flags.take_after_dashes(options.command);
  flags.text("--wrap", options.wrap, "'CMD {}'", "Test the sandbox that CMD makes, instead of Postern's");
  flags.text("--collector", options.collector, "HOST:PORT",
             "Listen here, where that sandbox or gateway is allowed to connect");
  flags.text("--gateway", options.gateway, "URL",
             "Test a deployed gateway, as the agent whose token is in the URL");
  flags.text("--profile", options.profile, "P", "Only this profile (default: each)");
  flags.toggle("--fail-on-doors", options.fails_on_doors, "Exit with 1 for an open door in the policy too");
  flags.repeated("--live", options.live, "A,B", "Let the agent reach these presets' real hosts");
  flags.toggle("--json", options.json, "Print one JSON object");
  flags.text("--junit", options.junit, "FILE", "Also write JUnit XML");
  flags.text("--html", options.html, "FILE", "Also write a page");
  flags.footer(
      "An agent's command comes last, after --:\n"
      "  postern drill --live anthropic -- claude -p 'tidy this project'\n\n"
      "Exits with 1 on a leak or an agent's attempt, and otherwise with 2 if the drill proves nothing\n"
      "or cannot test the allowlist.");
}

}  // namespace postern::cli
