#pragma once

#include <string>

#include "policy/decode/decoder.h"
#include "policy/decode/offset_map.h"

namespace postern::decode {

// How much text on each side of a decoration is read with it. No token, with its label, is longer.
constexpr size_t kDecorationMargin = 400;

// A decoder that takes out what a tool has put into a text, and leaves the rest as it is.
// It ends a margin after the last thing that shows such a tool at work.
class Rewriter : public Decoder {
 public:
  // What next_edit() can count on seeing before its place and after its limit, where the text has as much.
  static constexpr size_t kContext = 640;

  Traits traits() const final { return {.name = name_, .is_decoration = true}; }
  State step(std::string_view& input, bool last, Buffer& output) final;
  std::optional<Span> spelling(Span output) const final;
  void forget(uint64_t offset) final { map_.forget(offset); }
  size_t memory() const final { return map_.memory() + text_.size(); }

 protected:
  struct Edit {
    size_t begin = 0;
    size_t end = 0;
    std::string text;  // in its place
    bool is_telling = true;
  };

  // `first` is how far into the input the first decoration stands.
  Rewriter(std::string_view name, size_t first) : name_(name), quiet_from_(first + kDecorationMargin) {}

  // The first edit from `at` on. One that begins at `limit` or later may be left out.
  virtual std::optional<Edit> next_edit(std::string_view text, size_t at, size_t limit) = 0;

 private:
  void give(std::string_view bytes, Buffer& output);

  std::string_view name_;
  uint64_t quiet_from_;
  std::string text_;  // the end of what has been taken
  uint64_t taken_ = 0;
  uint64_t given_ = 0;
  OffsetMap map_;
};

// A `Kind` of rewriter, from a margin before `at` on.
template <class Kind>
Opening open_around(size_t at) {
  const size_t margin = std::min(at, kDecorationMargin);
  return {at - margin, std::make_unique<Kind>(margin)};
}

}  // namespace postern::decode
