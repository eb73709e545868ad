#pragma once

#include <mutex>

#include "proxy/report/audit.h"
#include "proxy/report/audit_file.h"

namespace postern {

// The supervisor's end of the audit. Any thread may use it.
class AuditWriter : Pinned {
 public:
  // Throws SetupError unless the first line can be written.
  AuditWriter(AuditTarget target, const Keys& keys, std::string_view replica);
  // Writes the closing record.
  ~AuditWriter();

  // The proxy's lines. In place of one that is not such a line, or that only the supervisor may write, the
  // audit says that there was one.
  Audit::Receipt take(std::string_view lines);
  void write(const JsonObject& event);

  // These are AuditFile's.
  void sign_if_due();
  void use(const Keys& keys);
  // Unless the audit is a file that can be read again. Says whether it will copy.
  bool copy_to(std::function<void(std::string_view)> copy);

 private:
  std::mutex mutex_;
  AuditFile file_;
};

}  // namespace postern
