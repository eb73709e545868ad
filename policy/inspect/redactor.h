#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "policy/decode/encoding_candidates.h"
#include "policy/inspect/finder.h"
#include "policy/inspect/json_place.h"

namespace postern {

// Writes over the matches in a stream of text, and keeps its length. JSON stays valid.
// A secret becomes REDACTED-, its fingerprint and stars, so the same history makes the same prompt.
class Redactor {
 public:
  static constexpr size_t kMostWaiting = 100'000;

  // `start` is the offset of the first byte that will pass.
  explicit Redactor(uint64_t start) : offset_(start) {}

  // For the start of a text, which has gone by another way.
  void skip(std::string_view bytes) { place_.skip(bytes); }

  // False if the match cannot be written over.
  bool add(Match match);

  struct Output {
    std::string_view bytes;         // valid until the next call
    const Match* unsafe = nullptr;  // if writing over this would have done harm; then there are no bytes
  };
  // All matches that start in `bytes` must have been added.
  Output pass(std::string_view bytes);
  // Whether a secret in a signed field has been left unchanged.
  bool has_skipped_secret() const { return has_skipped_secret_; }

 private:
  bool write_over(char& byte);

  JsonPlace place_;
  uint64_t offset_;
  std::vector<Match> waiting_;
  Match current_;
  uint64_t hidden_to_ = 0;
  std::deque<decode::Span> hidden_;  // lately
  std::string mark_;                 // what is left of it
  bool is_hiding_character_ = false;
  bool has_skipped_secret_ = false;
  std::string output_;
};

}  // namespace postern
