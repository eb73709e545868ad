#pragma once

#include <atomic>
#include <cstdint>

#include "base/owned.h"

namespace postern::http {

// The receive window of one HTTP/2 stream. A window is a promise to buffer that much, and cannot be taken
// back, so all growth beyond kMinBytes is reserved from a budget for the whole process.
class ReceiveWindow : Pinned {
 public:
  static constexpr uint32_t kMinBytes = 16 << 10;
  static constexpr uint32_t kDefaultBytes = 256 << 10;
  static constexpr uint32_t kMaxBytes = 4 << 20;

  // The memory that all streams together may reserve.
  static void set_budget(size_t bytes) { budget_bytes_ = bytes; }

  ReceiveWindow() = default;
  ~ReceiveWindow() {
    reserved_bytes_ -= get_cost(size_);
    if (size_ == kMaxBytes) --max_size_count_;
  }

  uint32_t size() const { return size_; }
  // Before any data has come. It leaves half of the budget to streams that prove to need it.
  bool grow_to_default() { return grow_to(kDefaultBytes, budget_bytes_ / 2); }
  // For a stream that its window slows down. Windows of kMaxBytes get at most a third of the budget.
  bool grow() {
    if (size_ < kDefaultBytes) return grow_to(kDefaultBytes, budget_bytes_);
    const size_t max_count = budget_bytes_ / 3 / get_cost(kMaxBytes);
    if (++max_size_count_ <= max_count && grow_to(kMaxBytes, budget_bytes_)) return true;
    --max_size_count_;
    return false;
  }

 private:
  // A window's bytes can be in three buffers at once: arriving, being filtered, and waiting to be sent on.
  static size_t get_cost(uint32_t size) { return size_t{3} * (size - kMinBytes); }

  bool grow_to(uint32_t size, size_t max_reserved_bytes) {
    if (size <= size_) return false;
    const size_t cost = get_cost(size) - get_cost(size_);
    if (reserved_bytes_.fetch_add(cost) + cost > max_reserved_bytes) {
      reserved_bytes_ -= cost;
      return false;
    }
    size_ = size;
    return true;
  }

  static inline std::atomic<size_t> budget_bytes_ = size_t{256} << 20;
  static inline std::atomic<size_t> reserved_bytes_ = 0;
  static inline std::atomic<size_t> max_size_count_ = 0;
  uint32_t size_ = kMinBytes;
};

}  // namespace postern::http
