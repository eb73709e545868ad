#include <fmt/core.h>

#include "base/json.h"
#include "tests/policy/inspect/inspecting.h"

namespace postern {
namespace {

using namespace testing;

class Redacting : public Inspecting {
 protected:
  Redacting() { terms.on_secret = OnSecret::kRedact; }

  static std::string chat(const std::string& text, const std::string& key = "text") {
    return fmt::format(R"({{"messages":[{{"{}":"{}"}},{{"after":"it"}}]}})", key, json_escaped(text));
  }

  // The first message's text, as a JSON parser reads it.
  static std::string text_in(const std::string& json) {
    return rig::pipe_through("perl -0777 -MJSON::PP -ne 'print decode_json($_)->{messages}[0]{text}'", json);
  }

  std::string redacted(const std::string& text) { return text_in(inspect({chat(text)}).released); }

  std::string pem(size_t lines) {
    std::string text = fmt::format("-----BEGIN PRIVATE {}-----\n", "KEY");
    while (lines-- > 0) text += fakes.text(64) + "\n";
    return text;
  }
};

TEST_F(Redacting, OnlyTheSecretGoes) {
  EXPECT_THAT(redacted("A=\"" + fakes.github_token() + "\"\nB=1"),
              MatchesRegex("A=\"REDACTED-[0-9a-f]{16}\\*{15}\"\nB=1"));
  EXPECT_THAT(redacted("postgres://app:" + fakes.text(20) + "@db/app"),
              MatchesRegex("postgres://app:REDACTED-[0-9a-f]{11}@db/app"));
  EXPECT_THAT(redacted("aws_secret_access_key = " + fakes.text(40) + "\n"),
              MatchesRegex("aws_secret_access_key = REDACTED-[0-9a-f*]+\n"));
  EXPECT_THAT(redacted("ya29." + fakes.text(900) + " end"), MatchesRegex("REDACTED-[0-9a-f*]+ end"));
}

TEST_F(Redacting, TheLineBeforeASecretsBase64KeepsItsEnd) {
  for (const std::string word : {"a", "to", "dog", "lazy", "quick"})
    EXPECT_THAT(redacted("the " + word + "\n" + to_base64(key) + "\nnext"),
                MatchesRegex("the " + word + "\nREDACTED-[0-9a-f*]+==\nnext"));
}

TEST_F(Redacting, APrivateKeyGoesWholeEvenIfItIsCutShort) {
  EXPECT_THAT(redacted(pem(26) + "abc=\n-----END PRIVATE KEY-----\nnext"),
              MatchesRegex("[A-Z -]+\nREDACTED-[0-9a-f*]+\n-----END PRIVATE KEY-----\nnext"));
  EXPECT_THAT(redacted(pem(5) + "(more)"), MatchesRegex("[A-Z -]+\nREDACTED-[0-9a-f*]+\n\\(more\\)"));
}

TEST_F(Redacting, WhereverItIsSplitTheResultIsTheSameValidJson) {
  const std::string token = fakes.github_token();
  const std::vector<std::string> parts = {token + " and so ",
                                          key + " and so ",
                                          "\"",
                                          "\\",
                                          "\n",
                                          "é",
                                          "words ",
                                          token + " ",
                                          key,
                                          key.substr(4, 20) + "\n",
                                          to_base64("é " + token + "\n") + " ",
                                          rig::all_percent(key),
                                          pem(3) + "-----END PRIVATE KEY-----",
                                          to_hex(key) + " "};
  for (int round = 0; round < 25; ++round) {
    const std::string body = chat(fakes.mixture(parts, 14));
    const std::string whole = inspect({body}).released;
    for (const size_t longest : {1, 9, 40, 200, 100'000}) {
      const std::string released = inspect(fakes.pieces(body, longest)).released;
      ASSERT_EQ(released, whole) << body;
      ASSERT_EQ(released.size(), body.size()) << body;
      ASSERT_NO_THROW(text_in(released)) << released;
      terms.on_secret = OnSecret::kBlock;
      ASSERT_EQ(stopped(released), "passed") << released;
      terms.on_secret = OnSecret::kRedact;
    }
  }
}

TEST_F(Redacting, AKeysLastLineStartsNoKeyWhereAWindowCutsIt) {
  const std::string text = fmt::format("D PRIVATE {}-----\n{}\n{}\n", "KEY", fakes.text(64), fakes.text(64));
  EXPECT_THAT(detector.scan(text, {.more_before = true}).matches, IsEmpty());
  EXPECT_THAT(detector.scan(text, {}).matches, SizeIs(1));
}

TEST_F(Redacting, AnEscapeIsNeverCutInTwo) {
  const std::string token = "npm_" + fakes.text(36);
  const Filtered result = inspect({R"({"messages":[{"text":"a\)" + token + R"("}]})"});
  EXPECT_THAT(text_in(result.released), StartsWith("a\nREDACTED-"));
}

TEST_F(Redacting, WhatOnlyResemblesAnUnsafePlaceIsRedacted) {
  const std::string token = fakes.github_token();
  const std::string form =
      "--cut\r\nContent-Disposition: form-data; name=a\r\n\r\n%20 " + token + "\r\n--cut--";
  for (const std::string& body :
       {"[INFO] token " + token, R"({"content":[{"input":{"signature":")" + token + R"("}}]})",
        chat("data:image/png;base64,AAAA\nT=" + token),
        R"({"text":"\u00e9\r\n)" + json_escaped(form) + R"("})"}) {
    EXPECT_THAT(inspect({body}).released, AllOf(SizeIs(body.size()), Not(HasSubstr(token))));
  }
  const std::string thought = chat("try postgres://app:" + fakes.text(16) + "@localhost/db", "thinking");
  EXPECT_EQ(inspect({thought}).released, thought);
}

TEST_F(Redacting, JsonInsideJsonStaysValid) {
  EXPECT_THAT(text_in(redacted(chat(pem(3) + "-----END"))), HasSubstr("-----\nREDACTED-"));
}

TEST_F(Redacting, WhereItIsNotSafeItBlocks) {
  const std::string token = fakes.github_token();
  const std::string image = to_base64("\x89PNG\r\n\x1a\n" + fakes.bytes(99) + token + '\0');
  for (const std::string& body :
       {chat(token, "thinking"), chat(to_base64(token), "signature"), chat(image),
        chat("data:image/png;base64," + image), chat(to_base64(token), "data"),
        R"({"reasoningContent":{"reasoningText":{"text":")" + token + R"("}}})",
        chat(to_base64(rig::gzip(settings(token)))), std::string(9, '\1') + token}) {
    const Filtered result = inspect_split(body, 9);
    EXPECT_EQ(result.reason, Reason::kSecretDetected) << body;
    EXPECT_TRUE(body.starts_with(result.released)) << body;
  }
  EXPECT_THAT(inspect({R"({"thinking":{"type":"enabled"},"data":")" + token + R"("})"}).released,
              HasSubstr("REDACTED"));
}

}  // namespace
}  // namespace postern
