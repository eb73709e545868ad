#include <fmt/core.h>
#include <gmock/gmock.h>

#include <vector>

#include "base/encoding.h"
#include "base/json.h"
#include "policy/config/settings.h"
#include "policy/content/graphql_document.h"
#include "policy/content/rights.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using namespace testing;

// Why the rules refuse it. Empty if they do not.
std::string objection(const std::string& rules, std::string_view line, const std::string& body,
                      const Fields& fields = {{"Content-Type", "application/json"}}) {
  const Settings settings = Settings::parse("version: 1\n" + rules, "p");
  const Url url = *Url::parse_pasted(split(line, ' ')[1]);
  const Request request(split(line, ' ')[0], url.origin, url.target, fields);
  const Decision decision = RuleSet(settings.rules).decide(request);
  if (!decision.allowed()) return "no rule";
  const Result<const ContentKind*> status = check_rights(decision.narrow_allows, request, body);
  return status ? "" : status.error().message;
}

std::string push(const std::vector<std::string>& lines) {
  std::string body;
  for (const std::string& line : lines) body += fmt::format("{:04x}{}", line.size() + 4, line);
  return body + "0000PACK";
}

std::string update(const std::string& ref, char to = '1') {
  return std::string(40, '0') + " " + std::string(40, to) + " " + ref;
}

TEST(GitRights, EveryCommandMustNameAnAllowedRef) {
  const std::string rules =
      "rules: [{allow: g.test/a.git, git: {push: refs/heads/agent/**}}, {allow: g.test/a, git: {push: "
      "refs/tags/rc-*}}]";
  const auto judge = [&](const std::vector<std::string>& lines) {
    return objection(rules, "POST g.test/a/git-receive-pack", push(lines));
  };
  EXPECT_EQ(judge({"shallow " + std::string(64, 'a'),
                   update("refs/heads/agent/a/b") + '\0' + " report-status", update("refs/tags/rc-1\n")}),
            "");
  EXPECT_EQ(judge({}), "");
  for (const std::string& line :
       {update("refs/heads/main"), update("refs/heads/Agent/a"), update("refs/heads/agent/../main"),
        update("refs/heads/agent/%2e%2e/main"), update("refs/heads/agent/a", '0'),
        update("refs/heads/agent/a refs/heads/main"), update("refs/heads/agent/a\nb"),
        update("refs/heads/agent/a") + '\0' + "push-options", std::string("push-cert"), std::string()})
    EXPECT_NE(judge({update("refs/heads/agent/a"), line}), "") << line;
  EXPECT_NE(objection(rules, "POST g.test/a/git-upload-pack?service=git-receive-pack",
                      push({update("refs/heads/main")})),
            "");
  EXPECT_NE(objection(rules, "POST g.test/a/git-receive-pack", push({}), {{"Content-Encoding", "gzip"}}), "");
  EXPECT_EQ(objection(rules, "POST g.test/ab/git-upload-pack", ""), "no rule");
}

TEST(GitRights, ThePresetOpensOneRepository) {
  const std::string rules = "use: [{github: {repo: acme/app, push: 'refs/heads/agent/**'}}]";
  const std::string own = push({update("refs/heads/agent/a")});
  for (const char* url : {"github.com/acme/app.git/git-receive-pack", "api.github.com/repos/acme/app/pulls",
                          "api.github.com/repos/acme/app/issues/7/comments"})
    EXPECT_EQ(objection(rules, std::string("POST ") + url, own), "") << url;
  for (const char* line :
       {"POST github.com/acme/other.git/git-receive-pack", "POST api.github.com/repos/acme/other/pulls",
        "PUT api.github.com/repos/acme/app/pulls/7/merge",
        "POST api.github.com/repos/acme/app/pulls/7/reviews"})
    EXPECT_EQ(objection(rules, line, own), "no rule") << line;
  EXPECT_NE(objection(rules, "POST api.github.com/graphql", R"({"query": "mutation { a }"})"), "");
}

constexpr const char* kReads = "rules: [{allow: q.test, graphql: [query]}]";

TEST(GraphqlRights, OnlyTheOperationThatRunsCounts) {
  const auto judge = [](const std::string& query, const std::string& name = "") {
    return objection(kReads, "POST q.test",
                     JsonObject().add("query", query).add_or_null("operationName", name).str());
  };
  for (const char* query :
       {"{ mutation }", "query mutation { a(t: \"} mutation {\") }", "# mutation {\r\n{ a }",
        R"(query($a: T = {b: [1.5e-3]}) @c(d: """ \""" } """) { ...F } fragment F on T { a })"})
    EXPECT_EQ(judge(query), "") << query;
  for (const char* query :
       {"mutation{a}", "{a}mutation{b}", ",\ufeffsubscription { a }", "{ a #\r} mutation { b\n}",
        "{ a # \u2028 } mutation { b\n}", "query A mutation B { a }", R"({ a(t: "\\") } mutation { b })",
        "{ a ", "{ a ) }", "type T { a }", ""})
    EXPECT_NE(judge(query), "") << query;
  EXPECT_EQ(judge("query A { a } mutation B { b }", "A"), "");
  EXPECT_NE(judge("query A { a } mutation B { b }", "B"), "");
  EXPECT_NE(judge("query A { a } mutation A { b }", "A"), "");
  EXPECT_NE(judge("query A { a } mutation B { b }", "C"), "");
}

TEST(GraphqlRights, ADescriptionChangesNothing) {
  const auto check_query = [](const std::string& query) {
    return objection(kReads, "POST q.test", JsonObject().add("query", query).str());
  };
  EXPECT_EQ(check_query(R"("mutation" query A("id" $a: ID) { ...F } """ } """ fragment F on T { a })"), "");
  for (const char* query :
       {R"("query" mutation { a })", R"("a" { b })", R"("a" "b" query { c })", R"({ a } "b")"})
    EXPECT_NE(check_query(query), "") << query;
}

TEST(McpRights, TheNameHeaderMayBeInBase64) {
  const auto check_header = [](const std::string& name) {
    return objection("rules: [{allow: m.test, mcp: {tools: [search_*, '*=']}}]", "POST m.test",
                     R"({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "search_a"}})",
                     {{"Mcp-Method", "tools/call"}, {"Mcp-Name", name}});
  };
  EXPECT_EQ(check_header("=?base64?c2VhcmNoX2NhZsOp?="), "");  // search_café
  EXPECT_NE(check_header("=?base64?c2VuZA==?="), "");          // send
  EXPECT_NE(check_header("=?base64?!?="), "");
}

TEST(GraphqlRights, WhatHasTwoReadingsOrNoneIsRefused) {
  for (const char* body :
       {R"({"query": "mutation{a}", "quer\u0079": "{a}"})", R"({"query": "{a}", "Query": "mutation{a}"})",
        R"({"query": "{a}", "documentId": "1"})", R"({"query": "{a}", "extensions": {"persistedQuery": {}}})",
        R"([{"query": "{a}"}, {"query": "mutation{a}"}])", R"({"query": "{a}"} {})", "[]"})
    EXPECT_NE(objection(kReads, "POST q.test", body), "") << body;
  const std::string read = R"({"query": "{a}"})";
  EXPECT_NE(objection(kReads, "POST q.test/?query=mutation{a}", read), "");
  EXPECT_NE(objection(kReads, "POST q.test", read, {{"Content-Type", "application/json; charset=utf-7"}}),
            "");
  EXPECT_EQ(objection(kReads, "POST q.test", read, {{"Content-Type", std::string(kFormType)}}), "");
  EXPECT_NE(objection(kReads, "POST q.test", R"({"query": "{a}#&query=mutation{a}&"})",
                      {{"Content-Type", std::string(kFormType)}}),
            "");
  EXPECT_EQ(objection(kReads, "GET q.test/?query=query+A{a}&variables={}", ""), "");
  EXPECT_NE(objection(kReads, "GET q.test/?query={a}&query=mutation{a}", ""), "");
  EXPECT_EQ(objection(kReads, "POST q.test", "{a}", {{"Content-Type", "application/graphql"}}), "");
  for (const char* other :
       {R"({"query":"mutation{x}"})", R"({query:"mutation{x}"})", "{a}#&query=mutation{x}"})
    EXPECT_NE(objection(kReads, "POST q.test", other, {{"Content-Type", "application/graphql"}}), "")
        << other;
}

TEST(GraphqlRights, NoStringOrCommentHidesAnOperationOrMakesOne) {
  rig::Fakes fakes;
  const std::vector<std::string> parts = {"}", "{", "mutation ", "#", "\"", "\\", " ", "(", "a"};
  for (int i = 0; i < 2000; ++i) {
    const std::string noise = fakes.mixture(parts, 12);
    const std::string document =
        fmt::format("query A {{ a(t: {}) #{}\n }} mutation B {{ b }}", json_quoted(noise), noise);
    const auto operations = parse_graphql(document);
    ASSERT_TRUE(operations) << document;
    EXPECT_THAT(*operations,
                ElementsAre(FieldsAre("query", "A", testing::_), FieldsAre("mutation", "B", testing::_)))
        << document;
  }
}

TEST(McpRights, ACallNeedsAnAllowedNameUnderEveryReading) {
  const auto judge = [](const std::string& members) {
    return objection("rules: [{allow: m.test, mcp: {tools: [search_*, '*_get_*s']}}]", "POST m.test",
                     R"([{"jsonrpc": "2.0", )" + members + "}]");
  };
  for (const char* members : {R"("method": "tools/call", "params": {"name": "search_"})",
                              R"("method": "tools/call", "params": {"name": "a_get_items"})",
                              R"("method": "ping")", R"("result": {})"})
    EXPECT_EQ(judge(members), "") << members;
  for (const char* members :
       {R"("method": "tools\/call", "params": {"name": "send"})",
        R"("method": "tools/call", "params": ["send"])",
        R"("method": "tools/call", "params": {"name": "search_a", "NAME": "send"})",
        R"("method": "ping", "Method": "tools/call")",
        R"("method": "tools/call", "params": {"name": "search_a"}, "param\u017f": {"name": "send"})",
        R"("method": ["tools/call"])"})
    EXPECT_NE(judge(members), "") << members;
}

}  // namespace

}  // namespace postern
