#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "policy/rules/agent.h"
#include "proxy/state/state.h"

namespace postern::state {

// The agents' marks, kept at hand. Any thread may use it.
class MarkCache : Pinned {
 public:
  explicit MarkCache(State& state) : state_(state) {}
  ~MarkCache();

  // `changed` is called on the state's thread, until it is replaced.
  void on_change(std::function<void()> changed);
  // Starts to watch the table. catch_up() does that too.
  void follow();
  // Ends once marks_of() knows every mark that had been given before the call.
  net::Task<Status> catch_up();
  Marks marks_of(const Agent& agent) const;
  // Ends once marks_of() has `labels`. After an error they apply in this process, and the write is retried.
  net::Task<Status> mark(std::string bearer, Marks labels);

 private:
  void apply_entries(bool is_complete, const Entries& entries);
  void add_pending_marks(const std::string& bearer, const Marks& labels);

  State& state_;
  std::shared_ptr<void> watch_;

  mutable std::mutex mutex_;
  std::function<void()> changed_;
  std::map<std::string, Marks> marks_;  // by bearer
};

}  // namespace postern::state
