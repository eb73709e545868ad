#include <fmt/core.h>

#include "tests/e2e/node_world.h"

namespace postern::e2e {
namespace {

class Rights : public NodeWorld {
 protected:
  Finished git(const std::string& script) {
    return through_proxy(
        "url=https://agent:$API_KEY@api.test/app.git; git='git -c user.name=a -c user.email=a@b'; " + script);
  }

  void serve_repository(const std::string& option) {
    expect_success(execute({"git", "init", "-q", "--bare", "-b", "main", folder / "app.git"}));
    origin.handle(git_handler(folder.path(), basic("agent", key)));
    serve("rules: [{allow: api.test/app, git: " + option + "}]\ncredentials: {API_KEY: {hosts: api.test}}");
    expect_success(git("git init -qb main; $git commit -qm one --allow-empty"));
  }

  std::string refs() const {
    return execute({"git", "-C", folder / "app.git", "for-each-ref", "--format=%(refname)"}).out;
  }
};

TEST_F(Rights, GitPushesOnlyToItsOwnBranchesAndSaysWhy) {
  serve_repository("{push: refs/heads/agent/**}");
  write_text(project / "large", fakes.bytes(3 << 20));
  EXPECT_EQ(git("git push -q $url main:agent/fix; git clone -q $url copy").code, 0);
  expect_success(git("git add large; $git commit -qm two"));
  for (const std::string spec : {"main", ":agent/fix", "main:refs/tags/v1", "main:agent/two main:release"})
    EXPECT_THAT(git("git push $url " + spec).err,
                AllOf(HasSubstr("[remote rejected]"), HasSubstr("denied_by_rule")))
        << spec;
  EXPECT_EQ(git("git push -q $url main:agent/large").code, 0);
  EXPECT_EQ(refs(), "refs/heads/agent/fix\nrefs/heads/agent/large\n");
  EXPECT_EQ(ask("POST https://api.test/app.git/settings", {}, "x").outcome(), "no_rule");
}

TEST_F(Rights, GitWithNoRefsOnlyFetches) {
  serve_repository("{}");
  EXPECT_EQ(git("git ls-remote $url").code, 0);
  EXPECT_THAT(git("git push $url main").err, HasSubstr("allows no push to refs/heads/main"));
  EXPECT_EQ(refs(), "");
}

TEST_F(Rights, GraphqlIsJudgedHoweverTheBodyComes) {
  serve("rules: [{allow: api.test/graphql, graphql: query}]");
  const auto post = [&](const std::string& body, Field field) {
    return ask("POST https://api.test/graphql", {{"Content-Type", "application/json"}, std::move(field)},
               body)
        .outcome();
  };
  for (const auto& [query, outcome] : {std::pair{"{ a }", "200"}, {"mutation { drop }", "denied_by_rule"}}) {
    const std::string body =
        fmt::format(R"({{"variables": {{"a": "{}"}}, "query": "{}"}})", repeated("word ", 400'000), query);
    EXPECT_EQ(post(body, {"Accept", "*/*"}), outcome);
    EXPECT_EQ(post(gzip(body), {"Content-Encoding", "gzip"}), outcome);
    EXPECT_EQ(post(chunk(body) + chunk(""), {"Transfer-Encoding", "chunked"}), outcome);
  }
  EXPECT_EQ(ask("GET https://api.test/graphql?query=mutation%7Bdrop%7D").outcome(), "denied_by_rule");
  EXPECT_EQ(origin.requests().size(), 3);
}

TEST_F(Rights, TheMcpSdkSeesAndCallsOnlyTheAllowedTools) {
  write_node_policy("rules: [{allow: 'rpc.test:8443/mcp', mcp: {tools: search_*}}]");
  for (const char* mode : {"events", "json"}) {
    start_server("mcp_server.js", mode);
    const Finished finished = client("mcp_client.js", {"send_mail", "search_docs"});
    EXPECT_EQ(finished.out, "search_docs\nMcpError denied_by_rule\nsearch_docs got hello\n") << finished.err;
    EXPECT_THAT(server->out(), Not(HasSubstr("send_mail")));
  }
}

TEST_F(Rights, TheAwsSdkIsSignedAgainAndItsChunksAreInspected) {
  environment["AWS_ACCESS_KEY_ID"] = "ASIA" + uppered(fakes.text(16));
  environment["AWS_SECRET_ACCESS_KEY"] = fakes.text(40);
  environment["AWS_SESSION_TOKEN"] = fakes.text(300);
  environment["AWS_REGION"] = "eu-west-1";
  write_node_policy(
      "rules: [allow: 'rpc.test:8443']\ncredentials: {AWS: {from: {aws: {}}, hosts: 'rpc.test:8443'}}");
  start_server("aws_server.js");
  const Finished finished = client("aws_client.js", {" " + fakes.github_token()});
  EXPECT_THAT(finished.out, StartsWith("200\n200\n200\n200\n")) << finished.err << server->out();
  EXPECT_THAT(server->out(),
              AllOf(HasSubstr("STREAMING-UNSIGNED"), Not(HasSubstr("forged")), Not(HasSubstr("/last"))));
  EXPECT_EQ(decisions(5)[4]["reason"], "secret_detected");
  EXPECT_THAT(sandboxed("env").out, Not(AnyOf(HasSubstr(environment["AWS_SECRET_ACCESS_KEY"]),
                                              HasSubstr(environment["AWS_SESSION_TOKEN"]))));
}

TEST_F(Rights, WhatCannotBeSignedIsRefused) {
  write_text(folder / "key.json",
             fmt::format(R"({{"AccessKeyId": "{}", "SecretAccessKey": "{}"}})", fakes.text(20), key));
  serve(
      "rules: [allow: api.test]\ncredentials: {AWS: {from: {aws: {command: [cat, key.json]}}, hosts: "
      "api.test}}");
  const std::string id = parse_json(postern("env", {"--json"}).out)["AWS_ACCESS_KEY_ID"];
  const std::string signature =
      " Credential=" + id + "/20260101/r/s3/aws4_request, SignedHeaders=host, Signature=0";
  const auto put = [&](const std::string& login, const std::string& payload) {
    return ask("PUT https://api.test/", {{"Authorization", login}, {"X-Amz-Content-Sha256", payload}}, "x");
  };
  EXPECT_EQ(put("AWS4-HMAC-SHA256" + signature, "UNSIGNED-PAYLOAD").status(), 200);
  EXPECT_THAT(put("AWS4-HMAC-SHA256" + signature, "STREAMING-AWS4-HMAC-SHA256-PAYLOAD").body,
              HasSubstr("each chunk"));
  EXPECT_THAT(put("AWS4-ECDSA-P256-SHA256" + signature, "UNSIGNED-PAYLOAD").body, HasSubstr("cannot sign"));
  EXPECT_THAT(ask("GET https://api.test/?X-Amz-Credential=" + id + "%2Fx").body, HasSubstr("presigned"));
  EXPECT_EQ(ask("GET https://api.test/?X-Amz-Credential=OTHER%2Fx").outcome(), "foreign_credential");
  EXPECT_EQ(origin.requests().size(), 1);
}

TEST_F(Rights, APlaceholderIsSwappedInWebSocketMessages) {
  write_node_policy(
      "rules: [allow: 'rpc.test:8443']\ncredentials: {API_KEY: {hosts: 'rpc.test:8443', in: websocket, "
      "placeholder: stand-in-0123456789}}");
  start_server("websocket_server.js");
  EXPECT_EQ(client("websocket_client.js", {"wss://rpc.test:8443/", std::string("use ") + kPlaceholder}).out,
            "use " + std::string(key.size(), '*') + "\nclosed 1000\n");
  EXPECT_THAT(server->out(), HasSubstr("message use " + key));
}

}  // namespace

}  // namespace postern::e2e
