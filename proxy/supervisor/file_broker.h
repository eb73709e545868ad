#pragma once

#include <map>
#include <mutex>

#include "proxy/confine/messages.h"

namespace postern {

// The only files that the proxy can open: the resolver's settings, the roots that it trusts, and its
// database. Any thread may use it.
class FileBroker : Pinned {
 public:
  // `database` is empty if there is none.
  void set_database(std::string database);
  // Such a file may hold a key as well, so the proxy gets a copy of its certificates. Throws SetupError.
  void set_roots(const std::vector<Path>& files);

  // Until the proxy has gone.
  void serve(const Fd& socket) const;
  // Gives no descriptor for kUnlink, and an errno for what fails.
  Result<Fd, int> call(const std::string& path, int flags) const;

 private:
  mutable std::mutex mutex_;
  std::string database_;
  std::map<std::string, std::string> roots_;
};

}  // namespace postern
