#pragma once

#include <cstdint>
#include "policy/inspect/body_filter.h"
#include "proxy/exchange/memory_budget.h"
#include "proxy/http/message.h"

namespace postern {

// Has a say in a body that flows.
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;
  // Asked before each piece is filtered, and before each slice goes. `total` has that slice in it.
  virtual bool is_due(uint64_t /*total*/) { return false; }
  virtual net::Task<Verdict> clear() { co_return Ok{}; }
  // Before the last bytes go, which could complete the body.
  virtual Verdict check_trailers(Fields& /*trailers*/) { return Ok{}; }
  // After each non-empty write. `total_size` includes it. Returns true to have it flushed at once.
  virtual bool on_write(uint64_t /*total_size*/) { return false; }
};

// The one way in which a body moves: from a source, through a filter, to a sink. It takes a piece only when
// the last has gone, so a slow reader slows the writer and nothing piles up here.
class Flow {
 public:
  explicit Flow(MemoryGrant& memory) : memory_(memory) {}

  net::Task<Verdict> pump(http::BodySource& from, BodyFilter& filter, http::BodySink& to,
                          Checkpoint& checkpoint);
  // Reads a body to its end, and drops it.
  net::Task<> drain(http::BodySource& from);
  net::Task<> wait(http::BodySource& from);
  net::Task<Verdict> flush_and_yield(http::BodySink& to);

  MemoryGrant& memory() const { return memory_; }
  void note_progress() { last_progress_ = net::Clock::now(); }
  net::Time last_progress() const { return last_progress_; }
  uint64_t bytes_sent() const { return bytes_sent_; }
  bool has_ended() const { return has_ended_; }
  bool awaits_source() const { return awaited_ == Awaited::kSource; }
  bool awaits_sink() const { return awaited_ == Awaited::kSink; }

 private:
  enum class Awaited : uint8_t { kNothing, kSource, kSink };

  net::Task<Verdict> pass(BodyFilter& filter, http::BodySink& to, Checkpoint& checkpoint);
  net::Task<Verdict> flush(http::BodySink& to);

  MemoryGrant& memory_;
  uint64_t bytes_sent_ = 0;
  bool has_ended_ = false;
  net::Time last_progress_ = net::Clock::now();
  Awaited awaited_ = Awaited::kNothing;
};

}  // namespace postern
