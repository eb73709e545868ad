#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/inspect/gram_filter.h"
#include "policy/inspect/prefix_set.h"

namespace postern {

// Many fixed strings, all searched for at once. Any thread may use it.
//
// The text is sampled at every second byte, or every fourth if all literals are long. Each literal has so
// many of its grams in a filter that one is sampled wherever it stands. Unlike an automaton, that takes no
// time to build, which matters since secrets change while the proxy runs.
class Literals {
 public:
  enum class Case : uint8_t { kExact, kAny };
  struct Hit {
    size_t literal;  // its index in the constructor's list
    size_t begin;
    size_t end;
  };

  Literals() = default;
  Literals(std::vector<std::string> literals, Case letter_case);

  // In the order of their ends, and then of the list.
  std::vector<Hit> find(std::string_view text) const;
  // The length of the longest end of `text` that more text could complete into a literal.
  size_t unfinished(std::string_view text) const;

 private:
  struct Entry {
    uint32_t hash;
    uint32_t literal;
    int32_t offset;  // of the gram in the literal. It may reach one byte beyond either end
  };

  std::vector<Entry> choose_grams() const;
  void index(const std::vector<Entry>& entries);
  void confirm(std::string_view text, size_t literal, size_t begin, std::vector<Hit>& hits) const;

  std::vector<std::string> literals_;
  Case case_ = Case::kExact;
  size_t stride_ = Gram::kSize;
  std::vector<size_t> tiny_;  // those that are too short for a gram

  GramFilter filter_;
  std::vector<Entry> entries_;         // by their word in the filter
  std::vector<uint32_t> first_entry_;  // of each word, and one more
  PrefixSet prefix_set_;
};

}  // namespace postern
