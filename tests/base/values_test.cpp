#include <gmock/gmock.h>

#include "base/crypto.h"
#include "base/json_value.h"
#include "base/wall_time.h"

namespace postern {
namespace {

TEST(JsonValue, KeepsOrderAndSpellingAndHasOneReading) {
  const std::string text = R"({"b":[1.0e2,-0,true,null,"é\n"],"a":{}})";
  EXPECT_EQ(JsonValue::parse(text)->str(), text);
  for (const std::string& bad : {std::string(R"([{"a":1,"\u0061":2}])"), text + "1", std::string("\"\xff\""),
                                 std::string(), std::string(300, '[') + std::string(300, ']')})
    EXPECT_FALSE(JsonValue::parse(bad)) << bad;
}

TEST(WallTime, ReadsRfc3339AndDates) {
  EXPECT_EQ(format_time(*parse_time("2026-03-01T01:30:05.25+02:00")), "2026-02-28T23:30:05Z");
  EXPECT_EQ(format_time(*parse_time("2026-03-01")), "2026-03-01T00:00:00Z");
  EXPECT_EQ(parse_time("9999-12-31"), kForever);
  for (const char* bad : {"2026-02-30", "2026-3-1", "2026-03-01T01:30:05", "soon"})
    EXPECT_FALSE(parse_time(bad)) << bad;
}

TEST(Seal, OpensOnlyUnalteredUnderItsKeyAndLabel) {
  std::string sealed = seal("key", "label", "text");
  EXPECT_EQ(unseal("key", "label", sealed), "text");
  EXPECT_FALSE(unseal("other", "label", sealed));
  EXPECT_FALSE(unseal("key", "other", sealed));
  sealed.back() ^= 1;
  EXPECT_FALSE(unseal("key", "label", sealed));
}

}  // namespace

}  // namespace postern
