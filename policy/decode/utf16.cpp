#include "policy/decode/utf16.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace postern::decode {
namespace {

class Utf16 final : public Decoder {
 public:
  Traits traits() const override { return {.name = "utf16"}; }

  // In big-endian order the last character has no zero after it.
  State step(std::string_view& input, bool last, Buffer& output) override {
    const std::string_view slice = input.substr(0, kStep);
    char* const room = output.prepare(slice.size() / 2 + 1).data();
    size_t taken = 0;
    size_t given = 0;
    for (; taken < slice.size() && (slice[taken] == '\0') == awaits_zero_; ++taken) {
      if (!awaits_zero_) room[given++] = slice[taken];
      awaits_zero_ = !awaits_zero_;
    }
    input.remove_prefix(taken);
    output.commit(given);
    if (taken < slice.size() || (input.empty() && last)) return State::kEnded;
    return input.empty() ? State::kHungry : State::kWorking;
  }

  std::optional<Span> spelling(Span output) const override { return Span{2 * output.begin, 2 * output.end}; }

 private:
  bool awaits_zero_ = false;
};

}  // namespace

bool may_hold_utf16(std::string_view text) {
  using Bytes = uint8_t __attribute__((vector_size(16)));
  constexpr size_t kReach = sizeof(Bytes) + 4;
  size_t at = text.find('\0');
  if (at == std::string_view::npos) return false;
  Bytes least = ~Bytes{};
  for (Bytes first{}, second{}, third{}; at + kReach <= text.size(); at += sizeof first) {
    std::memcpy(&first, text.data() + at, sizeof first);
    std::memcpy(&second, text.data() + at + 2, sizeof second);
    std::memcpy(&third, text.data() + at + 4, sizeof third);
    first |= second | third;
    least = first < least ? first : least;
  }
  const auto lanes = std::bit_cast<std::array<uint8_t, sizeof least>>(least);
  return std::ranges::contains(lanes, 0) || std::ranges::count(text.substr(at), '\0') >= 3;
}

Opening open_utf16(std::string_view text, Span candidate) {
  return {candidate.begin + (text[candidate.begin] == '\0' ? 1 : 0), std::make_unique<Utf16>()};
}

size_t unfinished_utf16(std::string_view text) {
  constexpr size_t kLongest = 17;
  size_t length = 1;
  while (length < std::min(text.size(), kLongest) &&
         (text[text.size() - length] == '\0') != (text[text.size() - length - 1] == '\0')) {
    ++length;
  }
  return length > 1 ? length : 0;
}

}  // namespace postern::decode
