#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/json.h"
#include "base/owned.h"
#include "base/result.h"

namespace postern {

// Takes lines from any thread, without waiting for the disk, and hands them to the supervisor on a thread of
// its own.
class Audit : Pinned {
 public:
  // With this much unwritten, requests are refused; with twice as much, lines are only counted.
  static constexpr size_t kLongestQueue = 16 << 20;
  // They are refused too while the supervisor has kept lines waiting for this long, as when it is stopped.
  static constexpr auto kLongestWait = std::chrono::seconds(2);

  struct Receipt {
    bool is_taken = false;  // then they will be written, if they have not been
    std::string failure;    // empty if all is on record
  };
  using Writer = std::function<Receipt(const std::string& lines)>;

  explicit Audit(Writer writer);
  // Writes what is left.
  ~Audit();

  // Gives the line's number.
  uint64_t write(const JsonObject& line) { return write(line.str()); }
  uint64_t write(std::string_view object);
  bool has_written(uint64_t line) const { return written_ >= line; }
  // While this is false, nothing may be forwarded.
  bool is_writable() const;

 private:
  void keep_writing();
  Status write_queued();

  Writer writer_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string queue_;
  std::string batch_;
  uint64_t queued_ = 0;
  uint64_t batched_ = 0;
  std::atomic<uint64_t> written_ = 0;
  uint64_t lost_ = 0;
  bool is_stopping_ = false;
  std::atomic<bool> is_failing_ = false;
  std::atomic<bool> is_behind_ = false;
  std::atomic<std::chrono::steady_clock::time_point> waiting_since_{};  // zero while no batch is out
  std::thread thread_;
};

}  // namespace postern
