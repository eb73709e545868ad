#include "proxy/exchange/memory_budget.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>
#include <algorithm>
#include <array>

#include "base/text.h"

namespace postern {

using net::Task;

namespace {

constexpr auto kMeasuringInterval = std::chrono::milliseconds(10);

// cgroups(7). Each line is ID:CONTROLLERS:PATH, and version 2 has no controllers there.
size_t usual_memory_limit() {
  constexpr uint64_t kNone = uint64_t{1} << 60;
  constexpr size_t kLongestFile = 64 << 10;
  uint64_t least = kNone;
  const Result<std::string> groups = read_file("/proc/self/cgroup", kLongestFile);
  for (const std::string_view line : split(groups ? std::string_view(*groups) : "", '\n')) {
    const bool is_version_1 = line.contains(":memory:");
    if (!is_version_1 && !line.starts_with("0::")) continue;
    Path folder = is_version_1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
    for (const std::string_view name : split(line.substr(std::min(line.find('/'), line.size())), '/')) {
      folder /= name;
      const Result<std::string> text =
          read_file(folder / (is_version_1 ? "memory.limit_in_bytes" : "memory.max"), kLongestFile);
      if (text) least = std::min(least, parse_decimal(trim(*text)).value_or(kNone));
    }
  }
  return least == kNone ? size_t{2} << 30 : least / 4 * 3;
}

// proc(5): the second number is the resident pages, and the third those of them that files back.
size_t resident_in(const Fd& statm, bool without_files) {
  std::array<char, 128> text{};
  const ssize_t size = statm ? pread(statm.get(), text.data(), text.size(), 0) : 0;
  const std::vector<std::string_view> numbers =
      split({text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))}, ' ');
  if (numbers.size() < 3) return 0;
  return (parse_decimal(numbers[1]).value_or(0) -
          (without_files ? parse_decimal(numbers[2]).value_or(0) : 0)) *
         getpagesize();
}

}  // namespace

MemoryBudget::MemoryBudget(Fd other_statm)
    : usual_limit_(usual_memory_limit()),
      limit_(usual_limit_),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)),
      other_statm_(std::move(other_statm)) {
  require(static_cast<bool>(statm_), "cannot measure the memory in use");
}

size_t MemoryBudget::in_use() {
  const std::lock_guard lock(mutex_);
  return resident();
}

bool MemoryBudget::is_exhausted(net::Time now) {
  // Every request asks, so most calls take no lock.
  if (now < has_room_until_.load(std::memory_order_relaxed)) return false;
  const size_t most = limit_ - limit_ / 16;
  const std::lock_guard lock(mutex_);
  if (resident() > most) trim();
  if (resident() > most) return true;
  has_room_until_ = now + kMeasuringInterval;
  return false;
}

// A grant may not have been filled yet, and memory may be resident that no grant covers. So both count.
bool MemoryBudget::grant(MemoryGrant& holder, size_t size) {
  // The last part is kept for small requests.
  constexpr size_t kLargestSmall = 4 << 20;
  const size_t most = limit_ - limit_ / (size > kLargestSmall ? 4 : 8);
  const std::lock_guard lock(mutex_);
  holder.wanted_ = size;
  if (size > 0) holders_.insert(&holder);
  if (size == 0) holders_.erase(&holder);
  const auto fits = [&] {
    const size_t measured = resident();
    return std::max(measured, resident_without_grants_ + granted_) + size - holder.granted_ <= most;
  };
  if (size > holder.granted_ && !fits()) {
    trim();
    if (!fits()) return false;
  }
  granted_ += size - std::exchange(holder.granted_, size);
  return true;
}

void MemoryBudget::evict_largest(MemoryGrant& waiter) {
  // The last one needs a moment to go.
  constexpr auto kPause = std::chrono::milliseconds(50);
  const std::lock_guard lock(mutex_);
  if (net::Clock::now() < evicted_at_ + kPause || waiter.is_evicted_) return;
  evicted_at_ = net::Clock::now();
  MemoryGrant* largest = &waiter;
  for (MemoryGrant* holder : holders_) {
    if (!holder->is_evicted_ && holder->wanted_ > largest->wanted_) largest = holder;
  }
  largest->is_evicted_ = true;
  largest->loop_->post([evicted = largest->evicted_] { evicted->notify(); });
}

size_t MemoryBudget::resident() {
  const net::Time now = net::Clock::now();
  if (now < measured_at_ + kMeasuringInterval) return resident_;
  measured_at_ = now;
  // The two share the program's pages.
  resident_ = resident_in(statm_, false) + resident_in(other_statm_, true);
  resident_without_grants_ = granted_ == 0 ? resident_ : std::min(resident_without_grants_, resident_);
  return resident_;
}

// The allocator keeps what has been freed.
void MemoryBudget::trim() {
  if (net::Clock::now() < trimmed_at_ + 10 * kMeasuringInterval) return;
  malloc_trim(0);
  trimmed_at_ = net::Clock::now();
  measured_at_ = {};
}

MemoryGrant::~MemoryGrant() {
  if (budget_ != nullptr && wanted_ > 0) budget_->grant(*this, 0);
}

void MemoryGrant::change(size_t from, size_t to) {
  used_ += to - from;
  if (is_overdrawn() || used_ + kFree < wanted_ || (used_ == 0 && wanted_ > 0)) ask();
}

void MemoryGrant::ask() {
  const size_t size = used_ / kFree * kFree;
  if (budget_ == nullptr) {
    granted_ = size;
    return;
  }
  if (loop_ == nullptr) loop_ = &net::Loop::current();
  budget_->grant(*this, size);
}

Task<> MemoryGrant::wait_for_room() {
  const net::Time patient_until = net::Clock::now() + std::chrono::seconds(1);
  while (is_overdrawn()) {
    if (net::Clock::now() > patient_until) budget_->evict_largest(*this);
    co_await net::sleep_for(kMeasuringInterval);
    if (!is_evicted_) ask();
  }
}

Verdict MemoryGrant::check() const {
  return is_evicted_ ? Verdict(out_of_memory()) : Ok{};
}

Refusal out_of_memory() {
  return {Reason::kOverloaded, "Postern has too little memory left for this request.",
          "Try again, send less at once, or have limits.memory raised in the policy.", 1};
}

}  // namespace postern
