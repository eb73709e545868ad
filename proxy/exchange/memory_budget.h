#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include "base/files.h"
#include "base/memory.h"
#include "policy/rules/refusal.h"
#include "proxy/io/loop.h"

namespace postern {

class MemoryGrant;

// limits.memory: the one place where memory is granted, waited for or refused. Any thread may use it.
class MemoryBudget : Pinned {
 public:
  // `other_statm` is that of a process whose memory counts too, if there is one. Throws SetupError.
  explicit MemoryBudget(Fd other_statm = {});

  // With zero, three quarters of the cgroup's limit, or else 2 GiB.
  void set_limit(size_t limit) { limit_ = limit > 0 ? limit : usual_limit_; }
  size_t limit() const { return limit_; }
  size_t in_use();
  // Whether what is charged to nobody, such as connections' buffers, has left no room for another request.
  bool is_exhausted(net::Time now);

 private:
  friend class MemoryGrant;

  // Says whether the holder has `size` now. Less than it had is always granted.
  bool grant(MemoryGrant& holder, size_t size);
  void evict_largest(MemoryGrant& waiter);
  size_t resident();
  void trim();

  const size_t usual_limit_;
  std::atomic<size_t> limit_;
  std::atomic<net::Time> has_room_until_;
  Fd statm_;
  Fd other_statm_;

  std::mutex mutex_;
  std::set<MemoryGrant*> holders_;
  size_t granted_ = 0;
  size_t resident_ = 0;
  size_t resident_without_grants_ = 0;
  net::Time measured_at_;
  net::Time trimmed_at_;
  net::Time evicted_at_;
};

// One exchange's part of the budget.
class MemoryGrant final : public MemoryAccount {
 public:
  // `evicted` is notified on this thread, which it must outlast. Without a budget there is no limit.
  MemoryGrant(MemoryBudget* budget, net::Event* evicted) : budget_(budget), evicted_(evicted) {}
  ~MemoryGrant() override;

  void change(size_t from, size_t to) override;
  bool is_overdrawn() const override { return used_ > kFree + granted_; }
  // Ends once it is not overdrawn. After a brief wait the largest holder has to go, which may be this one.
  net::Task<> wait_for_room();
  // A refusal once it has to go.
  Verdict check() const;

 private:
  friend class MemoryBudget;
  // What a small request takes, for which nobody is asked.
  static constexpr size_t kFree = 256 << 10;

  void ask();

  MemoryBudget* budget_;
  net::Event* evicted_;
  net::Loop* loop_ = nullptr;
  size_t used_ = 0;
  // These two are written under the budget's lock.
  size_t wanted_ = 0;
  size_t granted_ = 0;
  std::atomic<bool> is_evicted_ = false;
};

Refusal out_of_memory();

}  // namespace postern
