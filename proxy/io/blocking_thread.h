#pragma once

#include <atomic>
#include <optional>

#include "proxy/io/handoff.h"
#include "proxy/io/loop_thread.h"

namespace postern::net {

// Runs blocking jobs in order on its own thread, so that no event loop waits for them. Any thread may use it.
class BlockingThread : Pinned {
 public:
  static constexpr size_t kMaxQueuedJobs = 4096;

  // Returns false, and drops `job`, if the queue is full.
  [[nodiscard]] bool submit(std::move_only_function<void()> job) {
    if (queued_job_count_ >= kMaxQueuedJobs) return false;
    ++queued_job_count_;
    thread_.start(execute(std::move(job)));
    return true;
  }

  // Empty if the queue is full. `job` runs even if the caller is cancelled, so it must own what it uses.
  template <class Job, class T = std::invoke_result_t<Job>>
  Task<std::optional<T>> run(Job job) {
    const Handoff<T> result;
    Task<T> arrival = result.take();
    if (!submit([result, job = std::move(job)] { result.give(job()); })) co_return std::nullopt;
    co_return co_await arrival;
  }

 private:
  Task<> execute(std::move_only_function<void()> job) {
    job();
    --queued_job_count_;
    co_return;
  }

  std::atomic<size_t> queued_job_count_ = 0;
  LoopThread thread_;
};

}  // namespace postern::net
