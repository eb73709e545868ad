#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/json_value.h"
#include "proxy/report/audit_paths.h"
#include "proxy/report/line_set.h"

namespace postern {

// The records of the audits that a command was given: files, directories, gzip and `-`.
class AuditInput : Pinned {
 public:
  struct Options {
    bool follows = false;       // read_records() will be called repeatedly, for what has been appended
    bool may_be_empty = false;  // finding no record at all is not an error
  };
  // A record is one JSON object without whitespace, so field_of() can read it.
  using Filter = std::function<bool(std::string_view record)>;
  using Visitor = std::function<void(std::string_view record)>;

  AuditInput(std::vector<std::string> names, Options options);
  ~AuditInput();

  // Visits each available record that `is_selected` accepts, once however often it occurs. The files are
  // merged by time, oldest first. A faulty input does not stop the others; see take_errors(). Throws
  // SetupError if there are errors and no record could be read.
  void read_records(const Filter& is_selected, const Visitor& visit);

  // Whether a later read_records() may find more.
  bool can_grow() const;
  // The errors that have not been taken yet, one for each faulty input.
  std::vector<std::string> take_errors() { return std::exchange(errors_, {}); }
  // Throws SetupError unless every input has been read completely.
  void require_complete();

 private:
  class Source;
  using Sources = std::vector<std::unique_ptr<Source>>;

  Sources open_sources();
  void retire_source(std::unique_ptr<Source> source);
  void add_error(const std::string& message);

  std::vector<std::string> names_;
  Options options_;
  bool is_first_pass_ = true;
  bool has_record_ = false;
  LineSet visited_records_;
  std::map<AuditPath::Id, std::unique_ptr<Source>> growing_sources_;
  std::map<AuditPath::Id, std::string> finished_versions_;
  std::set<std::string> reported_errors_;
  std::vector<std::string> errors_;
};

// Throws SetupError if the record was corrupted between its start and its `chain`.
JsonValue parse_audit_record(std::string_view record);

inline bool is_decision_record(std::string_view record) {
  return record.contains(R"("decision":")");
}

}  // namespace postern
