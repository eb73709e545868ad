#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/wall_time.h"

namespace postern {

// The audit's files, as far as they may be read.
struct AuditShelf {
  struct File {
    std::string name;
    WallTime modified;
  };

  std::function<std::vector<File>()> list;
  std::function<Fd(const std::string& name)> open;
};

// As the audit writes a time, so that texts compare as times do.
std::string audit_time(WallTime time);
std::string_view time_of(std::string_view line);
// The start of 1970 if it is none.
WallTime parse_audit_time(std::string_view text);

// Reads all of an audit's files backwards at once, a block at a time, always where the newest unread line is.
class AuditReader {
 public:
  // Lines from `before` on may be left out.
  AuditReader(const AuditShelf& shelf, WallTime before);

  // Every line after this time has been given. Empty once all have.
  std::string frontier() const;
  // Whole lines, the oldest first. Good until the next call.
  std::string_view next_block();
  // Whether a file could not be opened or read, so that lines may be missing.
  bool has_failed() const { return has_failed_; }

 private:
  struct Place {
    std::string time;  // no unread line is much newer
    std::string name;
    Fd file;
    uint64_t end = 0;

    bool operator<(const Place& other) const { return time < other.time; }
  };

  std::string_view read(const Fd& file, uint64_t begin, uint64_t end);
  uint64_t find_end(const Fd& file);

  const AuditShelf& shelf_;
  std::string before_;
  std::vector<Place> places_;  // a heap
  std::string block_;
  bool has_failed_ = false;
};

}  // namespace postern
