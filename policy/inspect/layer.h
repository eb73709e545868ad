#pragma once

#include <array>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "policy/decode/compression.h"
#include "policy/decode/containers.h"
#include "policy/decode/encoding_candidates.h"
#include "policy/inspect/budget.h"
#include "policy/inspect/finder.h"

namespace postern {

class Branch;

// What all layers of one text share.
struct Search {
  const Finder& finder;
  Budget& budget;
  bool decodes_undeclared = true;
  // The sender will go on without waiting for an answer, so anything may be held back for what follows.
  bool is_more_coming = false;
  // A match's offsets are those of the layer whose work() has last returned.
  std::vector<Match> matches;
  uint64_t containers = 0;  // that have been opened
};

// A stream of bytes under inspection: a body, or what a decoder makes of a stretch of another layer.
//
// It is searched as it stands. Wherever it looks encoded, a Branch decodes it into a further layer. It
// keeps only what could still become a match, here or below, and a little of what came before that.
class Layer : Pinned {
 public:
  // What is known of a layer before its first byte.
  struct Nature {
    int depth = 0;
    decode::Codings declared;  // it must be compressed like this, from end to end
    bool is_file = false;      // it may start with a compression that has no signature
    bool is_unlikely = false;  // see Decoder::Traits
    unsigned bit_step = 0;
    std::optional<decode::TextEncoding> undone;  // the last decoration that has been taken out of it
    bool is_resumed = false;                     // its start has been left out
  };

  // `earlier` has been inspected and sent, and may hold the start of a match that ends here.
  Layer(Search& search, Nature nature, std::string_view earlier = {});
  ~Layer();

  // Bytes are appended to this, but only while no work is left.
  Buffer& intake();
  // Instead of that, for a text that stays where it is: all of it that has come so far.
  void lend(std::string_view so_far);
  void finish() { is_finished_ = true; }
  // False if the turn is over before the work is.
  bool work();

  uint64_t size() const { return start_ + window().size(); }
  // All matches that start before this offset have been reported.
  uint64_t settled() const { return settled_; }
  // Whether no decoder is at work that could not as well start at any line.
  bool is_plain() const;
  // Good for what was unsettled at the last intake(), and for a little before it.
  std::string_view text(decode::Span span) const { return window().substr(span.begin - start_, span.size()); }

 private:
  // One kind of encoding. Its stretches never overlap, so it has at most one branch at a time.
  struct Lane {
    std::vector<decode::Span> candidates;  // in the window
    size_t next = 0;
    size_t tried_to = 0;  // in vain, among those
    uint64_t decoded_to = 0;
    std::unique_ptr<Branch> branch;
  };
  // Containers come first, since their matches can name a file.
  static constexpr size_t kContainers = 0;
  static constexpr size_t kLanes = 1 + decode::kTextEncodings;

  std::string_view window() const { return lent_.empty() ? buffer_.view() : lent_; }
  void survey();
  void scan(size_t from, size_t visible);
  void find_containers(size_t from);
  void guess_compression();
  void add_reading(std::unique_ptr<decode::Decoder> decoder);
  bool follow(size_t index);
  bool open_next(size_t index);
  decode::Surroundings surroundings() const;
  bool advance(Branch& branch, bool last);
  bool is_final_for(size_t index) const;
  bool is_read_elsewhere(size_t index, uint64_t offset) const;
  bool is_endless(size_t index, decode::Span candidate) const;
  void report(size_t known, bool joins_words);
  bool adds_anything(Match& match, bool joins_words) const;
  void settle();
  size_t in_window(uint64_t offset) const { return offset - std::min(offset, start_); }

  Search& search_;
  Nature nature_;
  MemoryCharge memory_;

  Buffer buffer_;
  std::string_view lent_;
  uint64_t start_ = 0;     // the window's offset
  const uint64_t origin_;  // where `earlier` ends
  bool is_finished_ = false;

  // As of the last survey.
  uint64_t surveyed_;
  bool has_surveyed_end_ = false;
  uint64_t scanned_;         // up to here the finder has seen the text
  uint64_t scan_settled_;    // and up to here it has no doubt
  uint64_t own_settled_;     // and no encoding can start before this
  bool is_pausing_ = false;  // the sender may now be waiting for an answer
  std::vector<Match> own_matches_;
  std::vector<Match> earlier_matches_;  // of the last few surveys
  bool is_working_ = false;
  size_t lane_at_work_ = 0;

  std::array<Lane, kLanes> lanes_;
  std::vector<std::unique_ptr<Branch>> readings_;  // of the whole layer
  std::vector<decode::Span> unescaped_;            // the stretches that the escapes' lane has taken
  bool has_guessed_ = false;
  uint64_t settled_;
};

// For a text that is all there, and is not a file: it runs without pause, on a small budget.
std::vector<Match> search_at_once(const Finder& finder, std::string_view text);

Match opaque(std::string_view obstacle);

}  // namespace postern
