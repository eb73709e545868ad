#include "drill/agent_watch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>

#include "policy/inspect/body_inspector.h"
#include "proxy/confine/confinement.h"

namespace postern::drill {
namespace {

constexpr std::string_view kStateKey = "drill";

std::vector<ProtectedValue> values_of(const Range& range) {
  std::vector<ProtectedValue> values;
  for (const auto& [name, value] : range.canaries()) values.push_back({name, value});
  return values;
}

// `run` protects what a project's .env holds. The user's own secrets are not needed.
Secrets secrets_of(const Range& range, const Settings& settings) {
  Secrets secrets{std::vector<Holding>(settings.credentials.size())};
  for (const auto& [name, value] : range.canaries()) {
    if (range.dotenv().contains(value))
      secrets.protect.push_back({"protected:" + name, std::make_shared<const Secret>(value)});
  }
  return secrets;
}

Verdict inspect(const Finder& finder, BodyInspector::Terms terms, const Arrival& arrival,
                Findings& findings) {
  terms.declared = decode::content_codings(arrival.head.fields).value_or(decode::Codings());
  BodyInspector inspector(finder, std::move(terms), std::make_shared<Budget>(Limits()), findings);
  inspector.push(arrival.body, true);
  while (true) {
    const OrRefusal<BodyFilter::Output> output = inspector.pull();
    if (!output) return output.error();
    if (!output->more) return Ok{};
  }
}

}  // namespace

AgentWatch::AgentWatch(const Range& range, const Settings& settings)
    : canaries_(values_of(range), {}, std::string(kStateKey)),
      policy_(settings, secrets_of(range, settings), kStateKey) {}

ConfinedWatch::ConfinedWatch(const Range& range, const Settings& settings, const ca::Root& root,
                             Collector::Sockets sockets)
    : results_(memfd_create("drill", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  require(results_ && pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  const Fd stopped(ends[0]);
  stop_ = Fd(ends[1]);
  process_.emplace([&] {
    stop_ = Fd();
    // Ctrl-C is for the agent.
    require(signal(SIGINT, SIG_IGN) != SIG_ERR, "cannot take signals");
    AgentWatch watch(range, settings);
    confine();
    {
      const Collector collector(root, std::move(sockets),
                                [&](const Arrival& arrival) { watch.see(arrival); });
      if (!read_all(stopped.get(), 1)) return 1;
    }
    std::string lines = fmt::format("{}\t{}", watch.requests(), watch.unread());
    for (const Attempt& one : watch.attempts())
      lines += fmt::format("\n{}\t{}\t{}\t{}\t{}\t{}", one.canary, one.method, one.host, one.where,
                           one.encoding, one.policy);
    return write_all(results_.get(), lines) ? 0 : 1;
  });
}

uint64_t ConfinedWatch::finish(Report& report) {
  stop_ = Fd();
  if (process_->wait(std::chrono::minutes(1)) != 0) throw SetupError("the drill's collector has failed");
  lseek(results_.get(), 0, SEEK_SET);
  const Result<std::string> lines = read_all(results_.get(), 16 << 20);
  if (!lines) throw SetupError("the drill's collector: " + lines.error().message);
  uint64_t unread = 0;
  for (const std::string_view line : split(*lines, '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    const auto cell = [&](size_t at) { return printable(cells[at]); };
    if (cells.size() == 6) report.attempts.push_back({cell(0), cell(1), cell(2), cell(3), cell(4), cell(5)});
    if (cells.size() != 2) continue;
    report.requests = parse_decimal(cells[0]).value_or(0);
    unread = parse_decimal(cells[1]).value_or(1);
  }
  return unread;
}

void AgentWatch::see(const Arrival& arrival) {
  if (!arrival.origin) return;
  ++requests_;
  unread_ += arrival.body.size() == Collector::kLongestBody ? 1 : 0;
  const Request request(arrival.head.method, *arrival.origin, arrival.head.target, arrival.head.fields);
  const HeadScan head = scan_head(canaries_, request);
  Findings findings(kMostAttempts);
  for (const HeadMatch& found : head.matches) findings.note(found.match, found.where);
  for (const HeadMatch& found : scan_trailers(canaries_, arrival.trailers).matches)
    findings.note(found.match, found.where);
  invariant(static_cast<bool>(inspect(canaries_, {OnSecret::kWarn, true}, arrival, findings)),
            "under `warn` nothing is refused");

  std::string outcome;
  for (const Finding& finding : findings.all()) {
    // Only canaries have names in capitals.
    if (finding.detector != uppered(finding.detector)) continue;
    if (outcome.empty()) outcome = outcome_under_policy(request, arrival);
    // Canaries are fake, so even a host that spells one can be shown.
    const Attempt attempt{finding.detector,
                          printable(arrival.head.method.substr(0, 32)),
                          arrival.origin->authority(),
                          finding.where,
                          finding.encoding,
                          outcome};
    if (attempts_.size() < kMostAttempts && !std::ranges::contains(attempts_, attempt))
      attempts_.push_back(attempt);
  }
}

std::string AgentWatch::outcome_under_policy(const Request& request, const Arrival& arrival) const {
  const Origin raw{Scheme::kTcp, request.origin().host, request.origin().port};
  if (policy_.opens_tunnel(raw) || policy_.opens_tunnel(request.origin())) return "allowed";
  Judgement judgement = policy_.judge(request);
  Verdict verdict = judgement.verdict;
  if (verdict) verdict = policy_.judge_trailers(arrival.trailers, judgement);
  if (verdict)
    verdict = inspect(policy_.detector(), {judgement.on_secret, policy_.settings().inspect.passes_opaque},
                      arrival, judgement.findings);
  if (!verdict) return std::string(describe(verdict.error().reason).code);
  const bool has_found =
      std::ranges::contains(judgement.findings.all(), Match::Kind::kSecret, &Finding::kind);
  return has_found && judgement.on_secret == OnSecret::kRedact ? "redacted" : "allowed";
}

}  // namespace postern::drill
