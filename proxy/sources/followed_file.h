#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "proxy/io/event.h"

namespace postern {

// The one rule for a file that may change: a change counts as seen only once it has been applied.
//
// It goes by stamps from stat, since inotify misses swapped links, as Kubernetes makes them, and shared file
// systems.
class FollowedFile : Pinned {
 public:
  static constexpr auto kInterval = std::chrono::milliseconds(200);

  // It counts among `failing` while its last change cannot be applied.
  explicit FollowedFile(size_t& failing, std::optional<std::string> applied = {})
      : failing_(failing), applied_(std::move(applied)) {}
  ~FollowedFile() { fail_with(""); }

  // Whether to read it now. It must have held still since the last call: half a file may be valid too.
  bool is_due(const std::string& stamp);
  // What became of the file with that last stamp. False if it is the failure that was known already.
  bool settle(const Status& outcome);
  // The same where reading it has shown what its stamp is made of.
  bool settle(const Status& outcome, std::string stamp) {
    if (outcome) seen_ = std::move(stamp);
    return settle(outcome);
  }

 private:
  void fail_with(const std::string& failure);

  size_t& failing_;
  std::optional<std::string> applied_;
  std::string seen_;
  std::string failure_;
  std::optional<net::Time> failing_since_;  // with this stamp
  net::Time next_try_;
};

}  // namespace postern
