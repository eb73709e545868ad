// What the presets ask of the proxy beyond rules.
#include "base/json.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Github : public World {
 protected:
  void serve_with(const std::string& options) {
    origin.handle([](Call& call) {
      const std::string& body = call.request.body;
      const std::string owner =
          JsonObject().add("nameWithOwner", body.contains("theirs") ? "other/app" : "Acme/App").str();
      const std::string node = body.contains("R_")   ? owner
                               : body.contains("PR") ? R"({"repository": )" + owner + "}"
                                                     : "null";
      call.reply(R"({"data": {"node": )" + node + "}}");
    });
    environment["GH_TOKEN"] = token;
    serve("use: {github: {repo: acme/app" + options + "}}");
    placeholder = parse_json(postern("env", {"--json"}).out)["GH_TOKEN"];
  }

  std::string outcome_of(const std::string& query, const std::string& variables = "{}") const {
    return ask("POST https://api.github.com/graphql",
               {{"Content-Type", "application/json"}, {"Authorization", "token " + placeholder}},
               JsonObject().add("query", query).add_raw("variables", variables).str())
        .outcome();
  }
  std::string outcome_of(const std::string& field, const std::string& member, const std::string& id) const {
    return outcome_of("mutation M($input: I!) {" + field + "(input: $input) {id}}",
                      JsonObject().add("input", JsonObject().add(member, id)).str());
  }

  std::string token = fakes.github_token();
  std::string placeholder;
};

TEST_F(Github, PullRequestsAndCommentsPassInTheRepositoryAlone) {
  serve_with("");
  EXPECT_EQ(outcome_of("createPullRequest", "repositoryId", "R_ours"), "200");
  EXPECT_EQ(origin.requests().front().header("Authorization"), "token " + token);
  EXPECT_EQ(outcome_of("addComment", "subjectId", "PRours"), "200");
  EXPECT_EQ(outcome_of(R"(mutation($id: ID!) { a: addComment(input: {body: "} hi", subjectId: $id}) {id} })",
                       R"({"id": "PRours"})"),
            "200");
  for (const char* id : {"PRtheirs", "R_theirs", "unknown", ""})
    EXPECT_EQ(outcome_of("addComment", "subjectId", id), "denied_by_rule") << id;
  EXPECT_EQ(outcome_of("updatePullRequest", "pullRequestId", "PRours"), "denied_by_rule");
  EXPECT_EQ(outcome_of("addComment", "subjectId", "PR" + fakes.text(4) + "/" + fakes.github_token()),
            "secret_detected");
  EXPECT_EQ(std::ranges::count_if(origin.requests(),
                                  [](const Message& one) { return one.body.contains("mutation"); }),
            3);
  EXPECT_FALSE(origin.saw("/ghp_"));
}

TEST_F(Github, NoSecondMutationRidesAlong) {
  serve_with(", edit: true");
  EXPECT_EQ(outcome_of("updatePullRequest", "pullRequestId", "PRours"), "200");
  EXPECT_EQ(outcome_of("mergePullRequest", "pullRequestId", "PRours"), "denied_by_rule");
  const std::string ours = R"(addComment(input: {subjectId: "PRours"}) {id})";
  EXPECT_EQ(outcome_of("mutation {" + ours + "}"), "200");
  for (const std::string& query :
       {"mutation {" + ours + " b: deleteRef(input: $a) {id}}",
        "mutation {" + ours + " ...F} fragment F on Mutation {a}", "mutation A {" + ours + "} mutation B {a}",
        std::string(R"(mutation {addComment: deleteRef(input: {subjectId: "PRours"}) {id}})"),
        std::string(R"(mutation {addComment(input: {subjectId: "PRours", subjectId: "PRtheirs"}) {id}})"),
        std::string(R"(mutation {addComment(input: {subjectId: "PR\u006furs"}) {id}})"),
        std::string(R"(mutation($a: I = {subjectId: "PRtheirs"}) {addComment(input: $a) {id}})")}) {
    EXPECT_EQ(outcome_of(query), "denied_by_rule") << query;
  }
}

TEST_F(World, OpenAisKeyIsSwappedInASubprotocolAndNoOtherPassesThere) {
  const std::string real = environment["OPENAI_API_KEY"] = fakes.text(40);
  serve("use: openai");
  const auto outcome_with = [&](const std::string& value) {
    return ask("GET https://api.openai.com/v1/realtime",
               {{"Sec-WebSocket-Protocol", "realtime, openai-insecure-api-key." + value + ", beta"}})
        .outcome();
  };
  EXPECT_EQ(outcome_with(parse_json(postern("env", {"--json"}).out)["OPENAI_API_KEY"]), "200");
  EXPECT_EQ(origin.last().header("Sec-WebSocket-Protocol"),
            "realtime, openai-insecure-api-key." + real + ", beta");
  EXPECT_EQ(outcome_with("theirs"), "foreign_credential");
}

}  // namespace
}  // namespace postern::e2e
