#include "proxy/report/audit.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "proxy/report/audit_writer.h"
#include "proxy/report/record.h"
#include "proxy/report/summary.h"
#include "proxy/report/verifier.h"
#include "tests/rig/process.h"

namespace postern {
namespace {

using namespace testing;

class AuditTest : public Test {
 protected:
  std::string run_once() {
    {
      AuditWriter writer({path}, "key", "replica");
      Audit audit([&](const std::string& lines) { return writer.take(lines); });
      for (const char* host : {"a.test", "b.test"}) audit.write(decision_line({.shown = {.host = host}}));
    }
    return rig::read_text(path);
  }

  static Result<AuditSummary> verify(const std::string& text,
                                     AuditVerifier verifier = AuditVerifier(Keys("key"))) {
    const rig::Scratch directory;
    rig::write_text(directory / "input", text);
    LineReader reader(Fd(open((directory / "input").c_str(), O_RDONLY | O_CLOEXEC)));
    return verifier.verify(reader);
  }

  static AuditVerifier by_public_key(
      const Keys& keys = "key", AuditVerifier::UnsignedTail tail = AuditVerifier::UnsignedTail::kReject) {
    return AuditVerifier(AuditKey::read(AuditKey(keys.first(AuditKey::kPurpose)).pem()), tail);
  }

  static AuditVerifier allow_unsigned_tail() {
    return by_public_key("key", AuditVerifier::UnsignedTail::kAllow);
  }

  static std::vector<std::string> split_lines(const std::string& text) {
    std::vector<std::string> lines;
    for (const std::string_view part : split(text, '\n')) lines.push_back(std::string(part) + "\n");
    return lines;
  }

  rig::Scratch folder;
  Path path = folder / "audit.jsonl";
};

TEST_F(AuditTest, TheChainRunsAcrossRestarts) {
  run_once();
  const std::string text = run_once();
  EXPECT_EQ(verify(text)->lines, 8U);
  EXPECT_TRUE(verify(text)->is_closed);
  EXPECT_FALSE(verify(text, AuditVerifier(Keys("another key"))));
  EXPECT_FALSE(verify(text.substr(text.rfind('\n', text.rfind("\"start\"")) + 1)))
      << "the first run was removed";
}

TEST_F(AuditTest, AnyChangedByteShows) {
  const std::string text = run_once();
  for (size_t at = 0; at < text.size(); at += 3) {
    std::string altered = text;
    altered[at] ^= 1;
    const Result<AuditSummary> summary = verify(altered);
    ASSERT_TRUE(!summary || (at == text.size() - 1 && !summary->is_closed)) << at;
  }
}

TEST_F(AuditTest, LinesCannotBeRemovedMovedOrAdded) {
  const std::string text = run_once();
  const std::vector<std::string> line = split_lines(text);
  EXPECT_THAT(verify(line[0] + line[2] + line[3]).error().message, StartsWith("line 2 "));
  EXPECT_FALSE(verify(line[0] + line[2] + line[1] + line[3]));
  EXPECT_FALSE(verify(line[0] + "{}\n" + line[1] + line[2] + line[3]));
  EXPECT_FALSE(verify(text + "{}"));
  EXPECT_FALSE(verify(""));
  EXPECT_FALSE(verify(line[0] + line[1])->is_closed);
}

TEST_F(AuditTest, ALineTornByACrashIsKeptAndChained) {
  const std::string whole = run_once();
  const std::string torn = whole.substr(0, whole.find("b.test"));
  EXPECT_EQ(verify(torn)->torn_lines, 1U);
  rig::write_text(path, torn);
  const std::string resumed = run_once();
  EXPECT_THAT(resumed, StartsWith(torn + "\n"));
  EXPECT_EQ(verify(resumed)->unclosed_runs, 1U);
  EXPECT_FALSE(verify(replaced(resumed, "\"host\":\"\n", "\"host\":\"x\n")));
}

TEST_F(AuditTest, ThePublicKeyShowsWhatWasChangedRemovedOrMoved) {
  const std::string text = run_once();
  const std::vector<std::string> line = split_lines(text);
  EXPECT_EQ(verify(text, by_public_key())->unsigned_lines, 0U);
  EXPECT_FALSE(verify(text, by_public_key("another key")));
  EXPECT_FALSE(verify(replaced(text, "a.test", "c.test"), by_public_key()));
  EXPECT_FALSE(verify(line[0] + line[2] + line[3], by_public_key()));
  EXPECT_FALSE(verify(line[0] + line[2] + line[1] + line[3], by_public_key()));
  EXPECT_FALSE(verify(line[0] + line[2] + replaced(line[3], "signature", "remark"), by_public_key()));
  EXPECT_FALSE(verify("{\"time\":\"\"}\n" + text, by_public_key()));
}

TEST_F(AuditTest, AnUnsignedTailNeedsTheFlag) {
  const std::vector<std::string> line = split_lines(run_once());
  const std::string open_file = line[0] + line[1] + line[2];
  EXPECT_THAT(verify(open_file, by_public_key()).error().message, HasSubstr("--allow-unsigned-tail"));
  EXPECT_EQ(verify(open_file, allow_unsigned_tail())->unsigned_lines, 2U);
  EXPECT_FALSE(verify(line[0] + line[1].substr(0, 100), by_public_key()));
}

TEST_F(AuditTest, TheFlagDoesNotCoverAProcessThatHasEnded) {
  run_once();
  const std::vector<std::string> line = split_lines(run_once());
  // The last decision takes over the digest of the removed `close`, which the next `start` names.
  const auto get_digest = [](const std::string& text) { return field_of(text, "chain"); };
  const std::string forged =
      replaced(replaced(line[2], "b.test", "c.test"), get_digest(line[2]), get_digest(line[3]));
  EXPECT_FALSE(
      verify(line[0] + line[1] + forged + line[4] + line[5] + line[6] + line[7], allow_unsigned_tail()));
}

TEST_F(AuditTest, TheFlagDoesNotCoverMoreLinesThanACheckpointInterval) {
  const std::vector<std::string> line = split_lines(run_once());
  std::string text = line[0];
  for (size_t index = 0; index <= AuditFile::kMaxUnsignedLines; ++index)
    text += replaced(line[1], "a.test", std::to_string(index));
  EXPECT_FALSE(verify(text, allow_unsigned_tail()));
}

TEST_F(AuditTest, LinesWithoutReplicaNamesNeedSignaturesToo) {
  const std::string unsigned_run = rig::read_text(rig::get_source_path("tests/samples/v1/audit.jsonl"));
  EXPECT_FALSE(verify(unsigned_run + run_once(), allow_unsigned_tail()));
}

TEST_F(AuditTest, ACompleteRecordCannotPassAsATornLine) {
  const std::vector<std::string> first = split_lines(run_once());
  std::filesystem::remove(path);
  const std::string second = run_once();
  const std::string forged = R"({"time":"2027-01-01T00:00:00.000Z","decision":"allow"})";
  EXPECT_FALSE(verify(first[0] + forged));
  EXPECT_FALSE(verify(first[0] + forged + " \n" + second));
  EXPECT_FALSE(verify(second + "\ufeff{ \"decision\": \"allow\"}\n"));
}

TEST_F(AuditTest, TheLastDigestCannotCarryFields) {
  const std::vector<std::string> line = split_lines(run_once());
  std::string members = R"(","decision":"allow","padding":")";
  members.resize(64, 'x');
  EXPECT_FALSE(verify(line[0] + line[1] + line[2] + replaced(line[3], field_of(line[3], "chain"), members),
                      by_public_key()));
}

TEST_F(AuditTest, OnlyAnIdenticalLineIsADuplicate) {
  const std::string text = run_once();
  for (const bool uses_public_key : {false, true}) {
    const auto make_verifier = [&] { return uses_public_key ? by_public_key() : AuditVerifier(Keys("key")); };
    const Result<AuditSummary> summary = verify(text + text, make_verifier());
    ASSERT_TRUE(summary);
    EXPECT_EQ(summary->lines, 4U);
    EXPECT_EQ(summary->duplicate_lines, 4U);
    EXPECT_FALSE(verify(text + replaced(text, "a.test", "c.test"), make_verifier()));
  }
}

TEST_F(AuditTest, AnAuditOutlivesItsKeysPlaceAtTheHead) {
  const Keys both(Keys::List{"new", "key"});
  {
    AuditWriter writer({path}, "key", "replica");
    writer.use(both);
  }
  EXPECT_TRUE(verify(rig::read_text(path), AuditVerifier(both)));
  EXPECT_FALSE(verify(rig::read_text(path), AuditVerifier(Keys("new"))));
}

TEST_F(AuditTest, TwoWritersCannotShareAFile) {
  const AuditWriter first({path}, "key", "one");
  EXPECT_THROW(AuditWriter({path}, "key", "two"), SetupError);
}

TEST_F(AuditTest, AFullOrMovedFileIsFollowedByANewOne) {
  {
    AuditFile file({path, 500}, "key", "replica");
    file.append(JsonObject().add("filler", std::string(500, 'x')).str());
    ASSERT_TRUE(file.flush() && file.renew_if_needed());
    std::filesystem::rename(folder / "audit.1.jsonl", folder / "moved");
    ASSERT_TRUE(file.renew_if_needed() && file.close());
  }
  for (const char* name : {"audit.jsonl", "moved", "audit.1.jsonl"})
    EXPECT_TRUE(verify(rig::read_text(folder / name))->is_closed) << name;
}

TEST(Summary, LikeRefusalsShareALineAndQuietOnesHaveNone) {
  Summary summary;
  EXPECT_EQ(summary.text(), "");
  const Refusal refusal{Reason::kNoRule, "why"};
  for (const char* path : {"/docs/a", "/docs/ab/c"})
    summary.add({.scheme = "https", .shown = {"POST", "a.test", path}, .port = 443, .wanted = "any"},
                refusal);
  summary.add({.scheme = "https", .shown = {"POST", "a.test", "/log"}, .port = 443, .is_quiet = true},
              refusal);
  summary.add({}, Refusal{Reason::kClientClosed});
  summary.add({.scheme = "https", .shown = {"CONNECT", "a.test"}, .port = 443},
              Refusal{Reason::kBadRequest, "reset"});
  EXPECT_EQ(summary.text(),
            "postern: 2 requests did not go through\n"
            "  no_rule: POST a.test/docs/a and 1 more\n"
            "      to allow: --allow 'POST https://a.test/docs/a' --allow 'POST https://a.test/docs/ab/c'\n");
}

}  // namespace
}  // namespace postern
