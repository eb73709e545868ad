#pragma once

#include <map>
#include <thread>
#include <vector>

#include "base/files.h"

namespace postern::sandbox {

// Reports entries that are made, written or removed in some directories. It misses those on a shared file
// system, so it only hastens a check that also runs on a timer or at the end.
class FolderWatch {
 public:
  // The user's editor needs watches too.
  static constexpr size_t kMostFolders = 8000;

  FolderWatch();

  void add(const Path& folder);
  // Like add(), but only while there are fewer than kMostFolders watches.
  void add_within_limit(const Path& directory);
  // False once a directory has gone without a watch, by that limit or the kernel's.
  bool is_complete() const { return is_complete_; }
  // Readable when there is something to take.
  int descriptor() const { return queue_.get(); }

  struct Changes {
    std::vector<Path> written;  // or moved there
    std::vector<Path> deleted;
    bool has_missed_some = false;
  };
  Changes take();
  // The kernel takes some milliseconds to end the watches. Only the destructor waits for that.
  void close_in_background();
  // For a forked process.
  void close() { queue_ = Fd(); }

 private:
  Fd queue_;
  std::map<int, Path> folders_;
  bool is_complete_ = true;
  std::jthread closer_;
};

}  // namespace postern::sandbox
