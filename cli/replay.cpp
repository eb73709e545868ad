#include "cli/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "proxy/report/audited.h"

namespace postern::cli {
namespace {

// What the rules said. None if the request was refused for something that the audit does not show enough of.
std::optional<std::string> action_then(const Audited& audited, const DryRun::Outcome& now) {
  if (audited.was_observed) return "observe";
  if (audited.was_asked) return now.decision.narrow_asks.empty() ? std::optional("ask") : std::nullopt;
  if (audited.was_allowed) return "allow";
  const bool is_by_rules = audited.reason == "no_rule" ||
                           (audited.reason == "denied_by_rule" && now.decision.narrow_allows.empty());
  return is_by_rules ? std::optional("deny") : std::nullopt;
}

// Marks belong to an agent within its team. Each `postern run` has its own, under the name `default`.
std::string get_marks_key(const Audited& audited, const Settings& settings) {
  if (settings.teams.contains(audited.profile))
    return fmt::format("team {} {}", audited.profile, audited.agent);
  return audited.agent == "default" ? "process " + audited.replica : "agent " + audited.agent;
}

}  // namespace

void replay(const std::vector<std::string>& audit_names, const Settings& settings, const DryRun& dry_run) {
  AuditInput input(audit_names, {});
  std::map<std::string, Marks> marks;
  std::map<std::string, size_t> changes;
  size_t replayed = 0;
  size_t changed = 0;
  size_t passed_over = 0;
  const size_t unreadable = for_each_audited(input, [&](const Audited& audited) {
    Marks& own = marks[get_marks_key(audited, settings)];
    const DryRun::Outcome now = dry_run.judge(audited.method, audited.url, {}, audited.profile, own);
    for (const Rule* rule : now.decision.counted) {
      for (const std::string& label : rule->marks) {
        if ((now.verdict || rule->action == Action::kDeny) && !std::ranges::contains(own, label))
          own.push_back(label);
      }
    }
    const std::optional<std::string> then = action_then(audited, now);
    ++(then ? replayed : passed_over);
    const std::string_view action = now.decision.is_observed() ? "observe" : action_name(now.action());
    if (!then || then == action || (then == "observe" && action == "allow")) return;
    ++changed;
    const Rule* rule = now.decision.rule;
    ++changes[fmt::format("{} -> {}: {} ({})", *then, action, audited.str(),
                          rule != nullptr ? rule->str() : "no rule")];
  });
  passed_over += unreadable;
  for (const auto& [change, count] : changes)
    fmt::print("{}{}\n", change, count > 1 ? fmt::format(", {} times", count) : "");
  fmt::print("{} of {} requests would be decided differently.{}\n", changed, replayed,
             passed_over > 0
                 ? fmt::format(" {} more cannot be replayed, since the audit has no bodies and no secrets.",
                               passed_over)
                 : "");
  input.require_complete();
}

}  // namespace postern::cli
