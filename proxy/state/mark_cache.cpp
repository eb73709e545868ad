#include "proxy/state/mark_cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "proxy/state/marks.h"

namespace postern::state {

MarkCache::~MarkCache() {
  state_.submit([this](Store& /*store*/) { watch_ = nullptr; });
  state_.finish_jobs();
}

void MarkCache::on_change(std::function<void()> changed) {
  const std::lock_guard lock(mutex_);
  changed_ = std::move(changed);
}

void MarkCache::follow() {
  state_.submit([this](Store& /*store*/) {
    if (watch_) return;
    watch_ = state_.watch_large(kMarks, std::bind_front(&MarkCache::apply_entries, this, true),
                                std::bind_front(&MarkCache::apply_entries, this, false));
  });
}

void MarkCache::apply_entries(bool is_complete, const Entries& entries) {
  const std::lock_guard lock(mutex_);
  if (is_complete) marks_.clear();
  for (const auto& [bearer, value] : entries) {
    if (Marks labels = parse_marks(value); labels.empty()) {
      marks_.erase(bearer);
    } else {
      marks_[bearer] = std::move(labels);
    }
  }
  if (changed_) changed_();
}

// So that the agent's open requests are evaluated again without waiting for the store.
void MarkCache::add_pending_marks(const std::string& bearer, const Marks& labels) {
  const std::lock_guard lock(mutex_);
  Marks& cached = marks_[bearer];
  for (const std::string& label : labels) {
    if (!std::ranges::contains(cached, label)) cached.push_back(label);
  }
  std::ranges::sort(cached);
  if (changed_) changed_();
}

net::Task<Status> MarkCache::catch_up() {
  follow();
  return state_.catch_up();
}

Marks MarkCache::marks_of(const Agent& agent) const {
  const std::lock_guard lock(mutex_);
  const auto found = marks_.find(agent.bearer);
  return found == marks_.end() ? Marks() : found->second;
}

net::Task<Status> MarkCache::mark(std::string bearer, Marks labels) {
  follow();
  const auto job = [this, bearer = std::move(bearer), labels = std::move(labels)](Store& /*store*/) {
    Status written =
        state_.write_with_retry(fmt::format("mark {} {}", fmt::join(labels, ","), bearer),
                                [bearer, labels](Store& store) { return add_marks(store, bearer, labels); });
    if (!written) add_pending_marks(bearer, labels);
    return written;
  };
  net::Task<Status> marking = state_.ask(job);
  const Status marked = co_await marking;
  if (!marked) co_return marked;
  co_return co_await state_.catch_up();
}

}  // namespace postern::state
