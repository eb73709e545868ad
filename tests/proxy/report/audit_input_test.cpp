#include "proxy/report/audit_input.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "base/text.h"
#include "proxy/report/chain.h"
#include "tests/rig/process.h"

namespace postern {
namespace {

using namespace testing;

class AuditInputTest : public Test {
 protected:
  using Ids = std::vector<std::string>;

  // Records are ordered by `index`, which is also their `id`.
  static std::string make_record(size_t index) {
    return fmt::format(
        R"({{"time":"2027-01-01T00:00:{:02}.{:03}Z","id":"{}","decision":"allow","chain":"{:064}"}})"
        "\n",
        index / 1000, index % 1000, index, index);
  }

  static std::string compress(std::string_view text) { return rig::pipe_through("gzip", text); }

  static Ids read_ids(AuditInput& input) {
    Ids ids;
    input.read_records(is_decision_record,
                       [&](std::string_view record) { ids.emplace_back(field_of(record, "id")); });
    return ids;
  }

  // The errors of reading `content` from a file.
  std::string get_errors(std::string_view content) {
    rig::write_text(file, content);
    const Status read = try_setup([&] {
      AuditInput input({file}, {});
      read_ids(input);
      input.require_complete();
    });
    return read ? "" : read.error().message;
  }

  rig::Scratch directory;
  Path file = directory / "audit.jsonl";
};

TEST_F(AuditInputTest, AnyDistributionOverFilesGivesTheSameRecords) {
  constexpr size_t kRecordCount = 3000;
  for (const unsigned file_count : {1U, 3U, 24U}) {
    std::mt19937 random(file_count);
    std::vector<std::string> contents(file_count);
    Ids expected;
    for (size_t index = 0; index < kRecordCount; ++index) {
      expected.push_back(std::to_string(index));
      for (size_t copies = 1 + random() % 2; copies > 0; --copies)
        contents[random() % file_count] += make_record(index);
      if (random() % 100 == 0) contents[random() % file_count] += "postern: a line of the log\n";
    }
    const rig::Scratch root;
    std::filesystem::create_directory(root / "nested");
    for (size_t index = 0; index < file_count; ++index) {
      std::string content = contents[index];
      if (random() % 2 == 0) content.pop_back();
      if (random() % 2 == 0) content = "\ufeff" + replaced(content, "\n", "\r\n");
      if (const size_t cut = random() % content.size(); index % 8 == 0)
        content = compress(content.substr(0, cut)) + compress(content.substr(cut));
      rig::write_text(root / fmt::format("{}{}.jsonl", index % 2 == 0 ? "" : "nested/", index), content);
    }
    AuditInput input({root.path()}, {});
    EXPECT_EQ(read_ids(input), expected) << file_count;
    EXPECT_THAT(input.take_errors(), IsEmpty());
  }
}

TEST_F(AuditInputTest, DamagedInputIsAnError) {
  const std::string text = make_record(1) + make_record(2);
  const std::string compressed = compress(text);
  for (size_t size = 2; size < compressed.size(); ++size)
    ASSERT_THAT(get_errors(compressed.substr(0, size)), HasSubstr("truncated gzip")) << size;
  EXPECT_THAT(get_errors(compressed + make_record(3)), HasSubstr("corrupt gzip"));
  EXPECT_THAT(get_errors(text + compressed), HasSubstr("line 3 is truncated"));
  EXPECT_THAT(get_errors(text.substr(0, text.size() - 10)), HasSubstr("line 2 is truncated"));
  EXPECT_THAT(get_errors(text.substr(10)), HasSubstr("line 1 is truncated"));
  EXPECT_THAT(get_errors(text.substr(0, 40) + text), HasSubstr("line 1 is truncated"));
  EXPECT_THAT(get_errors(text + std::string(SealedLine::kLongest + 1, 'x')), HasSubstr("line 3 exceeds"));
  for (const char* unrelated : {"", "hello\n", "{\"a\": 1}\n"})
    EXPECT_THAT(get_errors(unrelated), HasSubstr("not an audit"));
}

TEST_F(AuditInputTest, ALineTornByACrashBeforeARestartIsNoError) {
  EXPECT_EQ(get_errors(make_record(1).substr(0, 40) + "\n{\"event\": \"start\"}\n" + make_record(2)), "");
}

TEST_F(AuditInputTest, AFaultyFileDoesNotHideTheOthers) {
  rig::write_text(file, make_record(1));
  rig::write_text(directory / "README", "the audits of January\n");
  rig::write_text(directory / "old.zst", rig::pipe_through("zstd", make_record(0)));
  AuditInput input({directory.path(), directory / "missing"}, {});
  EXPECT_THAT(read_ids(input), ElementsAre("1"));
  EXPECT_THAT(input.take_errors(), ElementsAre(HasSubstr("missing"), HasSubstr("old.zst: not an audit")));
}

TEST_F(AuditInputTest, FollowingSurvivesPartialWritesRotationAndTruncation) {
  const std::string second = make_record(2);
  rig::write_text(file, make_record(1) + second.substr(0, 50));
  AuditInput input({file}, {.follows = true});
  EXPECT_THAT(read_ids(input), ElementsAre("1"));
  std::ofstream(file, std::ios::app) << second.substr(50, second.size() - 51);
  EXPECT_THAT(read_ids(input), ElementsAre("2"));
  std::ofstream(file, std::ios::app) << "\n" << make_record(3);
  std::filesystem::rename(file, directory / "audit.jsonl.1");
  rig::write_text(file, make_record(4) + make_record(5));
  EXPECT_THAT(read_ids(input), ElementsAre("3", "4", "5"));
  std::ofstream(file) << make_record(6);
  Ids ids = read_ids(input);
  ids.append_range(read_ids(input));
  EXPECT_THAT(ids, ElementsAre("6"));
  EXPECT_THAT(input.take_errors(), IsEmpty());
}

TEST(LineSetTest, KeepsEveryLineWhenItMovesToAFile) {
  LineSet lines(8 << 10);
  for (const bool is_new : {true, false}) {
    for (size_t index = 0; index < 5000; ++index)
      ASSERT_EQ(lines.insert(std::to_string(index)), is_new) << index;
  }
}

}  // namespace
}  // namespace postern
