#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace postern {

// Four bytes in a row, the first the lowest. It has lost the letters' case, and a little more at its ends, so
// that few grams stand for any byte there.
class Gram {
 public:
  static constexpr size_t kSize = 4;
  static constexpr uint32_t kKeptBits = 0x1f5f5f1f;
  static constexpr uint32_t kValuesOfEnd = 32;
  static constexpr uint32_t kGoldenRatio = 0x9e3779b1;

  // Different grams have different hashes.
  static uint32_t hash(uint32_t bytes) { return (bytes & kKeptBits) * kGoldenRatio; }
  // Zeros follow the text.
  static uint32_t bytes_at(std::string_view text, size_t at) {
    uint32_t bytes = 0;
    if (at + kSize <= text.size()) {
      std::memcpy(&bytes, text.data() + at, kSize);
    } else {
      text.substr(at).copy(reinterpret_cast<char*>(&bytes), kSize);
    }
    return bytes;
  }
};

// A Bloom filter of grams' hashes. Each has two bits in one word, so eight grams are tested at a time.
class GramFilter {
 public:
  // A gram that has passed.
  struct Suspect {
    size_t at;
    uint32_t hash;
  };

  explicit GramFilter(size_t grams = 0);

  void add(uint32_t hash);
  size_t words() const { return words_.size(); }
  size_t word_of(uint32_t hash) const { return hash >> shift_; }

  // Tests the grams at `at`, `at` + 4 and so on, for a few KiB at most. Gives the place to go on from.
  size_t sift(std::string_view text, size_t at, std::vector<Suspect>& suspects) const;

 private:
  std::vector<uint32_t> words_;
  unsigned shift_;
};

}  // namespace postern
