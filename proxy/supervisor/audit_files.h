#pragma once

#include <array>
#include <map>
#include <mutex>

#include "proxy/report/audit_file.h"
#include "proxy/report/audit_reader.h"

namespace postern {

// What the console may read of the audit. Any thread may use it.
class AuditFiles : Pinned {
 public:
  // Of an audit that cannot be read again, twice this much is kept in memory.
  static constexpr size_t kCopySize = 8 << 20;

  // Without `has_others`, only this process's own files of the state folder count.
  AuditFiles(AuditTarget target, bool has_others) : target_(std::move(target)), has_others_(has_others) {}

  void copy(std::string_view lines);
  std::vector<AuditShelf::File> list();
  // Only one that the last list had.
  Fd open(const std::string& name) const;

 private:
  bool belongs(const Path& file) const;

  const AuditTarget target_;
  const bool has_others_;
  mutable std::mutex mutex_;
  std::array<Fd, 2> copies_;  // the newer first
  size_t copied_ = 0;
  std::map<std::string, Path> listed_;
};

}  // namespace postern
