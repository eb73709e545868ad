#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/files.h"

namespace postern {

// A file that a command was given, by name or through a directory.
struct AuditPath {
  using Id = std::pair<dev_t, ino_t>;

  std::string name;  // `-` is standard input
  Id id;
  std::string version;  // changes whenever a regular file does
  bool is_regular = false;
  bool is_from_directory = false;

  bool can_reopen() const { return is_regular && name != "-"; }
  // Whether it may be skipped if it holds no audit record, as a README beside the audits does.
  bool may_be_unrelated() const;
  Result<Fd> open() const;
};

struct AuditListing {
  std::vector<AuditPath> files;
  std::vector<std::string> errors;  // each names its path
};

// Expands directories recursively, in the order of their names and without entries that start with a dot.
// A file that is reached twice is listed once.
AuditListing list_audit_paths(const std::vector<std::string>& names);

// Whether `line` looks like an audit record or a part of one, rather than like other output in a log.
bool resembles_audit_record(std::string_view line);

}  // namespace postern
