#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "base/result.h"

namespace postern {

// All that reading a policy takes from outside. It is noted, so that a process which can open no file comes
// to the same settings.
class PolicyInputs {
 public:
  enum class Kind : char {
    kPolicy = 'p',
    kFile = 'f',
    kOptionalFile = 'o',  // empty if there is no such name
    kListing = 'l',       // the paths that a pattern matches, each with a line break after it
    kLastGood = 'g',      // of a team's file
    kMirrors = 'm',
    kBaseUrls = 'b',  // of the agents' model APIs
  };
  using Reader = std::function<Result<std::string>(Kind, const std::string& name)>;
  // From a kind and a name, to + and a text or - and an error.
  using Notes = std::map<std::string, std::string>;

  explicit PolicyInputs(Reader reader) : reader_(std::move(reader)) {}
  explicit PolicyInputs(Notes notes) : notes_(std::move(notes)) {}

  Result<std::string> read(Kind kind, const std::string& name);
  const Notes& notes() const { return notes_; }
  // The texts of those of a kind that could be read, by their names.
  std::map<std::string, std::string_view> all(Kind kind) const;

 private:
  Reader reader_;
  Notes notes_;
};

}  // namespace postern
