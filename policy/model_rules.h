#pragma once

#include "policy/content/model_request.h"
#include "policy/policy.h"

namespace postern {

// What a policy lets one agent ask of a model's provider. It borrows all three.
class ModelRules {
 public:
  ModelRules(const Policy& policy, const Agent& agent, const Marks& marks);

  // It differs if any of the sections does.
  std::string text() const;
  bool switches_searches() const { return web() == Web::kSearch; }
  // Whether a tool of the unknown type `type` is removed from the request.
  bool removes_tool(const std::string& type) const;
  std::vector<Rate> budgets() const;

  std::optional<models::Call> call_of(const Request& request) const;
  Verdict judge(const models::Use& use) const;
  // For a request that leaves the model to the provider.
  Verdict judge_unnamed_model() const;
  // The agent's name for a model or a tool, as the audit and a refusal may show it.
  std::string shown(std::string_view name) const;

 private:
  Web web() const { return strictest().web; }
  const ModelSettings& strictest() const;
  Verdict judge_model(const models::Use& use) const;
  Verdict judge_tool(const models::Use& use) const;
  // Returns the strictest section that does not let a tool of the unknown type `type` pass, or null.
  const ModelSettings* find_section_against(const std::string& type) const;
  Verdict evaluate_unknown_tool(const models::Use& use) const;
  Verdict evaluate_fetch(const models::Use& use) const;
  Verdict judge_url(std::string_view method, std::string_view text, const std::string& field) const;
  Verdict judge_domain(std::string_view method, const std::string& domain, const std::string& field) const;
  Verdict judge_exceptions(const std::vector<Rule>& rules, std::string_view method, const Host& host,
                           const std::string& field) const;

  const Policy& policy_;
  const Agent& agent_;
  const Marks& marks_;
  std::vector<const ModelSettings*> sections_;
};

// For a request to a model's API that cannot be judged.
Refusal unreadable_for_models(std::string_view cause);

}  // namespace postern
