#include <array>
#include <filesystem>
#include <future>
#include <string>
#include <utility>

#include "tests/e2e/node_world.h"

namespace postern::e2e {
namespace {

class Approvals : public NodeWorld {
 protected:
  std::future<std::string> send(const std::string& request) const {
    return std::async(std::launch::async, [this, request] { return ask(request).outcome(); });
  }

  // What becomes of a request that is held, and then gets this answer.
  std::string answered(const std::string& request, const std::string& answer, Words flags = {}) const {
    std::future<std::string> outcome = send(request);
    flags.push_back(held()["0.id"]);
    EXPECT_THAT(postern("approvals " + answer, flags), FieldsAre(0, _, ""));
    return outcome.get();
  }

  static Message api(const std::string& request, Fields fields) {
    Wire wire = Wire::to(kAdminPort);
    return ask(wire, request, std::move(fields));
  }

  std::string admin_token() const { return std::string(trim(read_text(state / "admin.token"))); }
};

TEST_F(Approvals, OnceAnswersOnlyWhatWasShown) {
  serve("default: ask");
  const auto post = [&](const std::string& query, const std::string& body) {
    return std::async(std::launch::async,
                      [=, this] { return ask("POST https://new.test/pay?" + query, {}, body).outcome(); });
  };
  std::future<std::string> shown = post("to=a", "amount=1");
  const std::string id = held()["0.id"];
  std::array others = {post("to=a", "amount=1000"), post("to=b", "amount=1")};
  held(3);
  EXPECT_THAT(postern("approvals list").out, HasSubstr("query: to=a\n          body: amount=1\n"));
  expect_success(postern("approvals allow", {id}));
  EXPECT_EQ(shown.get(), "200");
  for (int left = 2; left > 0; --left) expect_success(postern("approvals deny", {held(left)["0.id"]}));
  for (auto& outcome : others) EXPECT_EQ(outcome.get(), "approval_denied");
  EXPECT_THAT(origin.requests(), SizeIs(1));
}

TEST_F(Approvals, ABurstIsOneQuestionAndNothingIsLookedUpMeanwhile) {
  serve("default: ask");
  std::array burst = {send("GET https://new.test/a?1"), send("GET https://new.test/a?1")};
  EXPECT_TRUE(eventually([&] { return admin("/metrics").body.contains("\npostern_held_requests 2"); }));
  Json list = held();
  EXPECT_EQ(list["0.url"], "https://new.test/a");
  EXPECT_FALSE(list.contains("1.id"));
  EXPECT_THAT(dns.asked(), IsEmpty());
  EXPECT_EQ(postern("approvals allow", {list["0.id"], "--for", "session"}).code, 0);
  for (auto& outcome : burst) EXPECT_EQ(outcome.get(), "200");
  EXPECT_NE(decisions(2)[0]["approver"], "");
  EXPECT_THAT(postern("approvals deny", {list["0.id"]}), FieldsAre(2, "", HasSubstr("no request")));
}

TEST_F(Approvals, AnAnswerLastsAsLongAsWasSaid) {
  serve("default: ask");
  EXPECT_EQ(answered("GET https://a.test/once", "allow"), "200");
  EXPECT_EQ(answered("GET https://a.test/once", "deny"), "approval_denied");
  EXPECT_EQ(answered("GET https://a.test/session", "allow", {"--for", "session"}), "200");
  EXPECT_EQ(ask("GET https://a.test/session").outcome(), "200");
  EXPECT_EQ(
      answered("GET https://a.test/docs/1", "allow", {"--for", "always", "--pattern", "GET a.test/docs/**"}),
      "200");

  proxy.reset();
  serve("default: ask\napprovals: {timeout: 100ms}\nrules: [deny: a.test/docs/private]");
  EXPECT_EQ(ask("GET https://a.test/docs/2").outcome(), "200");
  EXPECT_EQ(ask("GET https://a.test/docs/private").outcome(), "denied_by_rule");
  for (const char* other :
       {"GET https://a.test/session", "PUT https://a.test/docs/2", "GET https://a.test/docs/../x"})
    EXPECT_EQ(ask(other).outcome(), "approval_timeout") << other;

  Json grants = parse_json(postern("approvals grants", {"--json"}).out);
  EXPECT_EQ(postern("approvals forget", {grants[grants["0.for"] == "always" ? "0.id" : "1.id"]}).code, 0);
  EXPECT_EQ(ask("GET https://a.test/docs/2").outcome(), "approval_timeout");
}

TEST_F(Approvals, AGrantDoesNotSilenceAnotherRule) {
  serve(
      "default: ask\nrules: [ask: DELETE a.test, {ask: a.test, when: private}, {allow: b.test, marks: "
      "private}]");
  EXPECT_EQ(answered("GET https://a.test/", "allow", {"--for", "always", "--pattern", "a.test"}), "200");
  EXPECT_EQ(answered("DELETE https://a.test/", "deny"), "approval_denied");
  ask("GET https://b.test/");
  EXPECT_EQ(answered("GET https://a.test/", "deny"), "approval_denied");
}

TEST_F(Approvals, TheWebhookGetsInertTextAndASecretIsNeverAskedAbout) {
  serve("default: ask\napprovals: {timeout: 500ms, webhook: 'https://chat.test/hook'}");
  EXPECT_EQ(ask("GET https://a.test/" + fakes.github_token()).outcome(), "secret_detected");
  EXPECT_EQ(ask("GET https://a.test/<!channel>?private-words").outcome(), "approval_timeout");
  ASSERT_TRUE(eventually([&] { return origin.saw("held"); }));
  ASSERT_THAT(origin.requests(), SizeIs(1));
  EXPECT_THAT(parse_json(origin.last().body)["text"],
              AllOf(HasSubstr("a.test/%3C!channel%3E"), Not(HasSubstr("https://"))));
  EXPECT_FALSE(origin.saw("private-words"));
}

TEST_F(Approvals, UnderRunThePersonIsNotifiedAndTheAgentCannotAnswer) {
  write_text(folder / "bin/notify-send", "#!/bin/sh\necho \"$@\" > " + (folder / "notified").string());
  std::filesystem::permissions(folder / "bin/notify-send", std::filesystem::perms::owner_all);
  environment["PATH"] += ":" + (folder / "bin").string();
  write_policy("default: ask");
  const auto agent =
      start("cat " + (state / "admin.token").string() + " 2>/dev/null; curl -s https://a.test/x");
  held();
  EXPECT_TRUE(eventually([&] { return read_text(folder / "notified").contains("GET https://a.test/x"); }));
  Process watch(command_line("approvals watch", {"--until-done"}), environment, project, "o\n");
  EXPECT_THAT(watch.wait(), FieldsAre(0, HasSubstr("GET https://a.test/x"), ""));
  EXPECT_THAT(agent->wait(), FieldsAre(0, "ready\nok", ""));
}

TEST_F(Approvals, TheApiTakesOnlyItsTokenFromItsOwnPage) {
  serve("rules: [allow: '127.0.0.1:9090']");
  const Field host{"Host", "localhost:9090"};
  const Field token{"Authorization", "Bearer " + admin_token()};
  EXPECT_EQ(api("GET /api/approvals", {host, token}).body, "[]");
  EXPECT_EQ(api("GET /api/approvals", {host}).status(), 401);
  EXPECT_EQ(api("GET /api/approvals", {{"Host", "rebound.test:9090"}, token}).status(), 403);
  EXPECT_EQ(api("POST /api/revocations/a", {host, token, {"Origin", "https://other.test"}}).status(), 403);
  EXPECT_EQ(ask("GET http://127.0.0.1:9090/healthz").outcome(), "private_address");
  EXPECT_THAT(postern("approvals list", {"--admin-url", "127.0.0.1:9090", "--json"}),
              FieldsAre(0, "[]\n", ""));
  environment["POSTERN_ADMIN_TOKEN"] = "wrong";
  EXPECT_THAT(postern("approvals list", {"--admin-url", "127.0.0.1:9090"}),
              FieldsAre(2, "", HasSubstr("token")));
}

}  // namespace
}  // namespace postern::e2e
