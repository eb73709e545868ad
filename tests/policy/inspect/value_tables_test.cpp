#include "policy/inspect/value_tables.h"

#include <gmock/gmock.h>

#include <deque>

#include "policy/credentials/masker.h"
#include "tests/rig/fakes.h"

namespace postern {
namespace {

using namespace testing;

using testing::ElementsAre;

class ValueTablesTest : public testing::Test {
 protected:
  ValueTablesTest() { add(ValueTables<size_t>::kFewestShared); }

  void add(size_t count) {
    for (size_t i = 0; i < count; ++i)
      values.push_back({"key" + std::to_string(texts.size()), texts.emplace_back(fakes.text(24))});
  }

  rig::Fakes fakes;
  std::deque<std::string> texts;
  std::vector<ProtectedValue> values;
};

TEST_F(ValueTablesTest, OnlyNewValuesAreBuiltUntilOneGoesOrTheyAreMany) {
  std::vector<size_t> built;
  const auto make = [&](const std::vector<ProtectedValue>& some, bool /*is_first*/) {
    return built.emplace_back(some.size());
  };
  ValueTables<size_t> tables(values, nullptr, make);
  const auto again = [&] { tables = ValueTables<size_t>(values, &tables, make); };
  again();
  add(1);
  again();
  add(2);
  again();
  add(41);
  again();
  values.erase(values.begin());
  add(1);
  again();
  values.front().detector = "renamed";
  again();
  EXPECT_THAT(built, ElementsAre(64, 1, 3, 108, 108, 108));
}

TEST_F(ValueTablesTest, ScannersThatShareATableFindWhatNewOnesFind) {
  const auto outcome = [](const Finder& finder, std::string_view text) {
    const Scan scan = finder.scan(text, {.more_after = true});
    std::multiset<std::string> found = {std::to_string(scan.settled)};
    for (const Match& match : scan.matches)
      found.insert(match.detector + match.fingerprint + std::to_string(match.begin * 1000 + match.end));
    return found;
  };
  const Detector first(values, {}, "key");
  const Echoes first_echoes(values);
  add(2);
  const std::string start = texts.front() + " " + fakes.github_token() + " " + texts.back() + " ";
  for (const char* key : {"key", "another key"}) {
    for (const std::string& cut_short : {texts.front(), texts.back()}) {
      const std::string text = start + cut_short.substr(0, 7);
      EXPECT_THAT(outcome(Detector(values, {}, key, {}, &first), text),
                  AllOf(testing::SizeIs(4), outcome(Detector(values, {}, key), text)));
      EXPECT_EQ(outcome(Echoes(values, &first_echoes), text), outcome(Echoes(values), text));
    }
  }
}

}  // namespace
}  // namespace postern
