#include "policy/decode/base64_blocks.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "policy/decode/byte_map.h"

namespace postern::decode {

#ifdef __x86_64__
namespace {

using Bytes = unsigned char __attribute__((vector_size(32)));

__attribute__((target("avx2"))) Bytes look_up(__m128i table, Bytes indexes) {
  return reinterpret_cast<Bytes>(
      _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), reinterpret_cast<__m256i>(indexes)));
}

__attribute__((target("avx2"))) size_t decode_with_avx2(std::string_view text, char* out) {
  const __m256i bytes_of_groups =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
  static constexpr ByteClass kAlphabets("AZaz/9++--__");
  const __m128i columns = _mm_loadu_si128(reinterpret_cast<const __m128i*>(kAlphabets.columns()));
  const __m128i rows = _mm_set1_epi64x(static_cast<int64_t>(0x8040201008040201));
  // By a letter's or digit's high half.
  const __m128i offsets =
      _mm_setr_epi8(0, 0, 0, 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a', 0, 0, 0, 0, 0, 0, 0, 0);
  size_t at = 0;
  for (; at + sizeof(Bytes) <= text.size(); at += sizeof(Bytes), out += sizeof(Bytes) / 4 * 3) {
    const auto c =
        reinterpret_cast<Bytes>(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(text.data() + at)));
    const Bytes high = reinterpret_cast<Bytes>(_mm256_srli_epi16(reinterpret_cast<__m256i>(c), 4)) & 15;
    const auto is_other = (look_up(columns, c) & look_up(rows, high)) == 0;
    if (_mm256_movemask_epi8(reinterpret_cast<__m256i>(is_other)) != 0) break;
    const auto plus = reinterpret_cast<Bytes>((c == '+') | (c == '-'));
    const auto slash = reinterpret_cast<Bytes>((c == '/') | (c == '_'));
    const Bytes values = ((c + look_up(offsets, high)) & ~plus & 63) | (plus & 62) | (slash & 63);
    // Two symbols make 12 bits, and two of those a group.
    const __m256i halves =
        _mm256_maddubs_epi16(reinterpret_cast<__m256i>(values), _mm256_set1_epi16(1 << 8 | 1 << 6));
    const __m256i groups =
        _mm256_shuffle_epi8(_mm256_madd_epi16(halves, _mm256_set1_epi32(1 << 16 | 1 << 12)), bytes_of_groups);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm256_permutevar8x32_epi32(groups, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 7, 7)));
  }
  return at;
}

}  // namespace

size_t decode_base64_blocks(std::string_view text, char* out) {
  return __builtin_cpu_supports("avx2") ? decode_with_avx2(text, out) : 0;
}
#else
size_t decode_base64_blocks(std::string_view /*text*/, char* /*out*/) {
  return 0;
}
#endif

}  // namespace postern::decode
