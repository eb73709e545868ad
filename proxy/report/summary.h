#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "policy/rules/suggestions.h"
#include "proxy/report/record.h"

namespace postern {

// What was refused, redacted and used during one `postern run`, for the person who started it.
class Summary {
 public:
  static constexpr size_t kMostLines = 12;
  static constexpr size_t kMostRemembered = 500;  // of hosts, of secrets, and of each line's requests

  // Any thread may call it.
  void add(const Record& record, const Verdict& outcome);
  // Empty if there is nothing to tell.
  std::string text() const;
  // The same for the tokens of models.
  std::string usage() const;

 private:
  // Refusals of one kind, with one method, at one place.
  struct Line {
    Reason reason;
    std::string place;
    std::string path;  // the first
    std::string advice;
    std::string host_of_handshake;  // if it is about a connection that had no request
    size_t count = 0;
  };

  void add_refusal(const Record& record, const Refusal& refusal);
  std::string advice_for(const Line& line) const;
  std::string refusals() const;
  std::string redactions() const;
  std::string format_removed_tools() const;

  mutable std::mutex mutex_;
  std::vector<Line> lines_;
  std::map<std::string, Suggestions> suggestions_;  // by the lines' places
  size_t unlisted_ = 0;
  models::Tokens tokens_;
  std::set<std::string> hosts_asked_;
  std::set<std::string> removed_tools_;
  std::map<std::string, std::string> redacted_;  // by fingerprint
};

}  // namespace postern
