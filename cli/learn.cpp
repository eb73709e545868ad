#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/json.h"
#include "cli/commands.h"
#include "policy/config/amend.h"
#include "policy/rules/suggestions.h"
#include "proxy/exchange/dry_run.h"
#include "proxy/report/audited.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

struct LearnOptions : Locations {
  std::vector<std::string> files;
};

using Kind = Suggestion::Kind;
using Lines = std::vector<std::string>;

// A preset that could stand for some of the rules.
struct Candidate {
  std::string entry;
  std::unique_ptr<DryRun> rules;
  size_t count = 0;
};

// Under some marks or other, since a request that a `when` allows has its rule.
bool has_rule(const DryRun& rules, const Audited& audited) {
  const Decision decision = rules.judge(audited.method, audited.url, {}, audited.profile).decision;
  return decision.rule != nullptr || decision.is_quiet || decision.turns_on_marks;
}

std::vector<Candidate> candidates(const PolicyFile& file) {
  std::vector<Candidate> all;
  for (const std::string_view name : preset_names()) {
    try {
      const Settings settings = file.parse(fmt::format("version: 1\nuse: {}", name));
      // npm has no host of its own, so its registry is written down.
      JsonObject options;
      Lines registries;
      for (const Mirror& mirror : settings.mirrors) registries.push_back(mirror.url);
      all.push_back({name == "npm" ? "npm: " + options.add("registry", registries).str() : std::string(name),
                     std::make_unique<DryRun>(settings)});
    } catch (const SetupError&) {
      continue;  // npm, where there is none
    }
  }
  return all;
}

std::string heading_of(const Suggestion& suggestion) {
  switch (suggestion.kind) {
    case Kind::kRead: return "# Learned: reads.";
    case Kind::kGitFetch: return "# Learned: git, to fetch only.";
    case Kind::kWrite: return "# Learned: writes. Data can leave through each of these.";
    default: return fmt::format("# Tried, and left shut: {}.", suggestion.objection());
  }
}

Lines rule_lines(const Suggestions& suggestions) {
  Lines lines;
  std::optional<Kind> last;
  for (const Suggestion& one : suggestions.all()) {
    if (std::exchange(last, one.kind) != one.kind) lines.push_back(heading_of(one));
    const bool has_example = one.pattern.contains('*') || one.kind == Kind::kAmbiguous;
    lines.push_back(fmt::format("{}{}  # {} request{}{}", one.is_offered() ? "- allow: " : "#   ",
                                json_quoted(one.pattern), one.count, one.count == 1 ? "" : "s",
                                has_example ? ", such as " + one.example : ""));
  }
  return lines;
}

int learn(const LearnOptions& options) {
  const PolicyFile file(options);
  const std::string text = file.is_absent() ? "version: 1\n" : file.text();
  const DryRun present(file.parse(text));
  std::vector<Candidate> presets = candidates(file);
  Suggestions suggestions;
  std::set<std::string> profiles;
  AuditInput input(options.files, {});
  const size_t unreadable = for_each_audited(input, [&](const Audited& audited) {
    if (audited.was_denied_by_person()) suggestions.exclude(audited.method, audited.url);
    if (!audited.could_get_rule() || has_rule(present, audited)) return;
    if (!audited.profile.empty()) profiles.insert(printable(audited.profile));
    const auto preset = std::ranges::find_if(presets, [&](const Candidate& candidate) {
      if (!candidate.rules->has_rule_for(audited.url.origin.host)) return false;
      const DryRun::Outcome outcome = candidate.rules->judge(audited.method, audited.url);
      return outcome.decision.allowed() && outcome.decision.narrow_allows.empty();
    });
    if (preset == presets.end()) return suggestions.add(audited.method, audited.url);
    ++preset->count;
  });

  Lines use;
  for (const Candidate& preset : presets) {
    if (preset.count > 0)
      use.push_back(fmt::format("- {}  # learned from {} request{}", preset.entry, preset.count,
                                preset.count == 1 ? "" : "s"));
  }
  const std::string learned = amend_policy(text, use, rule_lines(suggestions));
  // What is printed has to load.
  file.parse(learned);
  fmt::print("{}", learned);
  fmt::print(
      stderr,
      "postern: the agent chose these requests, so read each learned rule before you use the policy\n");
  if (unreadable > 0)
    fmt::print(stderr, "postern: {} decisions held a secret or no request, and were left out\n", unreadable);
  if (!profiles.empty())
    fmt::print(stderr, "postern: the rules are for every profile; they came from {}\n",
               fmt::join(profiles, ", "));
  input.require_complete();
  return 0;
}

}  // namespace

void add_learn(const Flags& parent) {
  const auto [flags, options] =
      parent.add("learn", "Print the policy with narrow rules for the requests that had none", learn);
  flags.list("AUDIT_FILE", options.files, "", "Audit files (plain or gzip), directories, or - for stdin")
      .required();
}

}  // namespace postern::cli
