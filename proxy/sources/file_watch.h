#pragma once

#include <functional>
#include <map>
#include <set>

#include "policy/policy.h"
#include "proxy/sources/followed_file.h"

namespace postern {

// Follows the files that a policy's values come from.
class FileWatch {
 public:
  // Puts new values in force.
  using Apply = std::function<Status(Secrets)>;

  explicit FileWatch(size_t& failing) : failing_(failing) {}

  void look(const std::function<std::shared_ptr<const Policy>()>& latest, const Apply& apply);

 private:
  void take(const std::set<Path>& changed, const Policy& policy, const Apply& apply);

  size_t& failing_;
  std::map<Path, FollowedFile> files_;
  std::shared_ptr<const Settings> settings_;
};

}  // namespace postern
