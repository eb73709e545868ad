#include "proxy/state/store.h"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "proxy/state/ledger.h"
#include "proxy/state/redis_store.h"
#include "proxy/state/revision.h"
#include "tests/rig/redis.h"

namespace postern::state {
namespace {

using namespace testing;
using std::chrono::hours;

constexpr Table kNotes{"notes", true};

// Both stores must behave alike. Each connection stands for a process.
class Stores : public TestWithParam<std::string> {
 protected:
  Stores() {
    if (GetParam() == "redis") redis.emplace();
    store = connect();
  }

  std::unique_ptr<Store> connect() const {
    return redis ? make_redis_store(*RedisUrl::parse("redis://" + redis->address()), {})
                 : make_embedded_store(folder / "state.db");
  }

  rig::Scratch folder;
  std::optional<rig::Redis> redis;
  std::unique_ptr<Store> store;
};

INSTANTIATE_TEST_SUITE_P(, Stores, Values("embedded", "redis"), [](const auto& kind) { return kind.param; });

TEST_P(Stores, WriteOnlyOverWhatWasExpected) {
  EXPECT_EQ(*store->exchange(kNotes, "k", "", {"one"}), "");
  EXPECT_EQ(*store->exchange(kNotes, "k", "other", {"two"}), "one");
  EXPECT_EQ(*connect()->get(kNotes, "k"), "one");
  EXPECT_EQ(*store->exchange(kNotes, "k", "one", {}), "one");
  EXPECT_THAT(*store->list(kNotes), IsEmpty());
}

TEST_P(Stores, ForgetWhatHasExpired) {
  ASSERT_TRUE(store->put(kNotes, "old", {"x", wall_now() - hours(1)}));
  ASSERT_TRUE(store->put(kNotes, "new '\"\r\n", {"y", wall_now() + hours(1)}));
  EXPECT_THAT(*store->list(kNotes), ElementsAre(Pair("new '\"\r\n", "y")));
  EXPECT_EQ(*store->get(kNotes, "old"), "");
}

TEST_P(Stores, GiveAWatchedTableANewRevisionOnlyWhenItChanges) {
  ASSERT_TRUE(store->put(kNotes, "k", {"one"}));
  const Entries first = *store->revisions();
  ASSERT_TRUE(store->get(kNotes, "k"));
  EXPECT_EQ(*store->revisions(), first);
  ASSERT_TRUE(connect()->put(kNotes, "k", {"two"}));
  EXPECT_NE(*store->revisions(), first);
}

TEST_P(Stores, NameTheKeysThatHaveChangedAsFarBackAsTheyCan) {
  const auto revision = [&] { return (*store->revisions())["notes"]; };
  ASSERT_TRUE(store->put(kNotes, "first", {"x"}));
  const std::string known = revision();
  for (const char* key : {"team a b", "line\nbreak%20"}) ASSERT_TRUE(connect()->put(kNotes, key, {"x"}));
  ASSERT_TRUE(store->put(kNotes, "first", {}));
  EXPECT_THAT(keys_changed(revision(), known), Optional(ElementsAre("first", "line\nbreak%20", "team a b")));
  EXPECT_FALSE(keys_changed(revision(), ""));
  EXPECT_FALSE(keys_changed(revision_line("k") + "0123456789abcdef", known)) << "a line is cut short";
  for (int i = 0; i < 50; ++i)
    ASSERT_TRUE(store->put(kNotes, std::string(100, 'k') + std::to_string(i), {"x"}));
  EXPECT_FALSE(keys_changed(revision(), known));
  EXPECT_THAT(revision(), SizeIs(kLongestRevision));
}

TEST_P(Stores, KeepALimitExactlyAmongManyWriters) {
  const Charge charge{{40, hours(1), "40/h", "counter"}, 1};
  std::atomic<int> passed = 0;
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      const std::unique_ptr<Store> own = connect();
      for (int i = 0; i < 20; ++i) passed += spend(*own, "agent", {charge}, wall_now()) ? 1 : 0;
    });
  }
  writers.clear();
  EXPECT_EQ(passed, 40);
}

TEST_P(Stores, TakeAllChargesOrNoneAndBeginAgainEachPeriod) {
  const Charge small{{2, hours(1), "2/h", "small"}, 1};
  const Charge large{{10, hours(2), "10/2h", "large"}, 8};
  const WallTime now = from_millis(to_millis(wall_now()));
  EXPECT_TRUE(spend(*store, "a", {small, large}, now));
  EXPECT_EQ(spend(*store, "a", {small, large}, now).error().retry_after, 7200U);
  EXPECT_TRUE(spend(*store, "a", {small}, now));
  EXPECT_FALSE(spend(*store, "a", {small}, now));
  EXPECT_TRUE(spend(*store, "b", {small}, now));
  EXPECT_TRUE(spend(*store, "a", {small}, now + hours(1)));
}

TEST_P(Stores, CountEachPlaceOfAValueOnce) {
  const auto shows = [&](size_t first, const char* account) {
    Fragments fragments{.fingerprint = "f"};
    for (size_t place = first; place < first + 8; ++place) fragments.places.insert(place);
    return *reveal(*store, account, fragments);
  };
  EXPECT_TRUE(shows(0, "a") && shows(20, "a") && shows(0, "a"));
  EXPECT_FALSE(shows(1, "a"));
  EXPECT_TRUE(shows(1, "b"));
}

}  // namespace
}  // namespace postern::state
