#pragma once

#include <map>

#include "base/json.h"
#include "proxy/report/audit_reader.h"

namespace postern {

// What the console asks of the audit. docs/reference/admin.md has the parameters.
class AuditSearch {
 public:
  using Parameters = std::map<std::string, std::string, std::less<>>;

  // It sees only the lines of `profiles`, if there are any.
  static Result<AuditSearch> make(const Parameters& parameters, std::vector<std::string> profiles);

  // These block. Each answers within about a second, and says how far back it has come.
  JsonObject page(const AuditShelf& shelf) const;
  JsonObject totals(const AuditShelf& shelf) const;
  // The latest decisions and refusals, and the recent traffic.
  JsonObject activity(const AuditShelf& shelf) const;

 private:
  struct Found {
    std::vector<std::string> lines;  // the newest first
    std::string next;                // empty if there are no more
    bool has_failed = false;         // a file could not be read
  };

  Status take(std::string_view name, const std::string& value);
  Status take_time(std::string_view name, const std::string& value);
  bool matches(std::string_view line) const;
  struct Coverage {
    std::string frontier;     // all later lines have been visited; empty if the whole range has
    bool has_failed = false;  // a file could not be read
  };
  Coverage visit(const AuditShelf& shelf, const std::function<void(std::string_view)>& see,
                 const std::function<bool(std::string_view frontier)>& has_enough) const;
  Found find(const AuditShelf& shelf) const;

  std::vector<std::string> needles_;  // each stands in a line that matches
  Parameters parts_;                  // of fields
  std::vector<std::string> profiles_;
  bool wants_events_ = false;
  bool wants_notable_ = false;
  std::string since_;
  std::string before_;  // a time, and perhaps the rest of a line's key
  size_t limit_ = 50;
};

}  // namespace postern
