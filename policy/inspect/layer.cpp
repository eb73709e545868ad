#include "policy/inspect/layer.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/decode/containers.h"
#include "policy/decode/escapes.h"
#include "policy/decode/shift.h"
#include "policy/decode/words.h"
#include "policy/inspect/branch.h"
#include "policy/inspect/formats.h"

namespace postern {
namespace {

using decode::Span;
using decode::TextEncoding;

// The finder sees this much of settled text again, to tell where words start.
constexpr size_t kScanContext = 256;

constexpr size_t lane_of(TextEncoding encoding) {
  return 1 + static_cast<size_t>(encoding);
}

// A secret's pieces with the decoration between them lie within this of the place that shows it.
constexpr size_t kDecorationReach = 1024;

constexpr bool is_decoration(size_t lane) {
  return lane >= lane_of(TextEncoding::kTerminal);
}

// These decoders wait to see well beyond each byte.
constexpr bool looks_ahead(size_t lane) {
  return lane >= lane_of(TextEncoding::kDump);
}

uint64_t less(uint64_t offset, uint64_t distance) {
  return offset - std::min(offset, distance);
}

}  // namespace

Layer::Layer(Search& search, Nature nature, std::string_view earlier)
    : search_(search),
      nature_(std::move(nature)),
      memory_(&search.budget),
      origin_(earlier.size()),
      surveyed_(origin_),
      scanned_(origin_),
      scan_settled_(origin_),
      own_settled_(origin_),
      settled_(origin_) {
  if (!earlier.empty()) buffer_.append(earlier);
  for (Lane& lane : lanes_) lane.decoded_to = origin_;
  if (const decode::Codings& declared = nature_.declared; !declared.empty()) {
    lanes_[kContainers].branch = std::make_unique<Branch>(
        search_, decode::make_decompressor(declared.front()), origin_, nature_.depth);
    lanes_[kContainers].branch->insist({declared.begin() + 1, declared.end()});
  }
  for (unsigned bits = nature_.bit_step; bits % 8 != 0; bits += nature_.bit_step)
    add_reading(decode::make_shift(bits));
}

Layer::~Layer() = default;

Buffer& Layer::intake() {
  const size_t dropped = in_window(less(settled_, decode::kLongestLookBack));
  buffer_.consume(dropped);
  start_ += dropped;
  return buffer_;
}

void Layer::lend(std::string_view so_far) {
  start_ = less(settled_, decode::kLongestLookBack);
  lent_ = so_far.substr(start_);
}

bool Layer::work() {
  if (!is_working_) {
    if (surveyed_ == size() && has_surveyed_end_ == is_finished_) return true;
    survey();
  }
  for (; lane_at_work_ < kLanes; ++lane_at_work_) {
    if (!follow(lane_at_work_)) return false;
  }
  for (const std::unique_ptr<Branch>& reading : readings_) {
    if (!advance(*reading, is_finished_)) return false;
  }
  std::erase_if(readings_, [](const std::unique_ptr<Branch>& reading) { return reading->has_ended(); });
  std::erase_if(earlier_matches_,
                [&](const Match& match) { return match.begin + kDecorationReach < settled_; });
  for (Match& match : std::exchange(own_matches_, {})) {
    if (!is_finished_ && match.format != nullptr) earlier_matches_.push_back(match);
    if (match.kind != Match::Kind::kIgnored) search_.matches.push_back(std::move(match));
  }
  settle();
  is_working_ = false;
  return true;
}

bool Layer::is_plain() const {
  for (size_t index = 0; index < kLanes; ++index) {
    const Branch* branch = lanes_.at(index).branch.get();
    const bool is_of_text = index == lane_of(TextEncoding::kEscapes) || is_decoration(index);
    if (branch != nullptr && !(is_of_text && branch->is_plain())) return false;
  }
  return readings_.empty();
}

// Looks over the bytes that are new.
void Layer::survey() {
  const std::string_view text = window();
  // An escape that is cut short may yet continue what stands before it.
  const size_t visible =
      text.size() - (is_finished_ ? 0 : decode::cut_escape_length(text.substr(in_window(scanned_))));
  // What was cut short for a pause is read again with what has followed.
  const uint64_t again =
      std::max(origin_, less(scanned_, is_pausing_ ? kDecorationReach : decode::kCandidateReach));
  for (size_t index = lane_of(TextEncoding::kDump); is_pausing_ && index < kLanes; ++index)
    lanes_.at(index).decoded_to = std::min(lanes_.at(index).decoded_to, again);
  is_pausing_ = !is_finished_ && !search_.is_more_coming && (text.empty() || !is_alnum(text.back()));
  const size_t from = in_window(again);
  search_.budget.work(Budget::kForByte * (size() - surveyed_));
  const size_t unscanned = in_window(less(scan_settled_, kScanContext));
  const size_t prose =
      nature_.is_unlikely ? decode::find_prose(text.substr(0, visible), unscanned) : unscanned;
  scan(prose, visible);
  own_settled_ = scan_settled_;
  if (search_.decodes_undeclared && search_.budget.exhaustion().empty()) {
    decode::EncodingCandidates candidates = decode::find_candidates(
        text.substr(0, visible), from, nature_.is_unlikely ? std::max(from, prose) : from);
    for (size_t i = 0; i < candidates.size(); ++i) lanes_.at(1 + i).candidates = std::move(candidates.at(i));
    find_containers(from);
    guess_compression();
    if (!is_finished_)
      own_settled_ = std::min(own_settled_, scanned_ - decode::unfinished_encoding(text.substr(0, visible)));
    if (!is_finished_ && search_.is_more_coming && nature_.depth == 0)
      own_settled_ = std::min(own_settled_, less(scanned_, kDecorationReach));
  }
  std::erase_if(unescaped_, [&](Span span) { return span.end < start_ + from; });
  surveyed_ = size();
  has_surveyed_end_ = is_finished_;
  is_working_ = true;
  lane_at_work_ = 0;
}

void Layer::scan(size_t from, size_t visible) {
  const uint64_t base = start_ + from;
  Scan found = search_.finder.scan(window().substr(from, visible - from),
                                   {.more_after = !is_finished_,
                                    .message_start = less(origin_, base),
                                    .more_before = base > 0 || (nature_.depth > 0 && !nature_.is_file)});
  search_.budget.work(Budget::kForHit * found.hits);
  std::ranges::move(found.ignored, std::back_inserter(found.matches));
  for (Match& match : found.matches) {
    if (match.begin >= found.settled) continue;  // it will be found again
    match.begin += base;
    match.end += base;
    if (match.begin >= scan_settled_ || match.end > scanned_) own_matches_.push_back(std::move(match));
  }
  std::ranges::stable_sort(own_matches_, {}, &Match::begin);
  scan_settled_ = std::max(scan_settled_, base + found.settled);
  scanned_ = start_ + visible;
}

void Layer::find_containers(size_t from) {
  Lane& lane = lanes_[kContainers];
  if (lane.branch) from = std::min(from, in_window(lane.branch->doubtful_from()));
  lane.candidates = decode::find_signatures(window(), from);
}

// Brotli and bare deflate have no signature, so a file that starts as neither text nor a container is tried.
void Layer::guess_compression() {
  constexpr size_t kTelling = 16;
  if (has_guessed_ || nature_.is_resumed || !nature_.is_file || !nature_.declared.empty()) return;
  const std::string_view first = window().substr(origin_, kTelling);
  const auto is_binary = [](char c) { return !is_ascii(c) || (is_control(c) && !contains("\t\n\r\x1b", c)); };
  const bool looks_binary = std::ranges::any_of(first, is_binary);
  has_guessed_ = looks_binary || first.size() == kTelling;
  if (!looks_binary) return;
  // zlib's usual first byte is a signature, and its others are tried here.
  add_reading(decode::make_decompressor(first.starts_with('x') ? decode::Coding::kRawDeflate
                                                               : decode::Coding::kDeflate));
  add_reading(decode::make_decompressor(decode::Coding::kBrotli));
}

void Layer::add_reading(std::unique_ptr<decode::Decoder> decoder) {
  readings_.push_back(std::make_unique<Branch>(search_, std::move(decoder), origin_, nature_.depth));
  readings_.back()->mark_as_guess();
}

// Takes a lane as far as the window goes.
bool Layer::follow(size_t index) {
  Lane& lane = lanes_.at(index);
  while (lane.branch || open_next(index)) {
    const size_t known = search_.matches.size();
    const bool is_done = advance(*lane.branch, is_final_for(index));
    if (is_decoration(index)) report(known, index >= lane_of(TextEncoding::kLiterals));
    if (!is_done) return false;
    const uint64_t cursor = lane.branch->cursor();
    if (index == lane_of(TextEncoding::kEscapes)) unescaped_.back().end = cursor;
    if (!lane.branch->has_ended()) break;
    lane.decoded_to =
        std::max(lane.decoded_to, lane.branch->is_broken() ? lane.branch->doubtful_from() : cursor);
    lane.branch.reset();
  }
  lane.candidates.clear();
  lane.next = lane.tried_to = 0;
  return true;
}

bool Layer::open_next(size_t index) {
  Lane& lane = lanes_.at(index);
  while (lane.next < lane.candidates.size() && search_.budget.exhaustion().empty()) {
    const Span candidate = lane.candidates[lane.next++];
    const size_t earliest = in_window(lane.decoded_to);
    if (candidate.end <= earliest || is_read_elsewhere(index, start_ + candidate.begin) ||
        is_endless(index, candidate))
      continue;
    decode::Opening opening;
    if (index == kContainers) {
      opening = decode::open_container(window(), candidate, surroundings());
    } else {
      opening = decode::open(static_cast<TextEncoding>(index - 1), window().substr(0, in_window(scanned_)),
                             candidate, earliest, is_final_for(index), lane.tried_to);
    }
    lane.tried_to = opening.decoder ? 0 : candidate.end;
    if (!opening.decoder) continue;
    const uint64_t begin = start_ + opening.begin;
    // A signature is tried once. A run's candidate may go on where the run stops.
    lane.decoded_to = index == kContainers ? start_ + candidate.end : std::max(lane.decoded_to, begin + 1);
    lane.branch = std::make_unique<Branch>(search_, std::move(opening.decoder), begin, nature_.depth);
    search_.containers += index == kContainers ? 1 : 0;
    if (is_decoration(index)) lane.branch->undo(static_cast<TextEncoding>(index - 1));
    if (index == lane_of(TextEncoding::kEscapes)) unescaped_.push_back({begin, begin});
    return true;
  }
  return false;
}

decode::Surroundings Layer::surroundings() const {
  const auto place = [&](uint64_t offset) {
    return nature_.is_file && start_ <= offset && (!nature_.is_resumed || offset != origin_)
               ? in_window(offset)
               : kNowhere;
  };
  return {place(origin_), place(lanes_[kContainers].decoded_to)};
}

bool Layer::advance(Branch& branch, bool last) {
  return branch.work(window().substr(in_window(branch.cursor())), last);
}

bool Layer::is_final_for(size_t index) const {
  return is_finished_ || (is_pausing_ && looks_ahead(index));
}

// Decorations are taken out in one order, after the escapes. And escapes break a run into many, which the
// layer without them has whole.
bool Layer::is_read_elsewhere(size_t index, uint64_t offset) const {
  if (nature_.undone && (index == lane_of(TextEncoding::kEscapes) ||
                         (is_decoration(index) && index <= lane_of(*nature_.undone))))
    return true;
  const bool is_run = index >= lane_of(TextEncoding::kBase64) && index <= lane_of(TextEncoding::kHex);
  if (!is_run && !is_decoration(index)) return false;
  const uint64_t margin = is_run ? 0 : decode::kEscapeMargin;
  const auto after = std::ranges::upper_bound(unescaped_, offset + margin, {}, &Span::end);
  return after != unescaped_.end() && after->holds(less(offset, margin));
}

// A table of numbers would unescape one entry a layer until the limit refuses it. It is followed halfway
// there.
bool Layer::is_endless(size_t index, Span candidate) const {
  return index == lane_of(TextEncoding::kEscapes) &&
         std::cmp_greater_equal(2 * nature_.depth, search_.budget.limits().nesting) &&
         decode::ends_in_broken_escapes(window().substr(0, candidate.begin));
}

// Of the matches that a decoration's branch has brought, those from `known` on.
void Layer::report(size_t known, bool joins_words) {
  std::vector<Match>& matches = search_.matches;
  matches.erase(std::remove_if(matches.begin() + static_cast<ptrdiff_t>(known), matches.end(),
                               [&](Match& match) { return !adds_anything(match, joins_words); }),
                matches.end());
}

// A token that was known as it stood stays that token. Where words are joined, it only grows by a piece that
// is as random, or by a key's further lines.
bool Layer::adds_anything(Match& match, bool joins_words) const {
  constexpr size_t kTelling = 12;
  constexpr size_t kLongerThanWords = 40;
  if (match.format == nullptr || match.is_in_container) return true;
  for (const std::vector<Match>* known : {&own_matches_, &earlier_matches_}) {
    const auto first = std::ranges::lower_bound(*known, match.begin, {}, &Match::begin);
    const auto last = std::ranges::upper_bound(*known, match.begin, {}, &Match::begin);
    const auto same = std::ranges::find(first, last, match.format, &Match::format);
    if (same == last) continue;
    match.fingerprint = same->fingerprint;
    if (same->kind == Match::Kind::kIgnored || match.end <= same->end) return false;
    const bool has_more_lines =
        match.format->lines() != Format::Lines::kNone && match.end - same->end > kLongerThanWords;
    if (!joins_words || has_more_lines) return true;
    if (same->end < start_) return false;
    const std::string_view more = text({same->end, match.end});
    return decode::is_random(more.substr(more.size() - std::min(more.size(), 2 * kTelling))) ||
           decode::is_random(more.substr(more.size() - std::min(more.size(), kTelling)));
  }
  return true;
}

void Layer::settle() {
  uint64_t settled = own_settled_;
  for (const Lane& lane : lanes_) settled = lane.branch ? std::min(settled, lane.branch->settled()) : settled;
  for (const std::unique_ptr<Branch>& reading : readings_) settled = std::min(settled, reading->settled());
  settled_ = std::max(settled_, settled);
  if (const size_t most = search_.budget.limits().held_back; size() - settled_ > most) {
    search_.matches.push_back(opaque(fmt::format(
        "a possible secret in it is spread over more than {} (limits.held_back)", size_text(most))));
    for (Lane& lane : lanes_) lane.branch.reset();
    readings_.clear();
    settled_ = scan_settled_ = scanned_;
  }
  memory_.resize(buffer_.size() + decode::Decoder::kStep);
}

std::vector<Match> search_at_once(const Finder& finder, std::string_view text) {
  constexpr uint64_t kFreeExpansion = 1 << 20;
  static const Limits kLimits{.inspection_time = std::chrono::seconds(1), .expansion = 16};
  Budget budget(kLimits, kFreeExpansion);
  budget.earn(text.size());
  Search search{finder, budget};
  Layer layer(search, {});
  layer.lend(text);
  layer.finish();
  for (; !layer.work(); budget.begin_turn()) budget.end_turn();
  if (!budget.exhaustion().empty()) search.matches.push_back(opaque(budget.exhaustion()));
  return std::move(search.matches);
}

Match opaque(std::string_view obstacle) {
  return {.detector = "uninspectable", .kind = Match::Kind::kOpaque, .obstacle = std::string(obstacle)};
}

}  // namespace postern
