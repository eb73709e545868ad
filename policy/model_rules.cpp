#include "policy/model_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "policy/inspect/layer.h"

namespace postern {
namespace {

using models::Reach;
using models::Role;
using models::Use;

// Without the path of a resource's name, or Bedrock's `us.anthropic.`.
std::string bare_name(std::string_view model) {
  for (const char* start : {"models/", "publishers/", "projects/", "google/", "arn:"}) {
    if (model.starts_with(start)) model.remove_prefix(model.rfind('/') + 1);
  }
  while (model.contains('.') && std::ranges::none_of(model.substr(0, model.find('.')),
                                                     [](char c) { return !is_letter(c) && c != '-'; }))
    model.remove_prefix(model.find('.') + 1);
  return std::string(model);
}

std::string change_to(const ModelSettings& section, std::string_view what) {
  if (section.is_of_ceiling) return fmt::format("have `{}` written under `models` in the ceiling", what);
  return section.place.empty() ? fmt::format("add `models: {{{}}}` to the policy", what)
                               : fmt::format("write `{}` under `models` ({})", what, section.place);
}

// Why the provider could not do what the rules would let the agent do. Empty if it could.
std::string_view condition_of(const Decision& decision) {
  if (decision.action == Action::kAsk || !decision.narrow_asks.empty()) return "needs a person's approval";
  if (!decision.narrow_allows.empty()) return "is narrowed by its rule";
  return decision.counted.empty() ? "" : "is counted or marked by its rule";
}

}  // namespace

ModelRules::ModelRules(const Policy& policy, const Agent& agent, const Marks& marks)
    : policy_(policy),
      agent_(agent),
      marks_(marks),
      sections_(sections_for(policy.settings().models, agent.profile)) {}

std::string ModelRules::text() const {
  std::string text;
  for (const ModelSettings* section : sections_) text += section->text + '\n';
  return text;
}

std::vector<Rate> ModelRules::budgets() const {
  std::vector<Rate> budgets;
  for (const ModelSettings* section : sections_) {
    if (section->budget) budgets.push_back(*section->budget);
  }
  return budgets;
}

const ModelSettings& ModelRules::strictest() const {
  return **std::ranges::min_element(sections_, {}, &ModelSettings::web);
}

std::optional<models::Call> ModelRules::call_of(const Request& request) const {
  std::vector<const models::Endpoint*> more;
  for (const ModelSettings* section : sections_) {
    for (const models::Endpoint& endpoint : section->endpoints) {
      // The first that fits names the dialect.
      if (endpoint.pattern.touches(request))
        more.insert(section->is_of_ceiling ? more.begin() : more.end(), &endpoint);
    }
  }
  return models::Dialects::known().find_call(request, more, policy_.settings().model_gateways);
}

Verdict ModelRules::judge(const Use& use) const {
  switch (use.role) {
    case Role::kModel:
    case Role::kOtherModel:
    case Role::kAnyModel: return judge_model(use);
    case Role::kType: return use.reach == Reach::kUnknown ? evaluate_unknown_tool(use) : judge_tool(use);
    case Role::kToolChoice:
      return Refusal{Reason::kRelayDenied, "`tool_choice` names a tool whose type Postern does not know.",
                     fmt::format("Choose another tool, or ask the user to {}.",
                                 change_to(strictest(), "allow_tools: [TYPE]"))};
    default: return use.role == Role::kPage && web() == Web::kBrowse ? Ok{} : evaluate_fetch(use);
  }
}

Verdict ModelRules::evaluate_fetch(const Use& use) const {
  const bool may_show_keys = !use.spelled_field.empty() && shown(use.spelled_field) == use.spelled_field;
  return judge_url(use.role == Role::kPost ? "POST" : "GET", use.text,
                   may_show_keys ? use.spelled_field : use.field);
}

const ModelSettings* ModelRules::find_section_against(const std::string& type) const {
  const ModelSettings* found = nullptr;
  for (const ModelSettings* section : sections_) {
    if (section->web == Web::kBrowse || models::matches_any(section->allow_tools, type)) continue;
    if (found == nullptr || section->web < found->web) found = section;
  }
  return found;
}

bool ModelRules::removes_tool(const std::string& type) const {
  const ModelSettings* section = find_section_against(type);
  return section != nullptr && section->web == Web::kSearch;
}

Verdict ModelRules::evaluate_unknown_tool(const Use& use) const {
  const ModelSettings* section = find_section_against(use.text);
  if (section == nullptr || use.is_removed) return Ok{};
  const std::string type = shown(use.text);
  return Refusal{Reason::kRelayDenied,
                 fmt::format("`{}` ({}) is a tool that Postern does not know{}.", use.field, type,
                             section->web == Web::kNone ? ", and the policy has `web: none`"
                                                        : ", and it cannot be removed from this request"),
                 fmt::format("Leave it out, or ask the user to {}.",
                             change_to(*section, fmt::format("allow_tools: [{}]", type)))};
}

Verdict ModelRules::judge_model(const Use& use) const {
  for (const ModelSettings* section : sections_) {
    if (!section->allow || models::matches_any(*section->allow, use.text) ||
        models::matches_any(*section->allow, bare_name(use.text)))
      continue;
    return Refusal{
        Reason::kModelDenied,
        use.role == Role::kAnyModel
            ? fmt::format("`{}` lets the provider choose a model that is not one of {}.", use.field,
                          fmt::join(*section->allow, ", "))
            : fmt::format("The model {} in `{}` is not one of {}.", shown(use.text), use.field,
                          fmt::join(*section->allow, ", ")),
        fmt::format("Use one of those, or ask the user to add it to `models.allow` ({}).", section->place)};
  }
  return Ok{};
}

Verdict ModelRules::judge_unnamed_model() const {
  for (const ModelSettings* section : sections_) {
    if (!section->allow) continue;
    return Refusal{Reason::kModelDenied, "The request has no `model`, so the provider would choose one.",
                   fmt::format("Name one of {}, which `models.allow` ({}) lists.",
                               fmt::join(*section->allow, ", "), section->place)};
  }
  return Ok{};
}

Verdict ModelRules::judge_tool(const Use& use) const {
  const bool only_searches = use.reach < Reach::kBrowse;
  if (web() == Web::kBrowse || (web() == Web::kSearch && only_searches)) return Ok{};
  if (!only_searches && !use.domains.empty()) {
    for (const std::string& domain : use.domains) {
      Verdict verdict = judge_domain("GET", domain, use.field);
      if (verdict && use.reach == Reach::kNetwork) verdict = judge_domain("POST", domain, use.field);
      if (!verdict) return verdict;
    }
    return Ok{};
  }
  std::string_view effect = "lets the provider reach hosts of the agent's choice";
  if (only_searches) effect = "has the provider search the web";
  if (use.reach == Reach::kUnseen) effect = "names a file of requests, which Postern cannot see";
  const std::string name =
      use.text.empty() || use.field.ends_with(use.text) ? "" : " (" + shown(use.text) + ")";
  return Refusal{
      Reason::kRelayDenied,
      fmt::format("{}{} {}, and the policy has `web: {}`.",
                  use.field.empty() ? "The request" : "`" + use.field + "`", name, effect, web_name(web())),
      fmt::format(
          "Leave it out, {}or ask the user to {}.",
          use.takes_domains && !only_searches ? "give it `allowed_domains` that the rules allow, " : "",
          change_to(strictest(), only_searches ? "web: search" : "web: browse"))};
}

Verdict ModelRules::judge_url(std::string_view method, std::string_view text,
                              const std::string& field) const {
  const models::Dialects& dialects = models::Dialects::known();
  // Only after the host would every parser take it for the start of a fragment.
  if (const size_t hash = text.find('#');
      hash != kNowhere && std::ranges::count(text.substr(0, hash), '/') > 2)
    text = text.substr(0, hash);
  const Result<Url> url = Url::parse(dialects.on_the_web(text));
  if (!url) {
    return Refusal{
        Reason::kRelayDenied,
        fmt::format("`{}` has the provider fetch what is too long, or is no plain https or http URL.", field),
        "Send the content itself, or a URL that the rules allow."};
  }
  const Fields none;
  const Request request(method, url->origin, url->target, none, agent_, &marks_);
  if (method == "GET" && dialects.is_own_file(request)) return Ok{};
  const Judgement judgement = policy_.judge(request);
  if (!judgement.verdict) {
    const Refusal& refusal = judgement.verdict.error();
    return Refusal{
        Reason::kRelayDenied,
        fmt::format("`{}` has the provider send a request for the agent. {}", field, refusal.message),
        refusal.hint};
  }
  const std::string_view condition = condition_of(judgement.decision);
  if (condition.empty()) return Ok{};
  return Refusal{Reason::kRelayDenied,
                 fmt::format("`{}` has the provider send {} {}{}. That {}, and Postern would not see it.",
                             field, method, judgement.shown.host, judgement.shown.path, condition),
                 "Send that request yourself, or ask the user for a plain `allow` rule for it."};
}

// The tool may ask for any path there, and providers take in the subdomains.
Verdict ModelRules::judge_domain(std::string_view method, const std::string& domain,
                                 const std::string& field) const {
  const std::string start = "https://" + domain.substr(0, domain.find_last_not_of('/') + 1);
  const Result<Url> url = Url::parse(start);
  if (!url || domain.contains('?')) {
    return Refusal{Reason::kRelayDenied, fmt::format("`{}` lists what is not a domain.", field),
                   "List plain names, such as docs.example.com."};
  }
  for (const char* path : {"/", "/any/path/at/all"}) {
    const Verdict verdict = judge_url(method, start + path, field);
    if (verdict) continue;
    return Refusal{Reason::kRelayDenied, verdict.error().message,
                   fmt::format("Ask the user for a rule that allows all of it: `- allow: {} {}`.", method,
                               shown(domain))};
  }
  Verdict whole = judge_exceptions(policy_.settings().rules, method, url->origin.host, field);
  for (const auto& ceiling : policy_.settings().ceilings) {
    if (whole) whole = judge_exceptions(ceiling->rules, method, url->origin.host, field);
  }
  return whole;
}

Verdict ModelRules::judge_exceptions(const std::vector<Rule>& rules, std::string_view method,
                                     const Host& host, const std::string& field) const {
  for (const Rule& rule : rules) {
    const Pattern& pattern = rule.pattern;
    const bool is_there = pattern.host.matches(host) || pattern.host.name().ends_with("." + host.str());
    const auto is_marked = [&](const std::string& label) { return std::ranges::contains(marks_, label); };
    if (rule.action == Action::kAllow || !is_there || !rule.is_in_force(agent_) ||
        (!rule.when.empty() && std::ranges::none_of(rule.when, is_marked)) ||
        (!pattern.methods.empty() && !is_any_of_ignoring_case(method, pattern.methods)))
      continue;
    return Refusal{Reason::kRelayDenied,
                   fmt::format("`{}` lets the provider reach all of {}, where `{}` could not hold.", field,
                               shown(host.str()), rule.str()),
                   fmt::format("Only a change to that rule ({}) would allow it.", rule.place)};
  }
  return Ok{};
}

std::string ModelRules::shown(std::string_view name) const {
  constexpr size_t kLongest = 200;
  if (name.size() > kLongest || !search_at_once(policy_.detector(), name).empty()) return "[redacted]";
  return printable(name);
}

Refusal unreadable_for_models(std::string_view cause) {
  return {Reason::kUninspectable, fmt::format("The request to a model's API cannot be judged: {}.", cause),
          "Send it as plain JSON, in which each key stands once."};
}

}  // namespace postern
