// The audit's `secret` field must agree with what the origin received, however the exchange ends.

#include <gmock/gmock.h>

#include "tests/proxy/exchange/transcript.h"

namespace postern {
namespace {

using namespace testing;

class SecretField : public TestWithParam<unsigned> {
 protected:
  static constexpr const char* kWarnPolicy = "rules: [{allow: api.test, on_secret: warn}]";
  static constexpr const char* kRedactPolicy = "rules: [{allow: api.test, on_secret: redact}]";
  static constexpr const char* kDenyPolicy = "rules: [allow: other.test]";

  rig::Fakes fakes{GetParam()};
  std::string token = fakes.github_token();
  std::string padding = "\n" + rig::repeated("an ordinary line\n", 400);
  std::string large_padding = "\n" + rig::repeated("an ordinary line\n", 12'000);
};

INSTANTIATE_TEST_SUITE_P(Seeds, SecretField, Range(1U, 3U));

TEST_P(SecretField, IsPassedForAHeadThatWasSentBeforeTheCut) {
  Transcript t(GetParam(), kWarnPolicy);
  t.request("GET https://api.test/", {{"X-Note", token}});
  ASSERT_TRUE(t.origin_head);
  t.reload(kDenyPolicy);
  EXPECT_EQ(t.outcome(), "no_rule");
  EXPECT_EQ(t.finish_and_get_secret_field(), "passed");
}

TEST_P(SecretField, IsPassedForAStreamedBodyThatWasCut) {
  Transcript t(GetParam(), kWarnPolicy);
  t.request("POST https://api.test/");
  t.client_sends(padding + token + padding);
  ASSERT_THAT(t.origin.heard, HasSubstr(token));
  t.reload(kDenyPolicy);
  EXPECT_EQ(t.finish_and_get_secret_field(), "passed");
}

TEST_P(SecretField, StaysPassedWhenALaterSecretIsBlocked) {
  Transcript t(GetParam(), kWarnPolicy);
  t.request("POST https://api.test/");
  t.client_sends(padding + token + padding);
  t.reload("rules: [allow: api.test]");
  t.client_sends(fakes.github_token() + padding);
  EXPECT_EQ(t.outcome(), "secret_detected");
  EXPECT_EQ(t.finish_and_get_secret_field(), "passed");
}

TEST_P(SecretField, DoesNotFollowALaterPolicy) {
  Transcript t(GetParam(), kRedactPolicy);
  t.request("POST https://api.test/");
  t.client_sends(padding + token + padding);
  t.reload(kWarnPolicy);
  t.client_sends(padding, Transcript::End::kYes);
  ASSERT_THAT(t.origin.heard, HasSubstr("REDACTED-"));
  EXPECT_EQ(t.finish_and_get_secret_field(), "redacted");
}

TEST_P(SecretField, DependsOnTheOffsetInABufferedBody) {
  for (const bool is_at_start : {true, false}) {
    Transcript t(GetParam(), kWarnPolicy);
    const std::string body = is_at_start ? token + large_padding : large_padding + token;
    t.origin.is_deaf = true;
    t.request("POST https://api.test/", {}, body.size());
    t.client_sends(body, Transcript::End::kYes);
    ASSERT_TRUE(t.play_until([&] { return !t.origin.heard.empty(); }));
    ASSERT_EQ(t.origin.heard.contains(token), is_at_start);
    EXPECT_EQ(t.finish_and_get_secret_field(), is_at_start ? "passed" : "blocked");
  }
}

TEST_P(SecretField, IsPassedForAValueThatBecomesProtectedAfterItWasSent) {
  const std::string value = fakes.text(40);
  const std::string body = value + large_padding;
  Transcript t(GetParam(), "rules: [allow: api.test]");
  t.origin.is_deaf = true;
  t.request("POST https://api.test/", {}, body.size());
  t.client_sends(body, Transcript::End::kYes);
  ASSERT_TRUE(t.play_until([&] { return t.origin.heard.contains(value); }));
  t.reload("rules: [allow: [api.test, other.test]]\ncredentials: {KEY: {hosts: other.test}}", {value});
  t.origin_reads_on();
  ASSERT_TRUE(t.play_until([&] { return t.outcome() == "secret_detected"; }));
  EXPECT_EQ(t.finish_and_get_secret_field(), "passed");
}

TEST_P(SecretField, IsPassedForALoginThatIsExemptFromRedaction) {
  Transcript t(GetParam(), "rules: [{allow: api.test, on_secret: redact, foreign: allow}]");
  t.request("GET https://api.test/", {{"Authorization", "Bearer " + token}});
  ASSERT_TRUE(t.origin_head);
  EXPECT_EQ(t.finish_and_get_secret_field(), "passed");
}

TEST_P(SecretField, ReachesAnOpenLineAfterAReloadToWarn) {
  Transcript t(GetParam(), "rules: [allow: api.test]");
  t.request("POST https://api.test/");
  t.client_sends(padding);
  ASSERT_TRUE(t.play_until([&] { return t.read_audit().contains(R"("event":"open")"); }));
  t.reload(kWarnPolicy);
  t.client_sends(token + padding);
  EXPECT_TRUE(t.play_until([&] { return t.read_audit().contains(R"("secret":"passed")"); }));
  EXPECT_FALSE(t.is_over());
}

TEST(FindingLimit, OpaqueContentDoesNotCrowdOutTheFirstSecret) {
  Findings findings(1);
  findings.note({.detector = "uninspectable", .kind = Match::Kind::kOpaque}, "body");
  findings.note({.detector = "github_token"}, "body");
  EXPECT_TRUE(findings.has_secret());
}

}  // namespace
}  // namespace postern
