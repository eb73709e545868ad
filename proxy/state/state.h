#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/keys.h"
#include "policy/rules/refusal.h"
#include "proxy/io/handoff.h"
#include "proxy/state/store.h"

namespace postern::state {

class RestoringStore;

// A store, and the thread that waits for it so that no other has to. Any thread may use it.
class State : Pinned {
 public:
  static constexpr auto kPollInterval = std::chrono::milliseconds(150);

  // Secrets in it are sealed with `keys`.
  State(std::unique_ptr<Backend> backend, Keys keys);
  // Finishes what has been submitted.
  ~State();

  Keys keys() const;
  void set_keys(Keys keys);

  // Jobs run in order.
  void submit(std::function<void(Store&)> job);

  // This one runs with the next poll, or when the state is closed.
  void submit_later(std::function<void(Store&)> job);

  // A write that must not be lost. It may run again until the State is destroyed, so it must own what it
  // uses.
  using Write = std::function<Status(Store&)>;
  // Runs `write` and returns its result. If that is an error, `write` is retried with each poll, and health()
  // is an error until it has succeeded. It replaces a pending write with the same `id`. Call it only from a
  // job.
  Status write_with_retry(const std::string& id, Write write);
  // Submits a job that does the same.
  void submit_write(std::string id, Write write);

  // The job runs even if the caller is gone by then, so it must own what it uses.
  template <class Job>
  net::Task<std::invoke_result_t<Job, Store&>> ask(Job job) {
    const net::Handoff<std::invoke_result_t<Job, Store&>> result;
    submit([result, job = std::move(job)](Store& store) { result.give(job(store)); });
    return result.take();
  }

  // While the result lives, `changed` is called on the state's thread soon after any process changes the
  // table. The store is left alone while no watch is worth a poll.
  [[nodiscard]] std::shared_ptr<void> watch(const Table& table, std::function<void(const Entries&)> changed,
                                            bool is_worth_a_poll = true);
  // For a large table. Mostly `patched` is called instead, with only the entries that have changed. A deleted
  // entry has an empty value.
  [[nodiscard]] std::shared_ptr<void> watch_large(const Table& table,
                                                  std::function<void(const Entries&)> changed,
                                                  std::function<void(const Entries&)> patched);
  // Calls `then` on the state's thread, once the watchers have heard of every change before this call.
  void catch_up(std::function<void(const Status&)> then);
  net::Task<Status> catch_up();
  // Blocks until the jobs before it have run.
  void finish_jobs();

  // An error while the store cannot be read or written, or a write is pending.
  Status health() const;
  // Since when the watchers may have missed changes, if they may.
  std::optional<net::Time> stale_since() const;

 private:
  struct Watcher {
    Table table;
    std::function<void(const Entries&)> changed;
    bool is_worth_a_poll = true;
    std::function<void(const Entries&)> patched;
    std::optional<std::string> revision;
    net::Time next_listing;  // which is how it learns what has expired
  };

  void work();
  void poll();
  Status retry_pending_writes();
  void set_health(Status health);
  std::shared_ptr<void> add(Watcher watcher);
  Status tell_watchers();
  Status tell(Watcher& watcher, const std::string& revision);

  // Only the state's thread uses these four.
  std::unique_ptr<RestoringStore> store_;
  std::map<std::string, Write> pending_writes_;
  Status maintenance_status_ = Ok{};
  net::Time maintained_at_;

  mutable std::mutex mutex_;
  Keys keys_;
  std::condition_variable woken_;
  std::deque<std::function<void(Store&)>> jobs_;
  std::vector<std::function<void(Store&)>> later_jobs_;
  Status health_ = Ok{};
  net::Time healthy_at_;
  bool is_stopping_ = false;
  std::mutex watchers_mutex_;
  std::list<Watcher> watchers_;
  std::thread thread_;
};

Refusal unavailable(const Error& cause);

}  // namespace postern::state
