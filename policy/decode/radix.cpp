#include "policy/decode/radix.h"

#include <endian.h>

#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>

#include "base/text.h"
#include "policy/decode/base64_blocks.h"
#include "policy/decode/offset_map.h"

namespace postern::decode {
namespace {

constexpr uint8_t kNoSymbol = 0x80;

struct Radix {
  std::string_view name;
  unsigned bits;
  std::array<uint8_t, 256> values;

  uint8_t value(char c) const { return values[static_cast<unsigned char>(c)]; }
  bool has(char c) const { return value(c) != kNoSymbol; }
};

constexpr Radix make_radix(std::string_view name, std::string_view alphabet, std::string_view other) {
  Radix radix{name, static_cast<unsigned>(std::countr_zero(alphabet.size())), {}};
  radix.values.fill(kNoSymbol);
  for (size_t value = 0; value < alphabet.size(); ++value)
    radix.values[alphabet[value]] = radix.values[other[value]] = static_cast<uint8_t>(value);
  return radix;
}

constexpr Radix kBase64 = make_radix("base64", kBase64Alphabet, kUrlSafeAlphabet);
constexpr Radix kBase32 = make_radix("base32", kBase32Alphabet, "abcdefghijklmnopqrstuvwxyz234567");
constexpr Radix kHex = make_radix("hex", kHexAlphabet, "0123456789ABCDEF");

// The length of the line break and indentation at the start of `text`, as they are or escaped.
// None if that depends on what follows.
std::optional<size_t> line_break_length(std::string_view text) {
  constexpr size_t kLongest = 128;
  size_t breaks = 0;
  for (size_t at = 0; at < kLongest; ++at) {
    const size_t letter = text.substr(0, kLongest).find_first_not_of('\\', at);
    if (letter == kNowhere) return text.size() < kLongest ? std::nullopt : std::optional<size_t>(0);
    const size_t which = std::string_view(letter == at ? "\n\r\t " : "nrt").find(text[letter]);
    if (which == kNowhere) return breaks == 1 ? at : 0;
    breaks += which == 0 ? 1 : 0;
    if (breaks > 1 || (which > 1 && breaks == 0)) return 0;
    at = letter;
  }
  return 0;
}

class Run final : public Decoder {
 public:
  explicit Run(const Radix& radix) : radix_(radix) {}

  Traits traits() const override {
    return {.name = radix_.name, .yields_files = true, .bit_step = std::gcd(radix_.bits, 8U)};
  }

  State step(std::string_view& input, bool last, Buffer& output) override {
    // Most runs are short, and should not cost a long one's room.
    const size_t most = std::min(input.size(), symbols_ == 0 ? size_t{512} : kStep);
    char* const room = output.prepare(most + sizeof pending_).data();
    char* out = room;
    size_t taken = take_symbols(input.substr(0, most), out);
    std::optional<size_t> gap = 1;
    while (taken < most && (gap = gap_length(input.substr(taken))).value_or(0) > 0) {
      taken += *gap;
      map_.mark(symbols_, taken_ + taken);
      if (taken < most) taken += take_symbols(input.substr(taken, most - taken), out);
    }
    input.remove_prefix(taken);
    taken_ += taken;
    const bool is_starved = input.empty() || !gap;
    const bool has_ended = gap == 0 || (is_starved && last);
    // At another shift, the odd bits complete a byte.
    if (has_ended && pending_bits_ > 0) *out++ = static_cast<char>(pending_ << (8 - pending_bits_));
    output.commit(out - room);
    if (has_ended) return State::kEnded;
    return is_starved ? State::kHungry : State::kWorking;
  }

  std::optional<Span> spelling(Span output) const override { return shifted_spelling(output, 0); }
  std::optional<Span> shifted_spelling(Span output, unsigned bits) const override {
    const uint64_t end_bit = 8 * output.end - (8 - bits) % 8;
    const uint64_t last_symbol = std::min((end_bit - 1) / radix_.bits, symbols_ - 1);
    return Span{map_.source_of((8 * output.begin + bits) / radix_.bits), map_.source_of(last_symbol) + 1};
  }
  void forget(uint64_t offset) override { map_.forget(8 * offset / radix_.bits); }
  size_t memory() const override { return map_.memory(); }

 private:
  size_t take_symbols(std::string_view text, char*& output) {
    if (radix_.bits == 6) return take_symbols<6>(text, output);
    return radix_.bits == 5 ? take_symbols<5>(text, output) : take_symbols<4>(text, output);
  }

  template <unsigned Width>
  size_t take_symbols(std::string_view text, char*& output) {
    const Radix& radix = radix_;
    uint64_t bits = pending_;
    unsigned count = pending_bits_;
    char* out = output;
    size_t at = Width == 6 && count == 0 ? decode_base64_blocks(text, out) : 0;
    out += at / 4 * 3;
    // Eight symbols make `Width` bytes.
    for (; at + 8 <= text.size(); at += 8, out += Width) {
      uint64_t group = 0;
      uint8_t seen = 0;
#pragma GCC unroll 8
      for (const char c : std::span<const char, 8>(text.data() + at, 8)) {
        seen |= radix.value(c);
        group = group << Width | radix.value(c);
      }
      if ((seen & kNoSymbol) != 0) break;
      bits = bits << 8 * Width | group;
      const uint64_t bytes = htobe64(bits << (64 - 8 * Width - count));
      std::memcpy(out, &bytes, sizeof bytes);
    }
    for (; at < text.size() && radix.has(text[at]); ++at) {
      bits = bits << Width | radix.value(text[at]);
      count += Width;
      if (count >= 8) *out++ = static_cast<char>(bits >> (count -= 8));
    }
    pending_ = bits;
    pending_bits_ = count;
    symbols_ += at;
    output = out;
    return at;
  }

  std::optional<size_t> gap_length(std::string_view text) {
    constexpr size_t kShortestLine = 16;
    if (symbols_ - line_start_ < kShortestLine) return 0;
    const std::optional<size_t> length = line_break_length(text);
    if (length > 0) line_start_ = symbols_;
    return length;
  }

  const Radix& radix_;
  uint64_t taken_ = 0;
  uint64_t symbols_ = 0;
  uint64_t line_start_ = 0;
  uint64_t pending_ = 0;
  unsigned pending_bits_ = 0;
  OffsetMap map_;
};

// Bit N of a character's entry says whether base64 of printable ASCII can have it at place N of a group.
constexpr std::array<uint32_t, 256> kTextPlaces = [] {
  std::array<uint32_t, 256> places{};
  for (size_t c = 0; c < places.size(); ++c) {
    const unsigned value = kBase64.values[c];
    if (value == kNoSymbol) continue;
    const unsigned group = (value >= 8 && value < 32 ? 1 : 0) | (value % 16 >= 2 && value % 16 < 8 ? 2 : 0) |
                           (value % 4 < 2 ? 4 : 0) | 8;
    places[c] = group * 0x11111111;
  }
  return places;
}();

// The first place at which `length` characters are not all the same. A row of threes is also the
// hexadecimal of a row of threes, and so on without end.
size_t skip_monotony(std::string_view text, Span stretch, size_t length) {
  const size_t other = text.substr(0, stretch.end).find_first_not_of(text[stretch.begin], stretch.begin);
  if (other == kNowhere || stretch.size() < length) return kNowhere;
  return std::max<size_t>(stretch.begin, other - std::min(other, length - 1));
}

constexpr size_t kLongestLead = 64;

}  // namespace

// Names and paths have base64's alphabet too. Worth decoding is a word with letters of both cases that is
// long, or less long and has a digit, or could spell fourteen printable characters.
Opening open_base64(std::string_view text, Span stretch, size_t earliest) {
  constexpr size_t kLong = 60;
  constexpr size_t kLongWithDigit = 36;
  constexpr size_t kShortestZlib = 28;
  constexpr uint32_t kSpellsText = 1 << 17;
  size_t begin = stretch.begin;
  while (begin > earliest && stretch.begin - begin < kLongestLead && kBase64.has(text[begin - 1])) --begin;
  if (begin > 0 && text[begin - 1] == '\\' && contains("nrt", text[begin])) ++begin;

  const bool starts_as_zlib = text.substr(begin).starts_with("eJ") || text.substr(begin).starts_with("eN");
  const size_t long_enough = starts_as_zlib ? kShortestZlib : kLong;
  unsigned kinds = 0;
  constexpr unsigned kCapital = 1;
  constexpr unsigned kSmall = 2;
  constexpr unsigned kDigit = 4;
  static constexpr auto kKindsOfValue = [] {
    std::array<uint8_t, 64> of_value{};
    for (size_t value = 0; value < 62; ++value) of_value.at(value) = static_cast<uint8_t>(1 << value / 26);
    return of_value;
  }();
  uint32_t places = 0;
  const size_t end = std::min<size_t>(text.size(), stretch.end + kLongestLead);
  for (size_t at = begin; at < end && kBase64.has(text[at]); ++at) {
    kinds |= kKindsOfValue[kBase64.value(text[at])];
    // Bit N stays set while the last N + 1 symbols can be text that starts with a group.
    places = (places << 1 | 1) & kTextPlaces[static_cast<unsigned char>(text[at])];
    const size_t length = at + 1 - begin;
    if (length < kShortestZlib && places < kSpellsText) continue;
    if ((kinds & kCapital) == 0 || (kinds & kSmall) == 0) continue;
    if (length >= std::min((kinds & kDigit) != 0 ? kLongWithDigit : kLong, long_enough) ||
        places >= kSpellsText) {
      // Whole groups are skipped, so that the first shift stays the likely one.
      return {begin + (length - std::min(length, kLongestLead)) / 4 * 4, std::make_unique<Run>(kBase64)};
    }
  }
  return {};
}

Opening open_base32(std::string_view text, Span stretch) {
  const size_t begin = skip_monotony(text, stretch, kShortestBase32);
  if (begin == kNowhere) return {};
  const std::string_view symbols = text.substr(begin, stretch.end - begin);
  if (std::ranges::all_of(symbols, [](char c) { return kHex.has(c); })) return {};
  return {begin, std::make_unique<Run>(kBase32)};
}

Opening open_hex(std::string_view text, Span stretch) {
  const size_t begin = skip_monotony(text, stretch, kShortestHex);
  return {begin, begin != kNowhere ? std::make_unique<Run>(kHex) : nullptr};
}

size_t unfinished_radix(std::string_view text) {
  size_t word = 0;
  while (word < std::min(text.size(), 2 * kLongestLead) && kBase64.has(text[text.size() - 1 - word])) ++word;
  return word;
}

std::vector<std::string> radix_cores(std::string_view bytes, std::string_view alphabet) {
  const size_t width = std::countr_zero(alphabet.size());
  std::vector<std::string> cores;
  for (size_t skipped = 0; skipped < width; skipped += std::gcd(width, size_t{8})) {
    std::string& core = cores.emplace_back();
    for (size_t first = skipped; first + width <= 8 * bytes.size(); first += width) {
      size_t value = 0;
      for (size_t bit = first; bit < first + width; ++bit)
        value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
      core += alphabet[value];
    }
  }
  return cores;
}

}  // namespace postern::decode
