#include "proxy/state/state.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>

#include "proxy/state/restoring_store.h"
#include "proxy/state/revision.h"

namespace postern::state {

State::State(std::unique_ptr<Backend> backend, Keys keys)
    : store_(std::make_unique<RestoringStore>(std::move(backend))),
      keys_(std::move(keys)),
      thread_([this] { work(); }) {}

State::~State() {
  submit([this](Store& /*store*/) { is_stopping_ = true; });
  thread_.join();
}

Keys State::keys() const {
  const std::lock_guard lock(mutex_);
  return keys_;
}

void State::set_keys(Keys keys) {
  const std::lock_guard lock(mutex_);
  keys_ = std::move(keys);
}

void State::submit(std::function<void(Store&)> job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  woken_.notify_one();
}

void State::submit_later(std::function<void(Store&)> job) {
  const std::lock_guard lock(mutex_);
  later_jobs_.push_back(std::move(job));
}

Status State::write_with_retry(const std::string& id, Write write) {
  Status written = write(*store_);
  if (written) {
    pending_writes_.erase(id);
  } else {
    pending_writes_.insert_or_assign(id, std::move(write));
    set_health(maintenance_status_ = written);
  }
  return written;
}

void State::submit_write(std::string id, Write write) {
  submit([this, id = std::move(id), write = std::move(write)](Store& /*store*/) {
    if (const Status written = write_with_retry(id, write); !written)
      spdlog::debug("a write to the store is pending: {}", written.error().message);
  });
}

Status State::retry_pending_writes() {
  while (!pending_writes_.empty()) {
    if (Status written = pending_writes_.begin()->second(*store_); !written) return written;
    pending_writes_.erase(pending_writes_.begin());
  }
  return Ok{};
}

std::shared_ptr<void> State::watch(const Table& table, std::function<void(const Entries&)> changed,
                                   bool is_worth_a_poll) {
  return add({.table = table, .changed = std::move(changed), .is_worth_a_poll = is_worth_a_poll});
}

std::shared_ptr<void> State::watch_large(const Table& table, std::function<void(const Entries&)> changed,
                                         std::function<void(const Entries&)> patched) {
  return add({.table = table, .changed = std::move(changed), .patched = std::move(patched)});
}

std::shared_ptr<void> State::add(Watcher watcher) {
  const std::lock_guard lock(watchers_mutex_);
  const auto position = watchers_.insert(watchers_.end(), std::move(watcher));
  return {&*position, [this, position](const void* /*watcher*/) {
            const std::lock_guard guard(watchers_mutex_);
            watchers_.erase(position);
          }};
}

void State::catch_up(std::function<void(const Status&)> then) {
  submit([this, then = std::move(then)](Store& /*store*/) {
    poll();
    then(health());
  });
}

net::Task<Status> State::catch_up() {
  return ask([this](Store& /*store*/) {
    poll();
    return health();
  });
}

void State::finish_jobs() {
  const auto done = std::make_shared<std::promise<void>>();
  submit([done](Store& /*store*/) { done->set_value(); });
  done->get_future().wait();
}

std::optional<net::Time> State::stale_since() const {
  const std::lock_guard lock(mutex_);
  return health_ ? std::nullopt : std::optional(healthy_at_);
}

Status State::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

void State::work() {
  for (net::Time next_poll = net::Clock::now() + kPollInterval; !is_stopping_;) {
    std::function<void(Store&)> job;
    if (std::unique_lock lock(mutex_); woken_.wait_until(lock, next_poll, [&] { return !jobs_.empty(); })) {
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    if (job) job(*store_);
    if (!store_->get_status()) set_health(store_->get_status());
    if (net::Clock::now() < next_poll && !is_stopping_) continue;
    std::vector<std::function<void(Store&)>> due;
    {
      const std::lock_guard lock(mutex_);
      due.swap(later_jobs_);
    }
    for (const auto& later : due) later(*store_);
    if (!is_stopping_) poll();
    next_poll = net::Clock::now() + kPollInterval;
  }
  if (const Status written = retry_pending_writes(); !written)
    spdlog::error("stopping with {} writes that the store has not accepted: {}", pending_writes_.size(),
                  written.error().message);
}

void State::poll() {
  // Requests call poll() too, so the work beyond reading the revisions is limited by time.
  constexpr auto kMaintenanceInterval = std::chrono::milliseconds(400);
  constexpr auto kRetryInterval = std::chrono::milliseconds(100);
  Status status = tell_watchers();
  if (status && net::Clock::now() >= maintained_at_ + (health() ? kMaintenanceInterval : kRetryInterval)) {
    maintenance_status_ = store_->maintain();
    if (maintenance_status_) maintenance_status_ = retry_pending_writes();
    if (maintenance_status_) status = tell_watchers();
    maintained_at_ = net::Clock::now();
  }
  if (status) status = store_->get_status();
  set_health(status ? maintenance_status_ : status);
}

void State::set_health(Status health) {
  const std::lock_guard lock(mutex_);
  if (!health && health_)
    spdlog::error("the state is unavailable, and what needs it is refused: {}", health.error().message);
  if (health && !health_) spdlog::info("the state is available again");
  if (health) healthy_at_ = net::Clock::now();
  health_ = std::move(health);
}

Status State::tell_watchers() {
  const std::lock_guard lock(watchers_mutex_);
  if (std::ranges::none_of(watchers_, &Watcher::is_worth_a_poll)) return Ok{};
  Result<Entries> revisions = store_->revisions();
  if (!revisions) return revisions.error();
  for (Watcher& watcher : watchers_) {
    const std::string& revision = (*revisions)[std::string(watcher.table.name)];
    const bool is_listing_due = watcher.patched && net::Clock::now() >= watcher.next_listing;
    if (watcher.revision == revision && !is_listing_due) continue;
    if (Status told = tell(watcher, revision); !told) return told;
    watcher.revision = revision;
  }
  return Ok{};
}

Status State::tell(Watcher& watcher, const std::string& revision) {
  // Without a revision a change can go unnoticed: Redis may have evicted the revisions before and after it.
  const auto listing_interval = std::chrono::seconds(revision.empty() ? 5 : 600);
  const bool may_patch = watcher.patched && watcher.revision && net::Clock::now() < watcher.next_listing;
  if (const auto keys = may_patch ? keys_changed(revision, *watcher.revision) : std::nullopt) {
    Entries changes;
    for (const std::string& key : *keys) {
      Result<std::string> value = store_->get(watcher.table, key);
      if (!value) return value.error();
      changes[key] = std::move(*value);
    }
    watcher.patched(changes);
    return Ok{};
  }
  const Result<Entries> entries = store_->list(watcher.table);
  if (!entries) return entries.error();
  watcher.next_listing = net::Clock::now() + listing_interval;
  watcher.changed(*entries);
  return Ok{};
}

Refusal unavailable(const Error& cause) {
  return {Reason::kStateUnavailable,
          fmt::format("The request needs Postern's state, which cannot be used: {}.", cause.message),
          "Try again later. Postern recovers by itself once the store is back."};
}

}  // namespace postern::state
