#include "migrations/migrations.h"

#include <gmock/gmock.h>

#include "base/json_value.h"

namespace postern::migrations {
namespace {

TEST(Migrations, DecodeOnlyTheSetAsideNamesOfTheFirstRelease) {
  EXPECT_EQ(decode_set_aside_path("set-aside/20261201T100000Z-77/sub|.git|hooks|x"), "sub/.git/hooks/x");
  EXPECT_EQ(decode_set_aside_path("set-aside/20261201T100000Z-77/.envrc (2)"), ".envrc");
  EXPECT_EQ(decode_set_aside_path("set-aside/0a1b2c3d/a|b (2)"), "a|b (2)");
}

TEST(Migrations, FindTheFirstReleasesCopyOfAGitConfig) {
  EXPECT_EQ(get_git_config_copy_path("/home", "/p/.git/config", "[core]\n"),
            "/home/.config/git/repositories/6e52c0a64188fb86");
}

TEST(Migrations, AddTheProfileToAGrantThatLacksIt) {
  const Result<JsonValue> grant =
      JsonValue::parse(upgrade_grant(R"({"id":"1","holder":"team search build","until":null})"));
  ASSERT_TRUE(grant);
  EXPECT_EQ((*grant)["profile"].text(), "search");
  EXPECT_EQ((*grant)["id"].text(), "1");
  const std::string current = R"({"holder":"session 1","profile":"ops"})";
  EXPECT_EQ(upgrade_grant(current), current);
}

}  // namespace
}  // namespace postern::migrations
