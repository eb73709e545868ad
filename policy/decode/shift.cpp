#include "policy/decode/shift.h"

#include <algorithm>
#include <cstring>

#include "policy/decode/byte_map.h"
#include "policy/decode/offset_map.h"

namespace postern::decode {
namespace {

// Reads one byte beyond `count`.
void shift(const char* in, size_t count, unsigned bits, char* out) {
  using Words = uint64_t __attribute__((vector_size(16)));
  const uint64_t from_next = 0x0101010101010101 * ((uint64_t{1} << bits) - 1);
  size_t at = 0;
  for (Words these{}, next{}; at + sizeof these <= count; at += sizeof these) {
    std::memcpy(&these, in + at, sizeof these);
    std::memcpy(&next, in + at + 1, sizeof next);
    these = (these << bits & ~from_next) | (next >> (8 - bits) & from_next);
    std::memcpy(out + at, &these, sizeof these);
  }
  for (; at < count; ++at)
    out[at] = static_cast<char>(static_cast<uint8_t>(in[at]) << bits |
                                static_cast<uint8_t>(in[at + 1]) >> (8 - bits));
}

class Shift final : public Decoder {
 public:
  explicit Shift(unsigned bits) : bits_(bits) {}

  Traits traits() const override { return {.is_unlikely = true, .shift = bits_}; }

  State step(std::string_view& input, bool last, Buffer& output) override {
    constexpr size_t kStretch = 8 << 10;
    constexpr size_t kMargin = 64;
    const size_t count = std::min(std::max<size_t>(input.size(), 1) - 1, kStep);
    output.prepare(count);  // so that it does not grow stretch by stretch
    for (size_t at = 0; at < count; at += kStretch) {
      const std::string_view stretch = input.substr(at, std::min(count - at, kStretch));
      // Where the bytes are text as they stand, no other shift is right.
      if (stretch.size() > 3 * kMargin && is_made_of(stretch, kPrintable)) {
        give(stretch.substr(0, kMargin), output);
        output.append("\xff");
        map_.mark(++given_, taken_ + at + stretch.size() - kMargin);
        give(stretch.substr(stretch.size() - kMargin), output);
      } else {
        give(stretch, output);
      }
    }
    input.remove_prefix(count);
    taken_ += count;
    if (input.size() > 1) return State::kWorking;
    return last ? State::kEnded : State::kHungry;
  }

  std::optional<Span> spelling(Span output) const override {
    return Span{map_.source_of(output.begin), map_.source_of(output.end - 1) + 2};
  }
  void forget(uint64_t offset) override { map_.forget(offset); }
  size_t memory() const override { return map_.memory(); }

 private:
  void give(std::string_view bytes, Buffer& output) {
    shift(bytes.data(), bytes.size(), bits_, output.prepare(bytes.size()).data());
    output.commit(bytes.size());
    given_ += bytes.size();
  }

  unsigned bits_;
  uint64_t taken_ = 0;
  uint64_t given_ = 0;
  OffsetMap map_;
};

}  // namespace

std::unique_ptr<Decoder> make_shift(unsigned bits) {
  return std::make_unique<Shift>(bits);
}

}  // namespace postern::decode
