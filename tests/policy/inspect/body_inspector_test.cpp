#include "base/text.h"
#include "tests/policy/inspect/inspecting.h"

namespace postern {
namespace {

using namespace testing;
using decode::Coding;
using rig::gzip;
using rig::pipe_through;

class Streaming : public Inspecting {
 protected:
  // Each character as it is or, by chance, under an escape.
  std::string disguised(std::string_view text) {
    const auto escaped = fakes.below(2) == 0 ? rig::all_percent : rig::all_unicode;
    std::string out;
    for (const char c : text)
      out += c == '\\' || c == '%' || fakes.below(4) == 0 ? escaped({&c, 1}) : std::string(1, c);
    return out;
  }

  std::string encoded(const std::string& text) {
    switch (fakes.below(6)) {
      case 0: return to_base64(text);
      case 1: return to_hex(text);
      case 2: return to_base64(gzip(text));
      case 3: return percent_encode(gzip(text));
      default: return disguised(text);
    }
  }

  // A word stands before what is random, or a prefix on the line before would make a folded token of it.
  std::string noise() {
    return fakes.mixture(
        {"word ", "ghp_", "sk-ant-api03-", "%", "%4", "%20", "\\", "\\u00", "\\n", "\"", "\n", "\x1f\x8b\x08",
         "PK\3\4", "x\x9c", key.substr(3, 9) + "!", "(a " + fakes.text(70), "(a " + to_hex(fakes.bytes(20))},
        12);
  }
};

TEST_F(Streaming, WhereverItIsSplitNoByteOfASecretIsReleased) {
  for (int round = 0; round < 600; ++round) {
    std::string secret = round % 2 == 0 ? key.substr(5, 16) : fakes.github_token();
    const size_t layers = fakes.below(4);
    // Of each compressed stream the header may go, since it spells nothing. The next test covers that.
    size_t compressions = 0;
    for (size_t layer = 0; layer < layers; ++layer) {
      secret = encoded(secret);
      compressions += secret.starts_with("H4sI") || secret.starts_with("%1F%8B") ? 1 : 0;
    }
    const std::string before = noise() + std::string(40, '\0');
    const std::string body = before + secret + " " + noise();
    const Filtered result = inspect(fakes.pieces(body, 1 + fakes.below(40)));
    ASSERT_EQ(result.reason, Reason::kSecretDetected) << printable(body);
    ASSERT_LE(result.released.size(), before.size() + secret.size() - (secret.size() >> compressions))
        << printable(body);
  }
}

TEST_F(Streaming, WhatIsReleasedOfACompressedStreamUnpacksToNoByteOfASecret) {
  for (const std::string tool : {"gzip", "zstd", "xz", "bzip2", "brotli"}) {
    const std::string before = to_hex(fakes.bytes(80'000)) + settings("") + " ";
    const std::string body = pipe_through(tool + " -1c", before + fakes.github_token() + settings(""));
    for (const size_t count : {2, 30, 900}) {
      const Filtered result = inspect_split(body, count);
      ASSERT_EQ(result.reason, Reason::kSecretDetected) << tool;
      EXPECT_LE(pipe_through(tool + " -dc || true", result.released).size(), before.size()) << tool;
    }
  }
}

TEST_F(Streaming, WhereverItIsSplitACleanBodyKeepsItsBytes) {
  for (int round = 0; round < 400; ++round) {
    const std::string plain = "x" + noise() + "(a " + encoded(noise()) + " b)" + noise();
    terms.declared = round % 2 == 0 ? decode::Codings{Coding::kGzip} : decode::Codings();
    const std::string body = round % 2 == 0 ? gzip(plain) + gzip(plain) : plain;
    const Filtered result = inspect(fakes.pieces(body, 1 + fakes.below(20)));
    ASSERT_EQ(result.reason, Reason::kAllowed) << printable(plain);
    ASSERT_EQ(result.released, body);
  }
}

TEST_F(Streaming, HoldsBackOnlyWhatCouldBecomeASecret) {
  for (const std::string_view message : {"data: 1\n\n", R"({"say":"hello"})", "100% sure!", "password: \n"})
    EXPECT_EQ(inspect({message}, false).released, message);
  EXPECT_EQ(inspect({"see ghp_abc"}, false).released, "see ");
  EXPECT_EQ(inspect({"see %67%6"}, false).released, "see ");
}

TEST_F(Streaming, ASecretMaySpanTwoMessages) {
  BodyInspector inspector(detector, terms, std::make_shared<Budget>(limits), findings);
  EXPECT_EQ(run_filter(inspector, {"a " + key.substr(0, 9)}).released, "a " + key.substr(0, 9));
  EXPECT_EQ(run_filter(inspector, {key.substr(9, 9)}).reason, Reason::kSecretDetected);
}

TEST_F(Streaming, LooksAtTheGzipHeaderAndEveryMember) {
  std::string named = gzip("harmless");
  named[3] = 8;  // FNAME
  named.insert(10, key + '\0');
  EXPECT_EQ(stopped(named), "body under plain");
  const std::string filler = rig::repeated("filler ", 99);
  EXPECT_EQ(stopped(gzip(filler + key.substr(0, 9)) + gzip(key.substr(9, 9) + filler)), "body under gzip");
}

TEST_F(Streaming, WhatIsDeclaredMustBeTrueFromEndToEnd) {
  for (const auto& [coding, tool] :
       {std::pair{Coding::kGzip, "gzip"}, {Coding::kZstd, "zstd"}, {Coding::kBrotli, "brotli"}}) {
    terms.declared = {coding};
    const std::string packed = pipe_through(tool + std::string(" -c"), settings("harmless"));
    EXPECT_EQ(inspect(fakes.pieces(packed, 3)).released, packed);
    EXPECT_EQ(stopped(""), "passed");
    for (const std::string& body :
         {std::string("plain"), packed + "junk", packed.substr(0, packed.size() - 1)}) {
      EXPECT_EQ(stopped(body), std::string("body: it is not valid ") + tool);
      EXPECT_EQ(inspect(fakes.pieces(body, 3)).reason, Reason::kUninspectable);
    }
  }
}

TEST_F(Streaming, DeclaredCodingsNest) {
  terms.declared =
      *decode::content_codings({{"Content-Encoding", "br, identity"}, {"content_encoding", "X-GZIP"}});
  EXPECT_EQ(stopped(gzip(pipe_through("brotli -c", settings(key)))), "body under gzip,brotli");
  EXPECT_EQ(decode::content_codings({{"Content-Encoding", "compress"}}), std::nullopt);
}

TEST_F(Streaming, StopsAtItsLimits) {
  free_expansion = 1 << 20;
  const std::string member = gzip(std::string(1 << 20, '\0'));
  EXPECT_EQ(stopped(member), "passed");
  EXPECT_THAT(stopped(gzip(rig::repeated(member, 1000))), HasSubstr("limits.expansion"));

  std::string nested = "harmless";
  for (size_t depth = 0; depth < Limits().nesting; ++depth) nested = gzip(nested);
  EXPECT_EQ(stopped(nested), "passed");
  EXPECT_THAT(stopped(gzip(nested)), HasSubstr("nested more than 16 deep"));

  limits.inspection_time = {};
  EXPECT_THAT(stopped(member), HasSubstr("limits.inspection_time"));
}

TEST_F(Streaming, ATableOfNumbersIsNotEscapesInsideEscapes) {
  std::string table;
  for (int entry = 0; entry < 40; ++entry) table += "%3";
  EXPECT_EQ(stopped(table + "3"), "passed");
  EXPECT_THAT(stopped(table + "%67" + fakes.github_token().substr(1)), HasSubstr("percent"));
}

TEST_F(Streaming, TheOrderOfADeclaredBodysPartsDoesNotMatter) {
  const std::string empty = gzip(std::string(8 << 20, '\0'));
  const std::string dense = fakes.bytes(100'000);
  for (const std::string& body : {empty + dense, dense + empty}) {
    const auto budget = std::make_shared<Budget>(limits, 0);
    budget->expect(body.size());
    BodyInspector inspector(detector, terms, budget, findings);
    EXPECT_EQ(run_filter(inspector, fakes.pieces(body, 3000)).reason, Reason::kAllowed);
  }
}

TEST_F(Streaming, UnderWarnAllPassesAndIsRecorded) {
  terms = {.on_secret = OnSecret::kWarn, .passes_opaque = true};
  const std::string body =
      pipe_through("cat >a; zip -q -P word - a | cat", settings("")) + gzip(settings(key));
  EXPECT_EQ(inspect_split(body, 50).released, body);
  EXPECT_THAT(findings.all(), ElementsAre(testing::Field(&Finding::detector, "uninspectable"),
                                          testing::Field(&Finding::detector, "mine")));
}

TEST_F(Streaming, GuessesAreRecordedAndStopNothing) {
  const std::string jwt = "eyJ" + fakes.text(30) + ".eyJ" + fakes.text(60) + "." + fakes.text(43);
  EXPECT_EQ(stopped(jwt + "\npassword=" + fakes.text(14) + "\nAPP_SECRET=" + fakes.text(32) + "\n"),
            "passed");
  EXPECT_THAT(findings.all(), AllOf(SizeIs(3), Each(testing::Field(&Finding::kind, Match::Kind::kGuess))));
}

TEST_F(Streaming, NoPaddingOutlastsAGuess) {
  limits.held_back = 1 << 20;
  const auto bare = [](const std::string& text) {
    const std::string packed = gzip(text);
    return packed.substr(10, packed.size() - 18);
  };
  const std::string padding = rig::repeated({"\0\0\0\xff\xff", 5}, 400'000);
  EXPECT_EQ(stopped(padding + bare(settings(key))), "body under deflate");
  EXPECT_EQ(stopped(padding + bare(settings("plain"))), "passed");
  EXPECT_THAT(stopped(std::string("\0\4\0\xfb\xffghp_", 9) + padding), HasSubstr("limits.held_back"));
}

}  // namespace
}  // namespace postern
