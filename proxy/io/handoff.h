#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "proxy/io/loop.h"

namespace postern::net {

// A value that any thread gives to a coroutine. Copies are handles on the same hand-over, and the
// coroutine may be destroyed before it comes.
template <class T>
class Handoff {
 public:
  // On the thread that will wait.
  Handoff() : shared_(std::make_shared<Shared>()) { shared_->loop = &Loop::current(); }

  // It arrives after whatever this thread has posted to that loop before.
  void give(T value) const {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->loop == nullptr) return;
    shared_->loop->post([shared = shared_, given = std::move(value)] mutable {
      shared->value.emplace(std::move(given));
      shared->arrived.notify();
    });
  }

  Task<T> take() const { return await(std::make_unique<Interest>(shared_)); }

 private:
  struct Shared {
    std::mutex mutex;
    Loop* loop = nullptr;  // none once nobody waits, since the loop may then end
    std::optional<T> value;
    Event arrived;
  };

  struct Interest : Pinned {
    explicit Interest(std::shared_ptr<Shared> in) : shared(std::move(in)) {}
    ~Interest() {
      const std::lock_guard lock(shared->mutex);
      shared->loop = nullptr;
    }
    std::shared_ptr<Shared> shared;
  };

  static Task<T> await(std::unique_ptr<Interest> interest) {
    while (!interest->shared->value) co_await interest->shared->arrived.wait();
    co_return std::move(*interest->shared->value);
  }

  std::shared_ptr<Shared> shared_;
};

template <class T>
Task<> deliver(Task<T> task, std::optional<T>& result) {
  Task<T> running = std::move(task);
  T value = co_await running;
  result.emplace(std::move(value));
}

// Runs a task to its end on a loop of its own, for code that is free to block.
template <class Maker>
auto block_on(Maker make_task) {
  std::optional<decltype(make_task().take())> result;
  const auto main = [&]() -> Task<> {
    Task<> work = deliver(make_task(), result);
    co_await work;
  };
  Loop().run(main());
  return std::move(*result);
}

}  // namespace postern::net
