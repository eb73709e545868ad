#include "proxy/io/loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

namespace postern::net {
namespace {

thread_local Loop* running = nullptr;

}  // namespace

// The kernel reports by level, and goes on being asked until a report finds nobody waiting. So a connection
// that is served steadily costs no system call but its reads and writes.
struct Descriptor::Watch {
  explicit Watch(int watched) : fd(watched) {}
  ~Watch() { ask_for(0); }

  Wait wait(Event& ready, uint32_t readiness, Time deadline) {
    // Where the kernel has no room for one more watch, the caller polls until it has.
    constexpr auto kPollInterval = std::chrono::milliseconds(50);
    if (asked == 0) epoll = Loop::current().epoll_.get();
    return ready.wait(ask_for(asked | readiness) ? deadline : Clock::now() + kPollInterval);
  }

  void report(uint32_t events) {
    uint32_t wanted = asked;
    for (const auto& [ready, readiness] : {std::pair{&reading, EPOLLIN}, {&writing, EPOLLOUT}}) {
      if ((events & (readiness | EPOLLERR | EPOLLHUP)) == 0) continue;
      if (!ready->has_waiters()) wanted &= ~readiness;
      ready->notify();
    }
    ask_for(wanted);
  }

  bool ask_for(uint32_t wanted) {
    if (wanted == asked) return true;
    const int change = asked == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    epoll_event event{wanted, {this}};
    if (epoll_ctl(epoll, wanted == 0 ? EPOLL_CTL_DEL : change, fd, &event) != 0) return false;
    asked = wanted;
    return true;
  }

  const int fd;
  int epoll = -1;
  uint32_t asked = 0;
  Event reading;
  Event writing;
};

Descriptor::Descriptor(Fd fd) : fd_(std::move(fd)), watch_(std::make_unique<Watch>(fd_.get())) {}
Descriptor::Descriptor(Descriptor&& other) noexcept = default;
Descriptor::~Descriptor() = default;

Wait Descriptor::readable(Time deadline) {
  return watch_->wait(watch_->reading, EPOLLIN, deadline);
}

Wait Descriptor::writable() {
  return watch_->wait(watch_->writing, EPOLLOUT, kNever);
}

Loop::Loop() : epoll_(epoll_create1(EPOLL_CLOEXEC)), doorbell_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  epoll_event rung{EPOLLIN, {nullptr}};
  require(epoll_ && doorbell_ && epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, doorbell_.get(), &rung) == 0,
          "cannot make an event loop");
}

Loop& Loop::current() {
  invariant(running != nullptr, "this thread runs a loop");
  return *running;
}

void Loop::run(Task<> main) {
  Loop* const outer = std::exchange(running, this);
  main.start();
  for (resume_due(); !main.done(); resume_due()) poll();
  main = Task<>();
  running = outer;
}

void Loop::post(std::move_only_function<void()> work) {
  const std::lock_guard lock(mutex_);
  if (posted_.empty()) eventfd_write(doorbell_.get(), 1);
  posted_.push_back(std::move(work));
}

// A time counts as past only once a poll has followed it, so a coroutine that yields lets the sockets in.
// Many that yield get only as long as the sockets have had, so that a small request waits for few of them.
void Loop::resume_due() {
  constexpr Clock::duration kShortestShare = std::chrono::microseconds(200);
  std::optional<Time> share_end;
  while (true) {
    Wait* wait = ready_.is_alone() ? nullptr : static_cast<Wait*>(ready_.next());
    if (wait == nullptr) {
      if (agenda_.empty() || agenda_.begin()->first >= polled_at_) return;
      const Time now = Clock::now();
      if (!share_end) share_end = now + std::max(kShortestShare, now - polled_at_);
      if (now > *share_end) return;
      wait = agenda_.begin()->second;
    }
    wait->withdraw();
    wait->coroutine_.resume();
  }
}

// No coroutine runs while the reports are dealt out, so none of their watches can go meanwhile.
void Loop::poll() {
  constexpr std::chrono::milliseconds kLongestSleep = std::chrono::hours(1);
  const Time now = Clock::now();
  const Time due =
      std::clamp<Time>(agenda_.empty() ? kNever : agenda_.begin()->first, now, now + kLongestSleep);
  const auto timeout = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(due - now).count());

  std::array<epoll_event, 128> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), timeout);
  polled_at_ = Clock::now();
  bool has_rung = false;
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    has_rung = has_rung || event.data.ptr == nullptr;
    if (event.data.ptr != nullptr) static_cast<Descriptor::Watch*>(event.data.ptr)->report(event.events);
  }
  if (has_rung) run_posted();
}

void Loop::run_posted() {
  eventfd_t rings = 0;
  eventfd_read(doorbell_.get(), &rings);
  std::unique_lock lock(mutex_);
  std::vector<std::move_only_function<void()>> batch = std::exchange(posted_, {});
  lock.unlock();
  for (std::move_only_function<void()>& work : batch) work();
}

}  // namespace postern::net
