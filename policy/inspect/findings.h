#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "policy/inspect/finder.h"
#include "policy/rules/refusal.h"

namespace postern {

// What the audit and a refusal tell of a match. It never holds the matched text.
struct Finding {
  std::string detector;
  std::string where;
  std::string encoding;
  std::string fingerprint;

  // For `postern scan`.
  Match::Kind kind{};
  std::string obstacle;
  std::optional<uint64_t> offset;
};

// The places in one protected value that a request's fragments show.
struct Fragments {
  std::string detector;
  std::string fingerprint;
  std::string where;
  std::set<size_t> places;
};

// What was found in one request.
class Findings {
 public:
  Findings() = default;
  explicit Findings(size_t most_kept) : most_kept_(most_kept) {}

  // Keeps the match for the audit.
  void note(const Match& match, std::string_view where);
  // Keeps it, and refuses the request for it.
  Refusal refuse(const Match& match, std::string_view where) { return refuse({{match, std::string(where)}}); }
  struct Placed {
    const Match& match;
    std::string where;
  };
  // The first gives the code.
  Refusal refuse(const std::vector<Placed>& matches);

  const std::vector<Finding>& all() const { return kept_; }
  bool has_secret() const { return std::ranges::contains(kept_, Match::Kind::kSecret, &Finding::kind); }

  // They are not in all(). Each has to be counted before the bytes that hold it are sent.
  bool has_fragments() const { return !fragments_.empty(); }
  std::vector<Fragments> take_fragments() { return std::exchange(fragments_, {}); }

 private:
  size_t most_kept_ = 16;
  std::vector<Finding> kept_;
  std::vector<Fragments> fragments_;
};

Refusal uninspectable(std::string_view where, std::string_view cause);

}  // namespace postern
