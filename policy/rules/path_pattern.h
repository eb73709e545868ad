#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "policy/rules/readings.h"

namespace postern {

// A path in which `*` stays within a segment and `**` spans any number of them.
class PathPattern {
 public:
  static Result<PathPattern> parse(std::string_view text);

  // Under every reading: what an `allow` needs.
  bool holds_for(const Readings& paths) const;
  // Under any reading, whatever the letter case or the trailing slash: what a `deny` needs.
  bool touches(const Readings& paths) const;
  // Whether it matches all that `other` does. May say no when the truth is yes.
  bool covers(const PathPattern& other) const;
  // Its segments without a wildcard. A pattern covers only those that have all of these, in this order.
  std::vector<std::string_view> literal_segments() const;
  // For each of its readings, some keys. Any path that the reading holds for or touches has all of them.
  std::vector<std::vector<std::string>> keys() const;
  // In lower case: each start of whole segments, up to that length, and each segment after a star.
  static std::vector<std::string> keys_of(std::string_view path, size_t longest);

 private:
  using Glob = std::vector<std::string>;

  // The pattern's own readings, so that a rule can name a path such as `/@scope%2fname`.
  std::vector<Glob> globs_;
};

}  // namespace postern
