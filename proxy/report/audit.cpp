#include "proxy/report/audit.h"

#include <spdlog/spdlog.h>

#include "proxy/report/record.h"

namespace postern {

Audit::Audit(Writer writer) : writer_(std::move(writer)), thread_([this] { keep_writing(); }) {}

Audit::~Audit() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
  Status written = write_queued();
  is_failing_ = false;
  if (written && !queue_.empty()) written = write_queued();
  if (!written) spdlog::error("{}; its last lines are lost", written.error().message);
}

uint64_t Audit::write(std::string_view object) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() > 2 * kLongestQueue) {
    ++lost_;
    return UINT64_MAX;
  }
  if (queue_.empty()) changed_.notify_one();
  queue_.append(object).push_back('\n');
  if (queue_.size() > kLongestQueue) is_behind_ = true;
  return ++queued_;
}

bool Audit::is_writable() const {
  const auto since = waiting_since_.load();
  return !is_failing_ && !is_behind_ &&
         (since.time_since_epoch().count() == 0 || std::chrono::steady_clock::now() - since < kLongestWait);
}

void Audit::keep_writing() {
  // Lines gather this long, so that a busy proxy makes few system calls.
  constexpr auto kGathering = std::chrono::milliseconds(20);
  constexpr auto kRetry = std::chrono::milliseconds(250);
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_stopping_ || is_failing_ || !queue_.empty(); });
    if (changed_.wait_for(lock, is_failing_ ? kRetry : kGathering, [&] { return is_stopping_; })) return;
    lock.unlock();
    const Status written = write_queued();
    if (!written && !is_failing_)
      spdlog::error("{}; refusing requests until it can", written.error().message);
    if (written && is_failing_) spdlog::info("the audit can be written again");
    is_failing_ = !written;
    lock.lock();
  }
}

// A batch that has not been taken is offered again as it is.
Status Audit::write_queued() {
  if (batch_.empty() && !is_failing_) {
    const std::lock_guard lock(mutex_);
    batch_.swap(queue_);
    if (lost_ > 0) batch_ += event_line("lost").add("lines", std::exchange(lost_, 0)).str() + '\n';
    batched_ = queued_;
    is_behind_ = false;
  }
  waiting_since_ = std::chrono::steady_clock::now();
  const Receipt receipt = writer_(batch_);
  waiting_since_ = std::chrono::steady_clock::time_point();
  if (receipt.is_taken) batch_.clear();
  if (!receipt.failure.empty()) return Error{receipt.failure};
  written_ = batched_;
  return Ok{};
}

}  // namespace postern
