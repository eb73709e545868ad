#pragma once

#include <map>
#include <string>
#include <vector>

#include "policy/config/source.h"
#include "proxy/io/task.h"

namespace postern {

// Reaches the person at a run's machine, by every way there is but the agent's own terminal. Its tasks must
// all run on one loop.
class Desk {
 public:
  // `watch_command` is empty if it is not safe to run.
  Desk(CommandPlace place, std::vector<std::string> watch_command)
      : place_(std::move(place)), watch_command_(std::move(watch_command)) {}

  net::Task<> show_notification(std::string title, std::string text);
  net::Task<> show_popup();
  net::Task<> show_in_tmux(std::string text);

 private:
  net::Task<bool> run(std::vector<std::string> command, Duration timeout) const;

  CommandPlace place_;
  std::vector<std::string> watch_command_;
  std::map<std::string, net::Time> next_notification_;  // by title
  bool has_popup_ = false;
};

}  // namespace postern
