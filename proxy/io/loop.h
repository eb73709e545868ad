#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/files.h"
#include "proxy/io/task.h"

namespace postern::net {

// One thread's epoll, and the coroutines that wait on it.
class Loop : Pinned {
 public:
  // Throws SetupError.
  Loop();

  // The loop that this thread is running.
  static Loop& current();

  // Returns when `main` has ended.
  void run(Task<> main);
  // Has the loop's thread call `work`. Any thread may ask.
  void post(std::move_only_function<void()> work);

  Agenda& agenda() { return agenda_; }
  // The waits that have ended, in the order in which their coroutines go on.
  Link& ready() { return ready_; }

 private:
  friend class Descriptor;

  void resume_due();
  void poll();
  void run_posted();

  Fd epoll_;
  Fd doorbell_;
  Link ready_;
  Agenda agenda_;
  Time polled_at_ = Time::min();

  std::mutex mutex_;
  std::vector<std::move_only_function<void()>> posted_;
};

// A non-blocking descriptor that the current loop watches. A wait may end early, so try and wait again.
class Descriptor {
 public:
  explicit Descriptor(Fd fd);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int get() const { return fd_.get(); }
  Wait readable(Time deadline = kNever);
  Wait writable();

 private:
  friend class Loop;
  struct Watch;

  Fd fd_;
  std::unique_ptr<Watch> watch_;
};

}  // namespace postern::net
