#include "policy/decode/byte_map.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>

namespace postern::decode {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kBlock = 64;
constexpr size_t kGroup = 128;

bool is_member(const char* at, const ByteClass& members) {
  return members.has(*at);
}

bool is_member(const char* at, const PairClass& members) {
  return members.has(at);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) void map_with_avx2(const char* text, size_t blocks, const ByteClass& members,
                                                   uint64_t* words) {
  const __m256i columns =
      _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(members.columns())));
  const __m256i rows = _mm256_set1_epi64x(static_cast<int64_t>(0x8040201008040201));
  const __m256i low_half = _mm256_set1_epi8(15);
#pragma GCC unroll 2
  for (size_t half = 0; half < 2 * blocks; ++half) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text) + half);
    // A byte beyond ASCII looks up zero.
    const __m256i column = _mm256_shuffle_epi8(columns, bytes);
    const __m256i row = _mm256_shuffle_epi8(rows, _mm256_and_si256(_mm256_srli_epi16(bytes, 4), low_half));
    const int flags = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_and_si256(column, row), row));
    std::memcpy(reinterpret_cast<char*>(words) + half * sizeof flags, &flags, sizeof flags);
  }
}

__attribute__((target("avx2"))) __m256i kinds_with_avx2(const char* text, const PairClass& members,
                                                        size_t low) {
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text));
  const __m256i by_low =
      _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(members.table(low))));
  const __m256i by_high =
      _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(members.table(low + 1))));
  const __m256i half = _mm256_set1_epi8(15);
  return _mm256_and_si256(_mm256_shuffle_epi8(by_low, _mm256_and_si256(bytes, half)),
                          _mm256_shuffle_epi8(by_high, _mm256_and_si256(_mm256_srli_epi16(bytes, 4), half)));
}

__attribute__((target("avx2"))) void map_with_avx2(const char* text, size_t blocks, const PairClass members,
                                                   uint64_t* words) {
#pragma GCC unroll 2
  for (size_t half = 0; half < 2 * blocks; ++half, text += kBlock / 2) {
    const __m256i kinds =
        _mm256_and_si256(kinds_with_avx2(text, members, 0), kinds_with_avx2(text + 1, members, 2));
    const int flags = ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(kinds, _mm256_setzero_si256()));
    std::memcpy(reinterpret_cast<char*>(words) + half * sizeof flags, &flags, sizeof flags);
  }
}
#endif

// May read one byte beyond the blocks.
template <class Class>
void map_blocks(const char* text, size_t blocks, const Class& members, uint64_t* words) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return map_with_avx2(text, blocks, members, words);
#endif
  for (size_t block = 0; block < blocks; ++block) {
    uint64_t word = 0;
    for (size_t at = 0; at < kBlock; ++at)
      word |= static_cast<uint64_t>(is_member(text + block * kBlock + at, members)) << at;
    words[block] = word;
  }
}

// Whether as many ones as a `Lane` has bits start in this group. They do in a lane whose zeros all lie lower
// than the next lane's lowest.
template <class Lane>
bool has_stretch(const char* group) {
  using Lanes [[gnu::vector_size(kGroup / 8)]] = Lane;
  Lanes these;
  Lanes next;
  std::memcpy(&these, group, sizeof these);
  std::memcpy(&next, group + sizeof(Lane), sizeof next);
  const auto found = std::bit_cast<std::array<uint64_t, 2>>(~these <= (next & ~(next + 1)));
  return (found[0] | found[1]) != 0;
}

}  // namespace

ByteMap::ByteMap(std::string_view text, const ByteClass& members) : size_(text.size()), words_(few_) {
  fill(text, members);
}

ByteMap::ByteMap(std::string_view text, const PairClass& members) : size_(text.size()), words_(few_) {
  fill(text, members);
}

template <class Class>
void ByteMap::fill(std::string_view text, const Class& members) {
  const size_t blocks = text.empty() ? 0 : (text.size() - 1) / kBlock;
  if (blocks + 4 > std::size(few_)) {
    many_ = std::make_unique_for_overwrite<uint64_t[]>(blocks + 4);
    words_ = many_.get();
  }
  map_blocks(text.data(), blocks, members, words_);
  char tail[kBlock + 1];
  std::memset(tail, 0xff, sizeof tail);
  text.substr(blocks * kBlock).copy(tail, kBlock);
  map_blocks(tail, 1, members, words_ + blocks);
  words_[blocks + 1] = words_[blocks + 2] = words_[blocks + 3] = 0;
}

template <class Lane>
Span ByteMap::find_stretch(size_t from) const {
  constexpr size_t kShortest = 8 * sizeof(Lane);
  for (size_t group = from / kGroup * kGroup; group < size_; group += kGroup) {
    if (!has_stretch<Lane>(reinterpret_cast<const char*>(words_) + group / 8)) continue;
    for (size_t at = std::max(from, group); at < group + kGroup; at = at / 8 * 8 + kBlock - kShortest) {
      uint64_t starts = bits(at);
#pragma GCC unroll 5
      for (size_t length = 1; length < kShortest; length *= 2) starts &= starts >> length;
      if (starts == 0) continue;
      const size_t begin = at + std::countr_zero(starts);
      return {begin, end_of_members((begin + kShortest) / 8 * 8)};
    }
  }
  return {};
}

Span ByteMap::next_stretch(size_t from) const {
  return find_stretch<uint16_t>(from);
}

Span ByteMap::next_long_stretch(size_t from) const {
  return find_stretch<uint32_t>(from);
}

size_t ByteMap::end_of_members(size_t from) const {
  while (bits(from) == UINT64_MAX) from += kBlock;
  return from + std::countr_one(bits(from));
}

bool is_made_of(std::string_view text, const ByteClass& members) {
  return std::ranges::all_of(text.substr(0, 16), [&](char c) { return members.has(c); }) &&
         ByteMap(text, members).end_of_members(0) == text.size();
}

}  // namespace postern::decode
