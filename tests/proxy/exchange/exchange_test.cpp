#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/proxy/exchange/transcript.h"

namespace postern {
namespace {

using namespace testing;
using End = Transcript::End;

constexpr const char* kKeyed = R"(
rules: [allow: [api.test, paste.test]]
credentials: {KEY: {hosts: api.test, placeholder: stand-in, in: [body]}}
)";

class Exchanges : public TestWithParam<unsigned> {
 protected:
  rig::Fakes fakes{GetParam()};
  std::string key = fakes.text(40);
  std::string new_key = fakes.text(40);
  std::string token = fakes.github_token();
  std::string filler = rig::repeated("so far so good\n", 100);
  std::string keyed = kKeyed;
};

INSTANTIATE_TEST_SUITE_P(Cuts, Exchanges, Range(1U, 4U));

TEST_P(Exchanges, TheRealValueGoesOutAndNeverComesBack) {
  Transcript t(GetParam(), keyed, {key});
  t.request("POST https://api.test/", {{"Authorization", "Bearer stand-in"}}, 12);
  t.client_sends("key=stand-");
  EXPECT_FALSE(t.origin_head) << "a small body is judged before any of the request goes";
  t.client_sends("in", End::kYes);
  ASSERT_TRUE(t.play_until([&] { return t.origin.has_heard_end; }));
  EXPECT_THAT(t.origin_head->fields, Contains(postern::Field{"Authorization", "Bearer " + key}));
  EXPECT_EQ(t.origin.heard, "key=" + key);
  EXPECT_EQ(t.origin_head->body.length, t.origin.heard.size());
  t.response(200);
  t.origin_sends("you said " + key + ".", End::kYes);
  EXPECT_EQ(t.client.heard, "you said " + std::string(key.size(), '*') + ".");
  EXPECT_TRUE(t.is_over());
}

TEST_P(Exchanges, AValueThatComesDuringAReplyIsMasked) {
  for (const bool is_bound_at_first : {true, false}) {
    Transcript t(GetParam(), is_bound_at_first ? keyed : "rules: [allow: api.test]",
                 std::vector<std::string>(is_bound_at_first ? 1 : 0, key));
    t.request("GET https://api.test/events");
    t.response(200);
    t.origin_sends("first\n");
    t.reload(keyed, {new_key});
    t.origin_sends(new_key + "\n", End::kYes);
    EXPECT_EQ(t.client.heard, "first\n" + std::string(new_key.size(), '*') + "\n");
  }
}

TEST_P(Exchanges, AReplyThatCannotBeMaskedIsCutWhenItComesToNeedIt) {
  Transcript t(GetParam(), "rules: [allow: api.test]");
  t.request("GET https://api.test/");
  t.response(200, {{"Content-Encoding", "br"}});
  t.reload(keyed, {key});
  EXPECT_TRUE(t.is_over());
  EXPECT_FALSE(t.client.has_heard_end);
}

TEST_P(Exchanges, AValueThatComesDuringAnUploadIsStopped) {
  Transcript t(GetParam(), keyed, {key});
  t.request("POST https://paste.test/");
  t.client_sends(filler);
  EXPECT_THAT(t.origin.heard, HasSubstr("so far"));
  t.reload(keyed, {new_key});
  t.client_sends(new_key + "\n", End::kYes);
  EXPECT_TRUE(t.play_until([&] { return t.is_over(); }));
  EXPECT_EQ(t.outcome(), "secret_detected");
  EXPECT_THAT(t.origin.heard, Not(HasSubstr(new_key.substr(0, 16))));
}

TEST_P(Exchanges, AStreamGetsTheLatestValueForAsLongAsItIsBound) {
  Transcript t(GetParam(), keyed, {key});
  t.request("POST https://api.test/");
  t.reload(keyed, {new_key});
  t.client_sends("stand-in\n" + filler);
  EXPECT_THAT(t.origin.heard, StartsWith(new_key + "\n"));

  Transcript unbound(GetParam(), keyed, {key});
  unbound.request("POST https://api.test/");
  unbound.reload(replaced(keyed, "hosts: api.test", "hosts: other.test"), {key});
  unbound.client_sends("stand-in\n" + filler);
  EXPECT_EQ(unbound.outcome(), "credential_scope");
  EXPECT_EQ(unbound.origin.heard, "");
}

TEST_P(Exchanges, StricterInspectionHoldsForTheRestOfAnUpload) {
  for (const char* before : {"warn", "redact"}) {
    Transcript t(GetParam(), keyed + fmt::format("inspect: {{on_secret: {}}}", before), {key});
    t.request("POST https://paste.test/");
    t.client_sends(filler);
    t.reload(keyed, {key});
    t.client_sends(token + "\n", End::kYes);
    EXPECT_EQ(t.outcome(), "secret_detected") << before;
    EXPECT_FALSE(t.origin.has_heard_end);
  }
}

TEST_P(Exchanges, WhatIsLeftOfAWholeBodyIsInspectedAgain) {
  const std::string body = rig::repeated(filler, 200) + new_key;
  Transcript t(GetParam(), keyed, {key});
  t.origin.is_deaf = true;
  t.request("POST https://paste.test/", {}, body.size());
  t.client_sends(body, End::kYes);
  ASSERT_TRUE(t.play_until([&] { return !t.origin.heard.empty(); }));
  t.reload(keyed, {new_key});
  t.origin_reads_on();
  EXPECT_TRUE(t.play_until([&] { return t.is_over(); }));
  EXPECT_EQ(t.outcome(), "secret_detected");
  EXPECT_FALSE(t.origin.heard.contains(new_key));
}

TEST_P(Exchanges, AHeldRequestIsJudgedByThePolicyOfItsRelease) {
  Transcript t(GetParam(), "rules: [ask: api.test]\ninspect: {on_secret: warn}");
  t.request("POST https://api.test/?to=all", {}, token.size());
  t.client_sends(token, End::kYes);
  const state::Question question = t.question();
  EXPECT_EQ(question.query, "to=all");
  EXPECT_THAT(question.json().str(), Not(HasSubstr(token)));
  t.reload("rules: [ask: api.test]");
  EXPECT_TRUE(t.play_until([&] { return t.is_over(); }));
  EXPECT_EQ(t.outcome(), "secret_detected");
  EXPECT_FALSE(t.origin_head);
}

TEST_P(Exchanges, AStreamReleasesEachReplacedPolicyAndKeepsSwapping) {
  const std::string policy = R"(
rules: [{allow: api.test, limit: {upload: 1MiB/h}}]
credentials: {KEY: {hosts: api.test, placeholder: placeholder-0123456789, in: [body]}})";
  Transcript t(GetParam(), policy, {token});
  t.request("POST https://api.test/", {{"Content-Type", "text/plain"}});
  t.client_sends("start\n");
  ASSERT_TRUE(t.play_until([&] { return t.origin_head.has_value(); }));
  t.response(200);
  for (int reload_count = 0; reload_count < 3; ++reload_count) {
    const std::weak_ptr<const Policy> replaced_policy = t.get_latest_policy();
    t.reload(policy, {token});
    EXPECT_TRUE(t.play_until([&] { return replaced_policy.expired(); }));
  }
  t.client_sends("placeholder-0123456789\n", End::kYes);
  t.origin_sends("done", End::kYes);
  EXPECT_TRUE(t.play_until([&] { return t.is_over(); }));
  EXPECT_EQ(t.origin.heard, "start\n" + token + "\n");
}

TEST_P(Exchanges, AnotherRuleAsksAnewAndAnotherSnapshotDoesNot) {
  Transcript t(GetParam(), "rules: [ask: api.test]");
  t.request("POST https://api.test/a", {}, 8);
  t.client_sends("amount=1", End::kYes);
  const state::Question first = t.question();
  EXPECT_EQ(first.body, "amount=1");
  t.reload("rules: [ask: api.test/**]");
  t.allow(first);
  const state::Question second = t.question(first.id);
  EXPECT_FALSE(t.origin_head);
  t.reload("rules: [ask: api.test/**, allow: other.test]");
  t.allow(second);
  EXPECT_TRUE(t.play_until([&] { return t.origin.has_heard_end; }));
  EXPECT_EQ(t.origin.heard, "amount=1");
}

TEST_P(Exchanges, AnUnfinishedBodyIsAskedAboutAndThenGoesWhole) {
  Transcript t(GetParam(), "rules: [ask: api.test]");
  t.request("POST https://api.test/");
  t.client_sends("the start\n");
  const state::Question question = t.question();
  EXPECT_THAT(question.detail, HasSubstr("unseen"));
  t.allow(question);
  ASSERT_TRUE(t.play_until([&] { return t.origin_head.has_value(); }));
  t.client_sends("the end\n", End::kYes);
  EXPECT_EQ(t.origin.heard, "the start\nthe end\n");
}

TEST_P(Exchanges, TheOrderOfContentRulesNeverMatters) {
  std::vector<std::string> rules = {"{allow: api.test/x/git-receive-pack, graphql: [query]}",
                                    "{allow: api.test/x/git-receive-pack, mcp: {tools: [read_*]}}",
                                    "{allow: api.test/x, git: {push: [refs/heads/a]}}"};
  std::ranges::sort(rules);
  const auto push = [](const std::string& ref) {
    const std::string line = fmt::format("{} {} {}", std::string(40, '0'), std::string(40, '1'), ref);
    return fmt::format("{:04x}{}0000", line.size() + 4, line);
  };
  const std::string call =
      R"({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read_a"}})";
  const std::vector<std::pair<std::string, bool>> bodies = {{call, true},
                                                            {replaced(call, "read", "drop"), false},
                                                            {R"({"query": "{ a }"})", true},
                                                            {R"({"query": "mutation { a }"})", false},
                                                            {push("refs/heads/a"), true},
                                                            {push("refs/heads/b"), false}};
  std::rotate(rules.begin(), rules.begin() + GetParam() % 3, rules.end());
  for (const auto& [body, passes] : bodies) {
    Transcript t(GetParam(), fmt::format("rules: [{}, {}, {}]", rules[0], rules[1], rules[2]));
    t.request("POST https://api.test/x/git-receive-pack", {{"Content-Type", "application/json"}},
              body.size());
    t.client_sends(body, End::kYes);
    EXPECT_TRUE(t.play_until([&] { return t.is_over() || t.origin.has_heard_end; }));
    EXPECT_EQ(t.origin.heard, passes ? body : "") << body;
  }
}

TEST_P(Exchanges, AShortValueThatHasGoneStopsNothing) {
  Transcript t(GetParam(), keyed, {"null"});
  t.reload(keyed, {key});
  t.request("POST https://paste.test/", {}, 6);
  t.client_sends("[null]", End::kYes);
  EXPECT_EQ(t.origin.heard, "[null]");
}

TEST_P(Exchanges, ACharacterSetIsNoContentEncoding) {
  Transcript t(GetParam(), keyed, {key});
  t.request("POST https://api.test/", {{"Content-Encoding", "UTF-8"}}, 5);
  t.client_sends("hello", End::kYes);
  t.response(200, {{"Content-Encoding", "ISO-8859-1"}});
  t.origin_sends(key, End::kYes);
  EXPECT_EQ(t.origin.heard, "hello");
  EXPECT_EQ(t.client.heard, std::string(key.size(), '*'));
}

}  // namespace
}  // namespace postern
