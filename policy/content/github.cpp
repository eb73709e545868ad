#include "policy/content/github.h"

#include <fmt/core.h>

#include <array>

#include "base/json.h"
#include "base/text.h"
#include "policy/content/graphql.h"
#include "policy/content/graphql_document.h"
#include "policy/content/json_body.h"

namespace postern {
namespace {

struct KnownMutation {
  std::string_view name;
  std::string_view id;  // the member of its input that says what it acts on
  bool is_editing;
};

// What `gh pr create`, `comment`, `edit`, `ready`, `close` and `reopen` send, by api/ and pkg/cmd/pr/ in
// cli/cli.
constexpr auto kMutations = std::to_array<KnownMutation>({
    {"createPullRequest", "repositoryId", false},
    {"addComment", "subjectId", false},
    {"updatePullRequest", "pullRequestId", true},
    {"markPullRequestReadyForReview", "pullRequestId", true},
    {"convertPullRequestToDraft", "pullRequestId", true},
    {"requestReviews", "pullRequestId", true},
    {"requestReviewsByLogin", "pullRequestId", true},
    {"addLabelsToLabelable", "labelableId", true},
    {"removeLabelsFromLabelable", "labelableId", true},
    {"replaceActorsForAssignable", "assignableId", true},
    {"closePullRequest", "pullRequestId", true},
    {"reopenPullRequest", "pullRequestId", true},
    {"closeIssue", "issueId", true},
    {"reopenIssue", "issueId", true},
    {"updateIssue", "id", true},
    {"updateIssueComment", "id", true},
});

constexpr std::string_view kOwnerQuery =
    "query($id: ID!) { node(id: $id) { ... on Repository { nameWithOwner } "
    "... on RepositoryNode { repository { nameWithOwner } } } }";

struct Mutation {
  std::string_view name;
  std::string id;
};

// The input is a variable, or an object whose id is a variable or a string. Empty if it is anything else.
std::string id_in(std::string_view input, std::string_view key, const JsonValue& variables) {
  const auto text_of = [](const JsonValue& value) { return value.is_string() ? value.text() : ""; };
  if (input.starts_with('$')) return text_of(variables[input.substr(1)][key]);
  std::optional<GraphqlMembers> members = input.starts_with('{') ? members_of(input) : std::nullopt;
  const std::string value = members ? (*members)[key] : "";
  if (value.starts_with('$')) return text_of(variables[value.substr(1)]);
  return value.starts_with('"') ? value.substr(1, value.size() - 2) : "";
}

Result<Mutation> read_mutation(const Request& request, std::string_view body) {
  constexpr size_t kLongestId = 200;
  const Error unclear{"it takes one mutation at a time, whose `input` has the id of what it changes"};
  if (const Status plain = check_graphql([](std::string_view /*type*/) { return true; }, request, body);
      !plain)
    return plain.error();
  const Result<JsonValue> json = read_json_body(request, body);
  const auto operations = json && json->is_object() ? parse_graphql((*json)["query"].text()) : unclear;
  if (!operations || operations->size() != 1 || operations->front().type != "mutation") return unclear;
  const std::optional<GraphqlField> field = sole_field(operations->front().selection);
  if (!field) return unclear;
  const auto* known = std::ranges::find(kMutations, field->name, &KnownMutation::name);
  if (known == kMutations.end())
    return Error{"`repo` excepts only those that open, comment on or edit a pull request"};
  std::optional<GraphqlMembers> arguments = members_of(field->arguments);
  if (!arguments || arguments->size() != 1) return unclear;
  std::string id = id_in((*arguments)["input"], known->id, (*json)["variables"]);
  const auto is_in_id = [](char c) { return is_alnum(c) || contains("_-=+/", c); };
  if (id.empty() || id.size() > kLongestId || !std::ranges::all_of(id, is_in_id)) return unclear;
  return Mutation{known->name, std::move(id)};
}

std::string act_in(std::string_view mutation, std::string_view repository) {
  return fmt::format("{} in {}", mutation, lowered(repository));
}

}  // namespace

std::vector<std::string> read_github_rights(const yaml::Node& node) {
  node.allow_keys({"repo", "edit"});
  const yaml::Node& repo = node.get("repo");
  if (split(repo.text(), '/').size() != 2) repo.fail("`repo` reads OWNER/NAME, as in acme/app");
  const bool may_edit = node.find("edit") != nullptr && node.get("edit").flag();
  std::vector<std::string> acts;
  for (const KnownMutation& mutation : kMutations) {
    if (may_edit || !mutation.is_editing)
      acts.insert(acts.end(), {std::string(mutation.name), act_in(mutation.name, repo.text())});
  }
  return acts;
}

Permits permits_github_acts(const std::vector<std::string>& acts) {
  return [acts](std::string_view act) { return std::ranges::contains(acts, act); };
}

Status check_github_mutation(const Permits& permits, const Request& request, std::string_view body) {
  const Result<Mutation> mutation = read_mutation(request, body);
  if (!mutation) return mutation.error();
  if (!permits(mutation->name))
    return Error{fmt::format("`repo` excepts {} only with `edit: true` beside it", mutation->name)};
  return Ok{};
}

std::string github_lookup(const Request& request, std::string_view body) {
  const Result<Mutation> mutation = read_mutation(request, body);
  return JsonObject()
      .add("query", kOwnerQuery)
      .add("variables", JsonObject().add("id", mutation ? mutation->id : ""))
      .str();
}

Status check_github_owner(const Permits& permits, const Request& request, std::string_view body,
                          std::string_view answer) {
  const Result<Mutation> mutation = read_mutation(request, body);
  const Result<JsonValue> json = JsonValue::parse(answer);
  if (!mutation || !json) return Error{"GitHub's answer on what it changes cannot be read"};
  const JsonValue& node = (*json)["data"]["node"];
  const JsonValue& name = (node["repository"].is_object() ? node["repository"] : node)["nameWithOwner"];
  if (!name.is_string()) return Error{"GitHub does not say in which repository it acts"};
  if (!permits(act_in(mutation->name, name.text())))
    return Error{fmt::format("it allows no {} in that repository", mutation->name)};
  return Ok{};
}

}  // namespace postern
