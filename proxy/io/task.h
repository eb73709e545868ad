#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <span>
#include <utility>

#include "base/block_cache.h"
#include "proxy/io/event.h"

namespace postern::net {
namespace detail {

template <class T>
struct Outcome {
  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }

  std::optional<T> value;
};

template <>
struct Outcome<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

// A coroutine, which runs once it is awaited or started. Destroying it cancels it where it waits, and
// all that it awaits with it; so no operation needs a time-out or a cancellation path of its own.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct Finish : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept {
      promise_type& promise = self.promise();
      if (promise.done != nullptr) promise.done->notify();
      return promise.awaiter;
    }
  };

  struct promise_type : detail::Outcome<T> {
    static void* operator new(size_t size) { return take_block(size); }  // NOLINT(misc-new-delete-overloads)
    static void operator delete(void* frame, size_t size) { give_back_block(frame, size); }

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void unhandled_exception() { std::terminate(); }

    std::coroutine_handle<> awaiter = std::noop_coroutine();
    Event* done = nullptr;
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    const Task old(std::exchange(handle_, std::exchange(other.handle_, nullptr)));
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  // Runs it beside the caller, up to its first wait. `done` must outlive it.
  void start(Event* done = nullptr) {
    handle_.promise().done = done;
    handle_.resume();
  }
  bool done() const { return handle_.done(); }
  const auto& result() const { return *handle_.promise().value; }
  T take() { return handle_.promise().take(); }

  // One that ends without waiting returns like a call, so loops of them do not deepen the stack.
  bool await_ready() {
    start();
    return done();
  }
  void await_suspend(std::coroutine_handle<> awaiter) { handle_.promise().awaiter = awaiter; }
  T await_resume() { return take(); }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// What `task` gives, or nothing if `limit` passes first.
template <class T>
Task<std::optional<T>> within(Clock::duration limit, Task<T> task) {
  Event done;
  Task<T> running = std::move(task);
  running.start(&done);
  if (!running.done()) co_await done.wait(Clock::now() + limit);
  if (!running.done()) co_return std::nullopt;
  co_return running.take();
}

// What the first to end gives. The others are cancelled, or never started.
template <class T>
Task<T> first_of(std::span<Task<T>> tasks) {
  Event done;
  Task<T>* winner = nullptr;
  for (size_t started = 0; winner == nullptr;) {
    if (started < tasks.size()) {
      tasks[started++].start(&done);
    } else {
      co_await done.wait();
    }
    for (size_t i = started; i-- > 0;) {
      if (tasks[i].done()) winner = &tasks[i];
    }
  }
  T result = winner->take();
  for (Task<T>& task : tasks) task = Task<T>();
  co_return result;
}

}  // namespace postern::net
