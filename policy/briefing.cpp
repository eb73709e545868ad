#include "policy/briefing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include <algorithm>
#include <map>
#include <vector>
#include "policy/content/rights.h"

namespace postern {
namespace {

std::string line_for(const Rule& rule) {
  std::vector<std::string> notes;
  if (rule.rights) notes.push_back(fmt::format("only {}", rule.rights->text));
  if (rule.requests) notes.push_back(fmt::format("at most {} requests", rule.requests->text));
  if (rule.upload) notes.push_back(fmt::format("at most {} sent", rule.upload->text));
  if (!rule.marks.empty() && rule.action != Action::kDeny)
    notes.push_back(fmt::format("marks you as {}", fmt::join(rule.marks, ", ")));
  if (!rule.when.empty())
    notes.push_back(fmt::format("once you are marked as {}", fmt::join(rule.when, " or ")));
  if (!rule.reason.empty()) notes.push_back(rule.reason);
  return fmt::format("  {}{}\n", rule.pattern.text,
                     notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, "; ")));
}

std::string section(std::string_view title, const std::vector<std::string>& lines) {
  constexpr size_t kMostLines = 200;
  if (lines.empty()) return "";
  std::string text = fmt::format(
      "\n{}\n{}", title, fmt::join(lines.begin(), lines.begin() + std::min(lines.size(), kMostLines), ""));
  return lines.size() > kMostLines ? fmt::format("{}  and {} more\n", text, lines.size() - kMostLines) : text;
}

std::string_view the_rest(Fallback fallback) {
  if (fallback == Fallback::kAsk)
    return "Anything else waits for the user's answer. Say what you need it for, then send it once.";
  if (fallback == Fallback::kObserve) return "Other public hosts are let through for now, and recorded.";
  return "Anything else is refused, and there is no other way out. If you need more, stop and tell the user "
         "the method, the URL and why. "
         "They can add a rule such as `- allow: GET example.com/docs/**`.";
}

}  // namespace

std::string briefing(const Policy& policy, const Agent& agent) {
  std::map<Action, std::vector<std::string>> rules;
  for (const Rule& rule : policy.settings().rules) {
    // A `deny` that marks is a tripwire.
    const bool is_shown = rule.action != Action::kDeny || rule.marks.empty();
    if (is_shown && rule.is_in_force(agent)) rules[rule.action].push_back(line_for(rule));
  }
  std::vector<std::string> keys;
  for (const Credential& credential : policy.keyring().credentials()) {
    if (credential.variables().empty() || !credential.settings.is_for(agent)) continue;
    const auto hosts = std::views::transform(credential.settings.hosts, &Pattern::text);
    keys.push_back(
        fmt::format("  ${} at {}\n", credential.variables().begin()->first, fmt::join(hosts, ", ")));
  }
  return "Your network goes through Postern, which enforces the user's policy and records every request.\n" +
         section("You may reach:", rules[Action::kAllow]) +
         section("These wait for the user's answer:", rules[Action::kAsk]) +
         section("These are forbidden:", rules[Action::kDeny]) +
         section("These variables hold placeholders. Use them as you would the real keys:", keys) +
         (policy.settings().ceilings.empty()
              ? ""
              : "\nA ceiling holds too, which may refuse more and which the user cannot change.\n") +
         fmt::format("\n{}\nA request that holds a secret is refused wherever it goes.\n",
                     the_rest(policy.settings().fallback));
}

}  // namespace postern
