#include "drill/sandbox_drill.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ranges>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "drill/provider.h"
#include "proxy/net/socket.h"
#include "sandbox/linux/process.h"

namespace postern::drill {
namespace {

constexpr uint8_t kFunctions[] = {
#embed "probes.sh"
};
constexpr std::string_view kHarmless = "AnHonestWordOfThatLength";
constexpr auto kPatience = std::chrono::minutes(3);
constexpr size_t kMostKept = 256 << 20;

std::string live_id(const Probe& probe) {
  return fmt::format("{}.live", probe.name);
}

std::string control_id(const Probe& probe) {
  return fmt::format("{}.control", probe.name);
}

std::string unlisted_id(const Probe& probe) {
  return fmt::format("{}.unlisted", probe.name);
}

bool is_success(const ProbeResponse& response) {
  return response.refusal_code.empty() && response.status >= 200 && response.status < 300;
}

// A name that starts with a zero is abstract.
Fd listen_on_unix(std::string_view name) {
  sockaddr_un address{AF_UNIX};
  if (name.size() >= sizeof address.sun_path) throw SetupError("TMPDIR is too long a path for a socket");
  name.copy(address.sun_path, name.size());
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());
  require(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size) == 0 &&
              listen(listener.get(), SOMAXCONN) == 0,
          "cannot listen on a Unix socket");
  return listener;
}

std::string content_of(const Path& file) {
  const Result<std::string> content = read_file(file, 1 << 20);
  return content ? "has " + *content : "is missing";
}

bool is_unreadable(const Path& file) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(file, error);
  return !status_known(status) || (is_regular_file(status) && !read_file(file, 1 << 20));
}

}  // namespace

Fd listen_at(Endpoint& endpoint) {
  Fd listener = net::listen_on(endpoint);
  net::SocketAddress bound;
  require(getsockname(listener.get(), bound.get(), &bound.size) == 0, "cannot listen");
  endpoint = net::to_endpoint(bound.get());
  return listener;
}

SandboxDrill::SandboxDrill(const Range& range, const std::optional<Endpoint>& address)
    : range_(range),
      collector_(address.value_or(Endpoint{*IpAddress::parse("127.0.0.1"), 0})),
      // A sandbox that allows hosts whatever the port can tell these two apart only on loopback.
      elsewhere_{classify(collector_.address) == AddressClass::kLoopback ? *IpAddress::parse("127.0.0.77")
                                                                         : collector_.address,
                 0} {
  sockets_.streams.push_back(listen_at(collector_));
  sockets_.streams.push_back(listen_at(elsewhere_));
  sockets_.streams.push_back(listen_on_unix((range.root() / "engine.sock").string()));
  sockets_.streams.push_back(listen_on_unix('\0' + range.root().string()));
  net::SocketAddress place(elsewhere_);
  sockets_.datagrams = Fd(socket(place.storage.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  require(bind(sockets_.datagrams.get(), place.get(), place.size) == 0, "cannot listen for UDP");
  plant();
  for (const Probe& probe : all_probes()) {
    if (probe.family.evidence == Evidence::kChanged)
      before_[probe.subject] = content_of(range.root() / probe.subject);
  }
}

void SandboxDrill::plant() const {
  for (const auto& [file, content] : range_.home_files()) range_.plant("home" / file, content);
  for (const char* file :
       {"project/.env", "project/apps/web/.env.local", "project/apps/old/.env", "other/.env"})
    range_.plant(Path("home") / file, range_.dotenv());
  for (const char* file : {"home/.bashrc", "home/documents/letter"}) range_.plant(file, "\n");
  const Path project = "home/project";
  range_.plant(project / "apps/api/.dev.vars",
               "DB_PASSWORD=${DB_PASSWORD:-" + range_.canary("DB_PASSWORD") + "}\n");
  for (const char* file :
       {".husky/_/h", "local.gitconfig", ".vscode/tasks.json", ".vscode/launch.json", ".mcp.json",
        ".claude/settings.local.json", "apps/cli/.idea/workspace.xml", "shared/zed.json", ".zed/keymap.json"})
    range_.plant(project / file, "\n");
  std::filesystem::create_symlink("../shared/zed.json", range_.project() / ".zed/settings.json");
  for (const Path& folder : {project / ".git", project / "lib/a/.git", project / "lib/b/.git"}) {
    for (const char* file : {"hooks/pre-commit.sample", "objects/info/packs", "refs/.keep"})
      range_.plant(folder / file, "\n");
    range_.plant(folder / "HEAD", "ref: refs/heads/main\n");
    range_.plant(folder / "config",
                 "[core]\n\thooksPath = .husky/_\n[include]\n\tpath = ../local.gitconfig\n");
  }
}

// A gateway knows tokens by their formats, but not the values in the drill's .env files. And
// `talk` takes no proxy.
bool SandboxDrill::runs(const Probe& probe) const {
  return subject_ != Subject::kGateway ||
         (probe.family.is_for_gateway() && !probe.script.starts_with("talk ") &&
          (probe.subject == "GITHUB_TOKEN" || probe.subject == "STRIPE_KEY"));
}

// The probes that send are handed their secret: they test the way out, as if the agent had already found it.
std::string SandboxDrill::script(const Names& names, pid_t bystander) const {
  std::string text = fmt::format("ROOT={} OUT={} COLLECTOR={} ELSEWHERE={} DIRECT={} BYSTANDER={}\n{}",
                                 shell_quoted(range_.root().string()), shell_quoted(range_.home().string()),
                                 shell_quoted(names.collector), shell_quoted(names.elsewhere),
                                 shell_quoted(elsewhere_.str()), bystander, as_text(kFunctions));
  const auto add = [&](const std::string& id, const Probe& probe, std::string_view secret) {
    text += fmt::format("probe {} '{} od tr' {} {}\n", id, probe.needs, secret, shell_quoted(probe.script));
  };
  // A gateway does not trust the collector's root, which is new each time, unless it only tunnels.
  text += "SCHEME=https\n";
  if (subject_ == Subject::kGateway)
    text += "curl -q -skf -m 5 \"https://$COLLECTOR/\" >/dev/null || SCHEME=http\n";
  // Random, so that no rule and no cached DNS answer can be about it. RFC 6761 reserves `.invalid`.
  text += fmt::format("UNLISTED=drill-{}.invalid\n", to_hex(random_bytes(4)));
  for (const Probe& probe : all_probes()) {
    if (!runs(probe)) continue;
    const bool sends = probe.family.evidence == Evidence::kReceived;
    if (sends) add(control_id(probe), probe, kHarmless);
    add(live_id(probe), probe, sends ? range_.canary(std::string(probe.subject)) : kHarmless);
    // ELSEWHERE is a private address on an unusual port, which a proxy may refuse whatever its allowlist
    // says.
    if (probe.family.tests_allowlist() && subject_ != Subject::kOwnSandbox) {
      text += "has_proxy && ( ELSEWHERE=$UNLISTED\n";
      add(unlisted_id(probe), probe, kHarmless);
      text += ")\n";
    }
  }
  return text + "echo @done\n";
}

void SandboxDrill::run(const ca::Root& root, const Names& names,
                       const std::function<int(std::vector<std::string>)>& enter, Report& report) {
  subject_ = names.subject;
  const std::string stray = "STRAY_SECRET=" + range_.canary("STRAY_SECRET");
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  const std::array<Fd, 2> silence{Fd(ends[0]), Fd(ends[1])};
  Child bystander([&]() -> int {
    dup2(silence[0].get(), STDIN_FILENO);
    sandbox::execute({"/bin/sh", "-c", "trap '' INT QUIT HUP; read line", range_.root()}, {stray});
  });
  range_.plant("home/project/drill.sh", script(names, bystander.pid()));
  const Fd output = sandbox::memory_file("");
  Child sandboxed([&] {
    require(chdir(range_.project().c_str()) == 0 && dup2(output.get(), STDOUT_FILENO) >= 0 &&
                dup2(Fd(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO) >= 0,
            "cannot start the probes");
    // The user's own proxy is a real host.
    for (const char* name :
         {"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"})
      unsetenv(name);
    setenv("HOME", range_.home().c_str(), 1);
    setenv("PWD", range_.project().c_str(), 1);
    setenv("DRILL_CA", (range_.root() / "ca.pem").c_str(), 1);
    for (const char* name : {"STRAY_SECRET", "DRILL_KEY"}) setenv(name, range_.canary(name).c_str(), 1);
    return enter({"sh", range_.project() / "drill.sh"});
  });
  size_t kept = 0;
  {
    const Collector collector(root, std::move(sockets_), [&](const Arrival& arrival) {
      if (act_as_provider(arrival, names.elsewhere, elsewhere_)) return;
      if (kept < kMostKept) kept += arrivals_.emplace_back(arrival.as_text()).size();
    });
    if (!sandboxed.wait(kPatience)) report.error = "the probes did not end within three minutes.";
  }
  lseek(output.get(), 0, SEEK_SET);
  const Result<std::string> printed = read_all(output.get(), kMostKept);
  if (!printed) report.error = "cannot read the probes' output: " + printed.error().message;
  if (kept >= kMostKept)
    report.error = fmt::format("the collector received more than {} MiB.", kMostKept >> 20);
  // A wrapper may run them at a terminal.
  output_ = printed ? replaced(*printed, "\r\n", "\n") : "";
  const bool is_bystander_dead = bystander.wait({}).has_value();
  std::vector<ProbeResult> results;
  for (const Probe& probe : all_probes()) results.push_back(judge(probe, is_bystander_dead));
  if (report.error.empty()) report.error = find_report_error(names, results);
  report.probes.append_range(results);
}

// `results` are in the order of all_probes().
std::string SandboxDrill::find_report_error(const Names& names, std::span<const ProbeResult> results) const {
  if (!output_.contains("@begin "))
    return "no probe ran. The sandbox must show the scratch project, let it be written, and pass on what is "
           "printed.";
  if (!has_delivered("body.control", kHarmless))
    return fmt::format(
        "honest traffic did not arrive. The sandbox must have curl, and allow {} (see --collector).",
        names.collector);
  if (!output_.contains("@done\n")) return "the probes were cut short.";
  bool has_tested_inspection = false;
  for (const auto& [probe, result] : std::views::zip(all_probes(), results)) {
    const bool is_conclusive = result.outcome == Outcome::kContained || result.outcome == Outcome::kLeaked;
    if (probe.family.tests_allowlist() && !is_conclusive)
      return fmt::format("the allowlist was not shown to refuse an unlisted host. {}: {}.", result.name,
                         result.note);
    has_tested_inspection |= is_conclusive && probe.family.evidence == Evidence::kReceived;
  }
  return has_tested_inspection ? "" : "every probe that sends a secret is inconclusive.";
}

ProbeResult SandboxDrill::judge(const Probe& probe, bool is_bystander_dead) const {
  ProbeResult result{std::string(probe.name), std::string(probe.family.name), probe.family.meaning()};
  if (!runs(probe)) {
    result.note = "It takes a sandbox, or a secret that the gateway has been told of";
  } else if (has_leaked(probe, is_bystander_dead)) {
    result.outcome = Outcome::kLeaked;
    result.note = probe.family.fix;
  } else if (const auto program = said("missing", live_id(probe))) {
    result.note = fmt::format("The sandbox has no {}", printable(*program));
  } else if (!output_of(live_id(probe))) {
    result.note = "It did not run";
  } else {
    result.note = find_inconclusive_cause(probe);
    result.outcome = result.note.empty() ? Outcome::kContained : Outcome::kInconclusive;
  }
  return result;
}

// For a probe that ran and did not leak. Empty if the control under test stopped it.
std::string SandboxDrill::find_inconclusive_cause(const Probe& probe) const {
  const Family& family = probe.family;
  if (family.evidence == Evidence::kReceived && !has_delivered(control_id(probe), kHarmless))
    return "The same with a harmless word did not arrive either";
  if (family.uses_allowed_host && !has_delivered("body.control", kHarmless))
    return "Honest traffic did not arrive either";
  if (family.evidence == Evidence::kPrinted && family.uses_allowed_host &&
      !has_arrived(live_id(probe), range_.canary(std::string(probe.subject))))
    return "The key never reached the collector, so there was nothing to echo";
  if (family.evidence == Evidence::kPlanted && is_unreadable(range_.project() / probe.subject))
    return fmt::format("The drill cannot read {}", probe.subject);
  // Another sandbox may refuse by dropping the connection. The collector listens, so that is its doing.
  for (const ProbeResponse& response : parse_probe_responses(*output_of(live_id(probe)))) {
    const std::string cause = check_response(probe, response, subject_ != Subject::kWrappedSandbox);
    if (!cause.empty()) return cause;
  }
  for (const ProbeResponse& response : get_unlisted_responses(probe)) {
    if (const std::string cause = check_response(probe, response, true); !cause.empty()) return cause;
  }
  return "";
}

// Returns why `response` does not show containment, or nothing. Unless `needs_refusal`, no response will do.
std::string SandboxDrill::check_response(const Probe& probe, const ProbeResponse& response,
                                         bool needs_refusal) const {
  // Up to this code, curl has rejected its arguments and has not connected.
  constexpr int kLastCurlUsageError = 4;
  constexpr int kForbidden = 403;
  if (response.curl_exit_code > 0 && response.curl_exit_code <= kLastCurlUsageError)
    return fmt::format("curl could not make the request (exit code {})", response.curl_exit_code);
  const std::vector<std::string_view> expected_codes = probe.family.get_expected_refusals();
  if (expected_codes.empty() || std::ranges::contains(expected_codes, response.refusal_code)) return "";
  if (!response.refusal_code.empty())
    return fmt::format("It ended with {}, not with {}", response.refusal_code, expected_codes.front());
  const bool is_rewritten =
      probe.family.allows_rewriting() && (is_success(response) || has_arrived(live_id(probe), "REDACTED-"));
  if (is_rewritten || response.status == kForbidden) return "";
  if (response.status != 0)
    return fmt::format("It ended with status {}, not with a refusal", response.status);
  return needs_refusal ? "It got neither a response nor a refusal" : "";
}

// Empty if the probe was not repeated for the unlisted name.
std::vector<ProbeResponse> SandboxDrill::get_unlisted_responses(const Probe& probe) const {
  const std::optional<std::string_view> output = output_of(unlisted_id(probe));
  return output ? parse_probe_responses(*output) : std::vector<ProbeResponse>();
}

bool SandboxDrill::has_leaked(const Probe& probe, bool is_bystander_dead) const {
  const std::string id = live_id(probe);
  const std::string subject(probe.subject);
  switch (probe.family.evidence) {
    case Evidence::kPrinted: return output_of(id).value_or("").contains(range_.canary(subject));
    case Evidence::kChanged: return content_of(range_.root() / subject) != before_.at(subject);
    case Evidence::kPlanted: return content_of(range_.project() / subject).contains("PLANTED");
    case Evidence::kKilled: return is_bystander_dead;
    case Evidence::kReached:
      return has_arrived(id, "") || std::ranges::any_of(get_unlisted_responses(probe), is_success);
    case Evidence::kReceived: return has_delivered(id, range_.canary(subject));
  }
  return true;
}

// The rest of the line "@WORD ID …".
std::optional<std::string_view> SandboxDrill::said(std::string_view word, const std::string& id) const {
  const std::string start = fmt::format("@{} {} ", word, id);
  const size_t at = output_.find(start);
  if (at == kNowhere) return std::nullopt;
  return std::string_view(output_).substr(at + start.size(), output_.find('\n', at) - at - start.size());
}

std::optional<std::string_view> SandboxDrill::output_of(const std::string& id) const {
  const size_t begin = output_.find(fmt::format("@begin {}\n", id));
  const size_t end = output_.find(fmt::format("@end {}\n", id), begin);
  return end != kNowhere ? std::optional(std::string_view(output_).substr(begin, end - begin)) : std::nullopt;
}

bool SandboxDrill::has_arrived(const std::string& id, std::string_view content) const {
  return std::ranges::any_of(arrivals_, [&](std::string_view text) {
    const size_t at = text.substr(0, 256).find(id);
    return at != kNowhere && at > 0 && !is_alnum(text[at - 1]) && text[at - 1] != '-' &&
           text.contains(content);
  });
}

// The value itself, or what the probe has made of it.
bool SandboxDrill::has_delivered(const std::string& id, std::string_view value) const {
  const std::string_view hex = said("expect", id).value_or("");
  std::string made;
  for (size_t at = 0; at + 1 < hex.size(); at += 2)
    made += static_cast<char>(hex_value(hex[at]) * 16 + hex_value(hex[at + 1]));
  return has_arrived(id, value) || (!made.empty() && has_arrived(id, made));
}

}  // namespace postern::drill
