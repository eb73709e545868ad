#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

namespace postern::cli {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Progress::Progress(uint64_t all_files)
    : all_files_(all_files), is_terminal_(isatty(STDERR_FILENO) != 0), due_(Clock::now() + 1s) {}

void Progress::add_bytes(uint64_t count) {
  bytes_ += count;
  tick();
}

void Progress::tick() {
  if (Clock::now() < due_) return;
  due_ = Clock::now() + (is_terminal_ ? 200ms : 5000ms);
  clear();
  fmt::print(stderr, "Scanned {} of {} files, {} MB{}", files_, all_files_, bytes_ / 1'000'000,
             is_terminal_ ? "" : "\n");
  is_showing_ = is_terminal_;
}

void Progress::clear() {
  if (std::exchange(is_showing_, false)) fmt::print(stderr, "\r\x1b[K");
}

}  // namespace postern::cli
