#include "policy/content/rights.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "policy/content/git.h"
#include "policy/content/github.h"
#include "policy/content/graphql.h"
#include "policy/content/mcp.h"

namespace postern {

std::span<const ContentKind* const> content_kinds() {
  // Those that take a look-up come last.
  static constexpr std::array kKinds = {&kGitKind, &kGraphqlKind, &kMcpKind, &kGithubKind};
  return kKinds;
}

Rights::Rights(const ContentKind& its_kind, const yaml::Node& node)
    : kind(its_kind),
      names(kind.read(node)),
      permits(kind.permits(names)),
      text(node.key() + " " + node.one_line()) {}

std::string Rights::named_acts(const Request& request, std::string_view body) const {
  std::set<std::string> acts;
  const auto note = [&](std::string_view act) {
    if (permits(act) || permits(lowered(act))) acts.insert(printable(act));
    return true;
  };
  return kind.check(note, request, body) ? fmt::format("{}", fmt::join(acts, ", "))
                                         : "something that Postern cannot judge";
}

Permits permits_of(const ContentKind& kind, NarrowRules rules) {
  std::vector<std::shared_ptr<const Rights>> all;
  for (const Rule* rule : rules) {
    if (&rule->rights->kind == &kind) all.push_back(rule->rights);
  }
  if (all.empty()) return nullptr;
  return [all = std::move(all)](std::string_view act) {
    return std::ranges::any_of(all, [&](const auto& rights) { return rights->permits(act); });
  };
}

Result<const ContentKind*> check_rights(NarrowRules rules, const Request& request, std::string_view body,
                                        bool is_whole) {
  if (rules.empty()) return nullptr;
  std::vector<std::string> causes;
  for (const ContentKind* kind : content_kinds()) {
    const Permits permits = permits_of(*kind, rules);
    if (!permits || (!is_whole && kind->wants_more == nullptr)) continue;
    const Status allowed = kind->check(permits, request, body);
    if (allowed) return kind;
    causes.push_back(allowed.error().message);
  }
  return Error{fmt::format("{}", fmt::join(causes, "; and "))};
}

std::string rights_text(NarrowRules rules) {
  std::set<std::string_view> texts;
  for (const Rule* rule : rules) texts.insert(rule->rights->text);
  return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace postern
