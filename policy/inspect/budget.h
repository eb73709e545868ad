#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "base/memory.h"
#include "policy/config/limits.h"

namespace postern {

// What the decoders of one request may spend together. Work is counted and never timed, so a body gets the
// same answer on any machine.
class Budget final : public MemoryAccount {
 public:
  static constexpr uint64_t kFreeExpansion = 256 << 20;
  // What work is charged, in about the nanoseconds that it takes.
  static constexpr uint64_t kForByte = 1;
  static constexpr uint64_t kForHit = 100;
  static constexpr uint64_t kForLayer = 1000;

  explicit Budget(const Limits& limits, uint64_t free_expansion = kFreeExpansion,
                  MemoryAccount* account = nullptr);

  const Limits& limits() const { return limits_; }
  // The body's declared length. What is yet to come then counts already, so the order of its parts does not.
  void expect(uint64_t length) { expected_ = length; }
  bool expects_more() const { return sent_ < expected_; }
  void earn(size_t bytes_sent) { sent_ += bytes_sent; }
  void spend_unpacked(size_t bytes);
  // Memory counts against limits.decoder_memory here, and against the account too.
  void change(size_t from, size_t to) override;
  bool is_overdrawn() const override { return account_ != nullptr && account_->is_overdrawn(); }
  // Why decoding has to stop, for good. Empty until then.
  const std::string& exhaustion() const { return exhaustion_; }

  // Work is done in short turns, so that a worker's other connections go on.
  void begin_turn() { turn_end_ = work_ + kTurn; }
  void work(uint64_t amount) { work_ += amount; }
  void end_turn();
  bool is_turn_over() const { return work_ >= turn_end_ || is_overdrawn(); }

 private:
  static constexpr uint64_t kTurn = 250'000;

  uint64_t credited() const;

  Limits limits_;
  uint64_t free_expansion_;
  MemoryAccount* account_;

  uint64_t expected_ = 0;
  uint64_t sent_ = 0;
  uint64_t unpacked_ = 0;
  uint64_t work_ = 0;
  uint64_t turn_end_ = kTurn;
  size_t memory_ = 0;
  std::string exhaustion_;
};

}  // namespace postern
