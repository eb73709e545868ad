#include "policy/inspect/resuming_inspector.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "tests/policy/inspect/inspecting.h"

namespace postern {
namespace {

class CountingFinder final : public Finder {
 public:
  explicit CountingFinder(const Finder& finder) : finder_(finder) {}
  Scan scan(std::string_view text, Edges edges) const override {
    scanned += text.size();
    return finder_.scan(text, edges);
  }

  mutable size_t scanned = 0;

 private:
  const Finder& finder_;
};

class Resuming : public Inspecting {
 protected:
  // The reason, the findings, and what is let through if all is.
  std::vector<std::string> outcome(const std::vector<std::string_view>& pieces, const char* agent) {
    findings = Findings();
    const auto budget = std::make_shared<Budget>(limits, free_expansion);
    budget->expect(pieces.back().end() - pieces.front().begin());
    counting.scanned = 0;
    ResumingInspector resuming(counting, terms, budget, findings,
                               {starts, agent != nullptr ? agent : "", [this] { return version; }});
    BodyInspector plain(counting, terms, budget, findings);
    const Filtered filtered = agent != nullptr ? run_filter(resuming, pieces) : run_filter(plain, pieces);
    std::vector<std::string> all = {std::string(describe(filtered.reason).code)};
    if (filtered.reason != Reason::kAllowed) return all;
    for (const Finding& finding : findings.all()) all.push_back(finding.detector + " " + finding.fingerprint);
    all.push_back(to_hex(sha256(filtered.released)));
    return all;
  }

  size_t scanned_of(const std::string& body, const char* agent) {
    outcome(fakes.pieces(body, 16 << 10), agent);
    return counting.scanned;
  }

  std::string prose(size_t size) {
    std::string text;
    while (text.size() < size)
      text +=
          fakes.mixture({"if (size > limit) ", "return fail(\"long\");", "\n", "  // a note\n", "é "}, 20);
    return text;
  }

  std::string carrier_of(const std::string& value) {
    const std::string wrapped = to_base64(rig::gzip(prose(fakes.below(2) * 30'000) + " " + value + " ", 0));
    std::string lines;
    for (size_t at = 0; at < wrapped.size(); at += 76) lines += wrapped.substr(at, 76) + "\n";
    return "\n" +
           std::array{value, lines, to_base64(value), "+ " + value.substr(0, 20) + "\n+ " + value.substr(20)}
               .at(fakes.below(4)) +
           "\n";
  }

  CleanStarts starts;
  uint64_t version = 1;
  CountingFinder counting{detector};
};

std::string without_end(const std::string& text) {
  const std::string quoted = json_quoted(text);
  return quoted.substr(0, quoted.size() - 1);
}

TEST_F(Resuming, GivesTheSameVerdictsAndRedactionsAsStartingOver) {
  size_t refused = 0;
  for (int round = 0; round < 16; ++round) {
    terms.on_secret = std::array{OnSecret::kBlock, OnSecret::kRedact, OnSecret::kWarn}.at(round % 3);
    const std::string carrier = carrier_of(round % 2 == 0 ? key : fakes.github_token());
    const std::string before = prose(3000) + "\npassword = '" + fakes.text(20) + "'\n" +
                               prose(20'000 + fakes.below(30'000)) + carrier_of(fakes.text(30, "abc "));
    // An earlier turn has the secret's first part, and then goes another way.
    const std::string cut = carrier.substr(0, fakes.below(carrier.size()));
    for (const std::string& end :
         {cut + "\n" + prose(30'000), cut + "\n" + prose(20'000), carrier + prose(100)}) {
      const std::string body = R"({"content":[{"text":)" + without_end(before + end) + R"("},{"thinking":")" +
                               (round == 4 ? key : "none") + R"("}]})";
      const std::vector<std::string_view> pieces = fakes.pieces(body, round % 4 == 0 ? 200'000 : 12'000);
      const std::vector<std::string> expected = outcome(pieces, nullptr);
      ASSERT_EQ(outcome(pieces, "a"), expected) << round;
      refused += expected.front() == "secret_detected" ? 1 : 0;
    }
  }
  EXPECT_GT(refused, 4U);
}

TEST_F(Resuming, SkipsOnlyWhatTheSameAgentHasSentUnderTheSamePolicy) {
  const std::string body = without_end("password = '" + fakes.text(20) + "'\n" + prose(150'000));
  const size_t whole = scanned_of(body, nullptr);
  for (int turn = 0; turn < 3; ++turn) scanned_of(body, "a");
  EXPECT_LT(scanned_of(body + " more", "a"), whole / 5);
  EXPECT_THAT(findings.all(),
              testing::ElementsAre(testing::Field(&Finding::detector, "password_assignment")));
  EXPECT_GT(scanned_of(body, "b"), whole * 3 / 4);
  EXPECT_EQ(outcome({body.substr(0, 70'000) + " " + key + " " + body.substr(70'042)}, "a").front(),
            "secret_detected");
  ++version;
  EXPECT_GT(scanned_of(body, "a"), whole * 3 / 4);
}

}  // namespace
}  // namespace postern
