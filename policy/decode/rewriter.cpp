#include "policy/decode/rewriter.h"

namespace postern::decode {

Decoder::State Rewriter::step(std::string_view& input, bool last, Buffer& output) {
  const size_t most = taken_ == 0 ? 1 << 10 : 8 << 10;
  const size_t ready = std::min(most, last ? input.size() : input.size() - std::min(input.size(), kContext));
  if (ready == 0) return last ? State::kEnded : State::kHungry;

  const size_t start = text_.size();
  text_ += input.substr(0, ready + kContext);
  const std::string_view text = text_;
  const auto offset_of = [&](size_t at) { return taken_ + at - start; };
  size_t at = start;
  while (at < start + ready && offset_of(at) < quiet_from_) {
    const size_t limit = start + std::min<uint64_t>(ready, quiet_from_ - taken_);
    const std::optional<Edit> edit = next_edit(text, at, limit);
    give(text.substr(at, (edit ? edit->begin : limit) - at), output);
    at = edit ? edit->end : limit;
    if (!edit) continue;
    give(edit->text, output);
    map_.mark(given_, offset_of(at));
    if (edit->is_telling) quiet_from_ = std::max(quiet_from_, offset_of(at) + kDecorationMargin);
  }
  taken_ = offset_of(at);
  input.remove_prefix(at - start);
  text_.resize(at);
  text_.erase(0, at - std::min(at, kContext));
  return taken_ < quiet_from_ ? State::kWorking : State::kEnded;
}

void Rewriter::give(std::string_view bytes, Buffer& output) {
  output.append(bytes);
  given_ += bytes.size();
}

std::optional<Span> Rewriter::spelling(Span output) const {
  return Span{map_.source_of(output.begin), map_.source_of(output.end - 1) + 1};
}

}  // namespace postern::decode
