#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/owned.h"

// Decoders know nothing of secrets, or of each other's output: inspect/layer.h nests them.
namespace postern::decode {

struct Span {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool holds(uint64_t offset) const { return begin <= offset && offset < end; }
};

// Undoes one encoding from where it starts to where it ends, a bounded step at a time.
class Decoder : Pinned {
 public:
  // About the most that one step takes or gives.
  static constexpr size_t kStep = 64 << 10;

  enum class State : uint8_t {
    kWorking,
    kHungry,     // all that the input spells has been given. Never said of the last input
    kPartEnded,  // what comes next has nothing to do with what has been given
    kEnded,
    kBroken,  // the input is not, or no longer, what it looked like
    kOpaque,  // it is, and cannot be read: see obstacle()
  };

  struct Traits {
    std::string_view name;          // in a finding's chain of encodings; empty to stay out of it
    bool is_compression = false;    // the output counts against limits.expansion
    bool is_blockwise = false;      // it takes a block's bytes well before it gives their text
    bool yields_files = false;      // the output may start with a compression that has no signature
    bool names_parts_late = false;  // part_name() is known only at a part's end
    bool is_unlikely =
        false;  // the output is nearly always noise, and only what stands out of that is searched
    bool is_decoration = false;  // the output is the input with some bytes left out
    bool is_slow = false;        // it takes ten times as long as most
    unsigned bit_step = 0;       // the true bytes may start this many bits on, or a multiple
    unsigned shift = 0;          // each byte of the output starts this many bits into one of the input
  };

  virtual ~Decoder() = default;
  virtual Traits traits() const = 0;
  // Consumes from the front of `input`, and appends to `output`. What is left is offered again.
  virtual State step(std::string_view& input, bool last, Buffer& output) = 0;

  // Where the input spells this output, if each byte has a place of its own.
  virtual std::optional<Span> spelling(Span /*output*/) const { return std::nullopt; }
  // The same for bytes that start `bits` into those of the output.
  virtual std::optional<Span> shifted_spelling(Span output, unsigned /*bits*/) const {
    return spelling(output);
  }
  // spelling() will not be asked about output before this offset.
  virtual void forget(uint64_t /*offset*/) {}

  // The agent's own text, so not fit to show.
  virtual std::string part_name() const { return ""; }
  virtual std::string_view obstacle() const { return ""; }
  virtual size_t memory() const { return 0; }

 protected:
  // For when the input stops short of something that has to follow.
  static State starved(bool last) { return last ? State::kBroken : State::kHungry; }
};

// A decoder for what starts at `begin` of some text. It is null if nothing does after all.
struct Opening {
  size_t begin = 0;
  std::unique_ptr<Decoder> decoder;
};

}  // namespace postern::decode
