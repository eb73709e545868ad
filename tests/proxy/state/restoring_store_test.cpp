#include "proxy/state/restoring_store.h"

#include <gmock/gmock.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "base/text.h"
#include "proxy/state/ledger.h"
#include "proxy/state/marks.h"
#include "proxy/state/questions.h"
#include "proxy/state/redis_store.h"
#include "proxy/state/revocations.h"
#include "tests/rig/redis.h"

namespace postern::state {
namespace {

using namespace testing;

// `replica` is a running proxy's view of the database, and `command` is a direct connection.
class StoreRollback : public TestWithParam<std::string> {
 protected:
  StoreRollback() {
    if (GetParam() == "redis") redis.emplace();
    replica.emplace(connect());
    command = connect();
  }

  std::unique_ptr<Backend> connect() const {
    return redis ? make_redis_store(*RedisUrl::parse("redis://" + redis->address()), {})
                 : make_embedded_store(directory / "state.db");
  }

  void save_snapshot() {
    if (redis) {
      ASSERT_EQ(redis->run("SAVE"), "OK\n");
      return;
    }
    ASSERT_TRUE(command->revisions());
    std::filesystem::create_directory(directory / "snapshot");
    for (const char* name : {"state.db", "state.db-wal"})
      std::filesystem::copy(directory / name, directory / "snapshot" / name);
  }

  void load_snapshot() {
    command.reset();
    if (redis) {
      redis->kill();
      redis->start();
    } else {
      std::filesystem::remove(directory / "state.db-shm");
      for (const char* name : {"state.db", "state.db-wal"})
        std::filesystem::rename(directory / "snapshot" / name, directory / name);
    }
    command = connect();
  }

  Marks get_stored_marks(const char* bearer) { return parse_marks(*command->get(kMarks, bearer)); }

  const Charge charge{{3, std::chrono::hours(1), "3/h", "counter"}, 1};
  rig::Scratch directory;
  std::optional<rig::Redis> redis;
  std::optional<RestoringStore> replica;
  std::unique_ptr<Backend> command;
};

INSTANTIATE_TEST_SUITE_P(, StoreRollback, Values("embedded", "redis"),
                         [](const auto& kind) { return kind.param; });

TEST_P(StoreRollback, RestoresMarksAndClearings) {
  for (const char* bearer : {"cleared", "extended", "marked again"})
    ASSERT_TRUE(add_marks(*replica, bearer, {"a"}));
  save_snapshot();
  for (const char* bearer : {"cleared", "marked again"})
    ASSERT_THAT(*clear_marks(*command, bearer), ElementsAre("a"));
  for (const char* bearer : {"new", "extended", "marked again"})
    ASSERT_TRUE(add_marks(*command, bearer, {"b"}));
  ASSERT_TRUE(replica->list(kMarks));
  load_snapshot();
  ASSERT_THAT(get_stored_marks("cleared"), ElementsAre("a"));

  ASSERT_TRUE(replica->maintain());
  EXPECT_THAT(get_stored_marks("cleared"), IsEmpty());
  EXPECT_THAT(get_stored_marks("extended"), ElementsAre("a", "b"));
  EXPECT_THAT(get_stored_marks("marked again"), ElementsAre("b"));
  EXPECT_THAT(get_stored_marks("new"), ElementsAre("b"));
}

TEST_P(StoreRollback, AReplicaThatMissedAClearingAndAnUndoDoesNotReverseThem) {
  save_snapshot();
  RestoringStore lagging_replica(connect());
  ASSERT_TRUE(add_marks(lagging_replica, "agent", {"a"}));
  ASSERT_TRUE(revoke(lagging_replica, "agent", wall_now()));
  ASSERT_TRUE(clear_marks(*replica, "agent"));
  ASSERT_TRUE(*undo_revocation(*replica, "agent"));
  load_snapshot();

  for (RestoringStore* store : {&lagging_replica, &*replica, &lagging_replica}) {
    ASSERT_TRUE(store->maintain());
  }
  EXPECT_THAT(get_stored_marks("agent"), IsEmpty());
  EXPECT_THAT(*get_revocation(*command, "agent"), FieldsAre(Ne(std::nullopt), false));
}

TEST_P(StoreRollback, AMarkThatIsGivenAfterTheLossOutlivesAnEarlierClearing) {
  save_snapshot();
  ASSERT_TRUE(add_marks(*replica, "agent", {"a"}));
  ASSERT_TRUE(clear_marks(*replica, "agent"));
  const int64_t cleared_at = to_millis(wall_now());
  load_snapshot();
  ASSERT_TRUE(rig::eventually([&] { return to_millis(wall_now()) > cleared_at; }));
  ASSERT_TRUE(add_marks(*command, "agent", {"b"}));
  ASSERT_TRUE(replica->maintain());
  EXPECT_THAT(get_stored_marks("agent"), ElementsAre("b"));
}

TEST_P(StoreRollback, ARevocationAfterAnUndoIsActiveEvenIfTheClockIsBehind) {
  ASSERT_TRUE(revoke(*replica, "agent", wall_now()));
  ASSERT_TRUE(*undo_revocation(*replica, "agent"));
  EXPECT_FALSE(*undo_revocation(*replica, "agent"));
  save_snapshot();
  ASSERT_TRUE(revoke(*replica, "agent", wall_now() - std::chrono::hours(1)));
  load_snapshot();
  EXPECT_TRUE(get_revocation(*replica, "agent")->is_active);
  EXPECT_TRUE(get_revocation(*command, "agent")->is_active);
}

TEST_P(StoreRollback, RefundsNoLimit) {
  ASSERT_TRUE(spend(*replica, "rolled back", {charge}, wall_now()));
  save_snapshot();
  for (const char* account : {"rolled back", "rolled back", "missing", "missing", "restarted", "restarted"})
    ASSERT_TRUE(spend(*replica, account, {charge}, wall_now()));
  load_snapshot();
  ASSERT_TRUE(spend(*command, "restarted", {charge}, wall_now() + std::chrono::seconds(1)));

  // These come before maintain() has seen the loss.
  EXPECT_TRUE(spend(*replica, "missing", {charge}, wall_now()));
  EXPECT_FALSE(spend(*replica, "missing", {charge}, wall_now()));
  ASSERT_TRUE(replica->maintain());
  for (const char* account : {"rolled back", "missing", "restarted"})
    EXPECT_EQ(window_of(*command, account, charge.rate, wall_now())->used, 3U) << account;
}

TEST_P(StoreRollback, RestoresRevealedPositions) {
  const auto reveal_from = [](Store& store, size_t first) {
    Fragments fragments{.fingerprint = "f"};
    for (size_t position = first; position < first + 8; ++position) fragments.places.insert(position);
    return *reveal(store, "agent", fragments);
  };
  ASSERT_TRUE(reveal_from(*replica, 0));
  save_snapshot();
  ASSERT_TRUE(reveal_from(*replica, 8));
  load_snapshot();
  ASSERT_TRUE(replica->maintain());
  EXPECT_FALSE(reveal_from(*command, 16));
}

TEST_P(StoreRollback, RestoresADenialAndDoesNotReviveAForgottenGrant) {
  ASSERT_TRUE(*answer_question(*replica, {.id = "forgotten"}, {true, "person"}, Lasting::kAlways, ""));
  save_snapshot();
  ASSERT_TRUE(forget_grant(*replica, "forgotten"));
  ASSERT_TRUE(*answer_question(*replica, {.id = "denial"}, {false, "person"}, Lasting::kAlways, ""));
  load_snapshot();
  ASSERT_TRUE(replica->maintain());
  EXPECT_THAT(*list_grants(*command), ElementsAre(Key("denial")));
}

TEST_P(StoreRollback, CorruptEntriesGrantNothing) {
  ASSERT_TRUE(command->put({"spending"}, "agent", {"counter many 1,"}));
  EXPECT_EQ(spend(*replica, "agent", {charge}, wall_now()).error().reason, Reason::kStateUnavailable);
  EXPECT_EQ(tokens_left(*replica, "agent", {charge.rate}, wall_now()).error().reason,
            Reason::kStateUnavailable);
  EXPECT_FALSE(charge_tokens(*replica, "agent", {charge.rate}, 1, wall_now()));

  ASSERT_TRUE(command->put({"revealed"}, "f agent", {"1,x"}));
  EXPECT_FALSE(reveal(*replica, "agent", {.fingerprint = "f"}));

  ASSERT_TRUE(command->put(kRevocations, "agent", {"yesterday"}));
  EXPECT_THAT(*get_revocation(*replica, "agent"), FieldsAre(Optional(kForever), true));
  ASSERT_TRUE(revoke(*replica, "agent", wall_now()));
  EXPECT_TRUE(*undo_revocation(*replica, "agent"));

  EXPECT_TRUE(Grant::parse(R"({"decision":"allow","until":null,"pattern":null})"));
  EXPECT_FALSE(Grant::parse(R"({"decision":"allow","until":"soon"})"));
  EXPECT_FALSE(Grant::parse(R"({"decision":"allow","pattern":"not a pattern"})"));
}

TEST(RestoringStore, RestoresAnEvictedTableInBatches) {
  const rig::Redis redis;
  RestoringStore store(make_redis_store(*RedisUrl::parse("redis://" + redis.address()), {}));
  redis.run(
      R"lua(EVAL "for i = 1, 30000 do redis.call('HSET', KEYS[1], 'job-' .. i, '1') end" 1 {postern}:1:revocations)lua");
  ASSERT_THAT(*store.list(kRevocations), SizeIs(30'000));
  ASSERT_TRUE(store.maintain());
  redis.run("DEL {postern}:1:revocations\nCONFIG RESETSTAT");

  ASSERT_TRUE(store.maintain());
  EXPECT_EQ(redis.run("HLEN {postern}:1:revocations"), "30000\n");
  // A probe, a read and a write of the sampled key, a listing, and 30 batches.
  EXPECT_THAT(redis.run("INFO commandstats"), HasSubstr("cmdstat_eval:calls=34,"));
}

}  // namespace
}  // namespace postern::state
