#include "policy/inspect/gram_filter.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace postern {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kMostAtOnce = 1024;
using Verdicts = std::array<uint64_t, kMostAtOnce / 64>;

// Five bits of a hash at each of these say how far from the top of its word a bit is.
constexpr unsigned kFirstBit = 11;
constexpr unsigned kSecondBit = 6;

uint32_t bits_of(uint32_t hash) {
  constexpr uint32_t kTop = 1U << 31;
  return kTop >> (hash >> kFirstBit & 31) | kTop >> (hash >> kSecondBit & 31);
}

// Gives how many of the grams it has tested.
#ifdef __x86_64__
__attribute__((target("avx2"))) size_t test_with_avx2(const char* text, size_t grams, const uint32_t* words,
                                                      unsigned shift, Verdicts& verdicts) {
  using Lanes = uint32_t __attribute__((vector_size(32)));
  auto* const eights = reinterpret_cast<uint8_t*>(verdicts.data());
  for (size_t eight = 0; eight < grams / 8; ++eight) {
    Lanes hash;
    std::memcpy(&hash, text + eight * sizeof hash, sizeof hash);
    hash = (hash & Gram::kKeptBits) * Gram::kGoldenRatio;
    // Eight loads are faster than a gather.
    const Lanes i = hash >> shift;
    const Lanes word{words[i[0]], words[i[1]], words[i[2]], words[i[3]],
                     words[i[4]], words[i[5]], words[i[6]], words[i[7]]};
    const Lanes both = word << (hash >> kFirstBit & 31) & word << (hash >> kSecondBit & 31);
    eights[eight] = static_cast<uint8_t>(_mm256_movemask_ps(reinterpret_cast<__m256>(both)));
  }
  return grams / 8 * 8;
}
#endif

}  // namespace

// With that many words, about one other gram in five hundred passes.
GramFilter::GramFilter(size_t grams)
    : words_(std::clamp<size_t>(std::bit_ceil(3 * grams / 2), 256, 1 << 16)),
      shift_(32 - std::countr_zero(words_.size())) {}

void GramFilter::add(uint32_t hash) {
  words_[word_of(hash)] |= bits_of(hash);
}

size_t GramFilter::sift(std::string_view text, size_t at, std::vector<Suspect>& suspects) const {
  const auto hash_at = [&](size_t place) { return Gram::hash(Gram::bytes_at(text, place)); };
  const size_t end = std::min(text.size(), at + kMostAtOnce * Gram::kSize);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    Verdicts verdicts{};
    const size_t tested =
        test_with_avx2(text.data() + at, (end - at) / Gram::kSize, words_.data(), shift_, verdicts);
    for (size_t first = 0; first < tested; first += 64) {
      for (uint64_t passed = verdicts[first / 64]; passed != 0; passed &= passed - 1) {
        const size_t place = at + (first + std::countr_zero(passed)) * Gram::kSize;
        suspects.push_back({place, hash_at(place)});
      }
    }
    at += tested * Gram::kSize;
  }
#endif
  for (; at < end; at += Gram::kSize) {
    const uint32_t hash = hash_at(at);
    if ((~words_[word_of(hash)] & bits_of(hash)) == 0) suspects.push_back({at, hash});
  }
  return at;
}

}  // namespace postern
