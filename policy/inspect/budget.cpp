#include "policy/inspect/budget.h"

#include <fmt/core.h>

#include <algorithm>

namespace postern {

Budget::Budget(const Limits& limits, uint64_t free_expansion, MemoryAccount* account)
    : limits_(limits), free_expansion_(free_expansion), account_(account) {}

// A length that is only declared must not buy a small bomb unlimited work.
uint64_t Budget::credited() const {
  constexpr uint64_t kMostOnCredit = 256;
  return std::clamp(expected_, sent_, sent_ * kMostOnCredit);
}

void Budget::spend_unpacked(size_t bytes) {
  unpacked_ += bytes;
  if (unpacked_ > free_expansion_ && (unpacked_ - free_expansion_) / limits_.expansion >= credited())
    exhaustion_ =
        fmt::format("it unpacks to more than {} times its size (limits.expansion)", limits_.expansion);
}

void Budget::change(size_t from, size_t to) {
  if (account_ != nullptr) account_->change(from, to);
  memory_ += to - from;
  if (memory_ > limits_.decoder_memory)
    exhaustion_ = fmt::format("unpacking it takes more than {} (limits.decoder_memory)",
                              size_text(limits_.decoder_memory));
}

// limits.inspection_time is granted once, and again for each so many bytes.
void Budget::end_turn() {
  constexpr double kSent = 4e6;
  constexpr double kUnpacked = 40e6;
  const auto sent = static_cast<double>(credited());
  const double unpacked =
      std::min(static_cast<double>(unpacked_), sent * static_cast<double>(limits_.expansion));
  const std::chrono::duration<double, std::nano> grant = limits_.inspection_time;
  if (static_cast<double>(work_) > grant.count() * (1 + sent / kSent + unpacked / kUnpacked))
    exhaustion_ = "unpacking it takes too much work (limits.inspection_time)";
}

}  // namespace postern
