#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "policy/inspect/layer.h"

namespace postern {

// A decoder at work on a stretch of one layer, and the layer that it yields.
// Offsets, those of the matches that pass through included, are the outer layer's.
class Branch : Pinned {
 public:
  Branch(Search& search, std::unique_ptr<decode::Decoder> decoder, uint64_t begin, int depth);
  ~Branch();

  // The encoding was declared, so content that does not fit it is opaque. `inner` was declared too.
  void insist(decode::Codings inner);
  // Nothing said that this encoding is there, so no further guess builds on it.
  void mark_as_guess() { is_guess_ = true; }

  // It takes this decoration out.
  void undo(decode::TextEncoding decoration) { undone_ = decoration; }

  // `input` starts at cursor(). False if the turn is over before the work is.
  bool work(std::string_view input, bool last);

  uint64_t cursor() const { return begin_ + taken_; }
  uint64_t settled() const;
  bool has_ended() const { return state_ >= State::kEnded && !inner_; }
  bool is_plain() const { return !inner_ || inner_->is_plain(); }
  bool is_broken() const { return state_ == State::kBroken; }
  // If it turns out broken, it may have swallowed the start of something real from here on.
  uint64_t doubtful_from() const;

 private:
  using State = decode::Decoder::State;

  // The first `taken` bytes of input spell nothing beyond the first `given` of the part.
  struct Checkpoint {
    uint64_t taken;
    uint64_t given;
  };

  void step(std::string_view& input, bool last);
  void note_checkpoint();
  bool work_inner();
  void end_part();
  void give_up(std::string_view obstacle);
  bool bring_out(Match& match);

  Search& search_;
  std::unique_ptr<decode::Decoder> decoder_;
  const uint64_t begin_;
  const int depth_;
  MemoryCharge memory_;
  std::optional<decode::Codings> declared_;
  bool is_guess_ = false;
  std::optional<decode::TextEncoding> undone_;

  State state_ = State::kWorking;
  uint64_t taken_ = 0;
  bool has_given_ = false;
  uint64_t offered_ = 0;  // when the decoder was last hungry
  std::unique_ptr<Layer> inner_;
  std::shared_ptr<PartName> name_;

  std::vector<Checkpoint> checkpoints_;
  Checkpoint last_pause_{};
  uint64_t safe_ = 0;
};

}  // namespace postern
