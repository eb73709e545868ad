#include "policy/decode/containers.h"

#include <zlib.h>

#include <array>

#include "base/byte_reader.h"
#include "base/crypto.h"
#include "base/text.h"
#include "policy/decode/byte_map.h"
#include "policy/decode/compression.h"
#include "policy/decode/git_pack.h"
#include "policy/decode/multipart.h"
#include "policy/decode/tar.h"
#include "policy/decode/zip.h"

namespace postern::decode {
namespace {

using namespace std::string_view_literals;

struct Site {
  std::string_view text;
  size_t at;
  Surroundings surroundings;

  bool starts_file() const { return at == surroundings.file_start; }
};

// An archive that Postern knows, and does not open. Each has a checksum in its first header.
class Sealed final : public Decoder {
 public:
  Traits traits() const override { return {}; }
  std::string_view obstacle() const override { return "Postern does not open 7z and RAR archives"; }

  State step(std::string_view& input, bool last, Buffer& /*output*/) override {
    constexpr size_t kLongestHead = 144;
    if (input.size() < kLongestHead && !last) return State::kHungry;
    const std::string head = std::string(input.substr(0, kLongestHead)).append(kLongestHead, '\0');
    const auto checks = [&](size_t sum, size_t width, size_t length) {
      const uint64_t actual = crc32_z(0, unsigned_bytes(head.data() + sum + width), length);
      return ByteReader(head).skip(sum).little_endian(width) == actual % (uint64_t{1} << 8 * width);
    };
    if (head.starts_with("7z")) return checks(8, 4, 20) ? State::kOpaque : State::kBroken;
    const bool is_rar = head[6] == 0 ? checks(7, 2, 11) : checks(8, 4, 1 + (head[12] & 0x7f));
    return is_rar ? State::kOpaque : State::kBroken;
  }
};

// Keeps bytes that only start like zstd from being refused for the window that they seem to ask for.
class ZstdFrame final : public Decoder {
 public:
  Traits traits() const override { return inner_->traits(); }
  std::string_view obstacle() const override { return inner_->obstacle(); }
  size_t memory() const override { return inner_->memory(); }

  State step(std::string_view& input, bool last, Buffer& output) override {
    constexpr size_t kLongestHead = 21;
    if (head_.empty() && input.size() < kLongestHead && !last) return State::kHungry;
    if (head_.empty()) head_ = input.substr(0, kLongestHead);
    const State state = inner_->step(input, last, output);
    return state == State::kOpaque && !is_as_tools_write_it() ? State::kBroken : state;
  }

 private:
  // RFC 8878 §3.1.1: no spare bit, no dictionary, a window of a power of two, and a first block that can be.
  bool is_as_tools_write_it() const {
    const auto byte = [&](size_t at) { return at < head_.size() ? static_cast<uint8_t>(head_[at]) : 0xffU; };
    const bool has_window = (byte(4) & 0x20) == 0;
    const size_t size_width = std::array{has_window ? 0 : 1, 2, 4, 8}.at(byte(4) >> 6);
    const size_t block = 5 + (has_window ? 1 : 0) + size_width;
    return (byte(4) & 0x1b) == 0 && (!has_window || byte(5) % 8 == 0) && (byte(block) & 6) != 6 &&
           byte(block + 2) <= 0x10;
  }

  std::unique_ptr<Decoder> inner_ = make_decompressor(Coding::kZstd);
  std::string head_;
};

template <Coding Which>
Opening open_stream(const Site& site) {
  return {site.at, make_decompressor(Which)};
}

// The pixels of a PNG are large, and spell no text. And tables in programs spell the start of a stored
// block over and over, each inside the last, while that block's bytes are in plain sight anyway.
Opening open_zlib(const Site& site) {
  const std::string_view before = site.text.substr(0, site.at);
  const bool starts_stored = site.at + 2 < site.text.size() && (site.text[site.at + 2] & 6) == 0;
  const bool is_expected = site.starts_file() || before.ends_with('\n');
  return before.ends_with("IDAT") || (starts_stored && !is_expected) ? Opening()
                                                                     : open_stream<Coding::kZlib>(site);
}

// Programs hold these signatures too, though not as their first bytes.
Opening open_sealed(const Site& site) {
  if (!site.starts_file()) return {};
  return {site.at, std::make_unique<Sealed>()};
}

// Text that quotes the start of a form must not swallow the rest of its file.
Opening open_form_part(const Site& site) {
  constexpr size_t kLongestPreamble = 256;
  Opening part = open_multipart(site.text, site.at);
  const auto follows = [&](size_t place) {
    return place <= part.begin && part.begin - place <= kLongestPreamble;
  };
  return follows(site.surroundings.file_start) || follows(site.surroundings.last_end) ? std::move(part)
                                                                                      : Opening();
}

Opening open_bzip2(const Site& site) {
  constexpr size_t kLead = 4;  // "BZh" and a level
  if (site.at < kLead || !site.text.substr(site.at - kLead).starts_with("BZh")) return {};
  return {site.at - kLead, make_decompressor(Coding::kBzip2)};
}

struct Kind {
  std::string_view signature;
  size_t mark;  // where its pair of `kSignatureMarks` stands
  Opening (*open)(const Site&);

  bool starts(std::string_view text) const {
    return open == open_form_part ? iequals(text.substr(0, signature.size()), signature)
                                  : text.starts_with(signature);
  }
};

constexpr auto kKinds = std::to_array<Kind>({
    {"\x1f\x8b\x08", 0, open_stream<Coding::kGzip>},
    {"\x78\x01", 0, open_zlib},
    {"\x78\x5e", 0, open_zlib},
    {"\x78\x9c", 0, open_zlib},
    {"\x78\xda", 0, open_zlib},
    {"\x28\xb5\x2f\xfd", 1, [](const Site& site) { return Opening{site.at, std::make_unique<ZstdFrame>()}; }},
    {"\xfd\x37zXZ\0"sv, 0, open_stream<Coding::kXz>},
    {"1AY&SY", 2, open_bzip2},
    {"PK\3\4", 1, [](const Site& site) { return Opening{site.at, make_zip_member()}; }},
    {"ustar\0"sv, 4, [](const Site& site) { return open_tar_member(site.at); }},
    {"ustar  \0"sv, 6, [](const Site& site) { return open_tar_member(site.at); }},
    {"PACK\0\0\0"sv, 3, [](const Site& site) { return Opening{site.at, make_git_pack()}; }},
    {"\r\ncontent-disposition:", 9, open_form_part},
    {"7z\xbc\xaf\x27\x1c\0"sv, 2, open_sealed},
    {"Rar!\x1a\x07\0"sv, 4, open_sealed},
    {"Rar!\x1a\x07\x01\0"sv, 4, open_sealed},
});

// Two bytes of each signature that text seldom has.
constexpr PairClass kSignatureMarks = {{"\x1f", "\x8b"},
                                       {"x", "\x01\x5e\x9c\xda"},
                                       {"\xb5\xbc", "\x2f\xaf"},
                                       {"\xfd", "7"},
                                       {"Y", "&"},
                                       {"Kr ", "\0\3"sv},
                                       {"-", "dD"},
                                       {"\x1a", "\x07"}};
static_assert(std::ranges::all_of(kKinds, [](const Kind& kind) {
  return kSignatureMarks.has(&kind.signature[kind.mark]);
}));

void note_signatures(std::string_view text, size_t from, size_t mark, std::vector<Span>& found) {
  if (mark + 1 >= text.size()) return;
#pragma GCC unroll 16
  for (const Kind& kind : kKinds) {
    // The second byte may be a letter of either case.
    if (text[mark] != kind.signature[kind.mark] ||
        to_lower(text[mark + 1]) != to_lower(kind.signature[kind.mark + 1]))
      continue;
    const size_t begin = mark - kind.mark;
    if (from + kind.mark <= mark && kind.starts(text.substr(begin)))
      found.push_back({begin, begin + kind.signature.size()});
  }
}

}  // namespace

// As tools write them, each signature has an unprintable byte in it or soon after it.
std::vector<Span> find_signatures(std::string_view text, size_t from) {
  constexpr size_t kSoon = 32;
  constexpr size_t kSample = 7 << 10;
  static constexpr ByteClass kPlain(" ~\t\n");
  std::vector<Span> found;
  for (size_t at = from; at < text.size(); at += kSample) {
    if (is_made_of(text.substr(at - std::min(at, kSoon), kSample + 2 * kSoon), kPlain)) continue;
    ByteMap(text.substr(at, kSample + 1), kSignatureMarks).visit([&](size_t mark) {
      note_signatures(text, from, at + mark, found);
    });
  }
  std::ranges::sort(found, {}, &Span::end);
  return found;
}

Opening open_container(std::string_view text, Span signature, Surroundings surroundings) {
  for (const Kind& kind : kKinds) {
    if (kind.starts(text.substr(signature.begin))) return kind.open({text, signature.begin, surroundings});
  }
  return {};
}

}  // namespace postern::decode
