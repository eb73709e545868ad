#include "policy/inspect/branch.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace postern {

Branch::Branch(Search& search, std::unique_ptr<decode::Decoder> decoder, uint64_t begin, int depth)
    : search_(search), decoder_(std::move(decoder)), begin_(begin), depth_(depth), memory_(&search.budget) {}

Branch::~Branch() {
  if (name_) name_->is_known = true;
}

void Branch::insist(decode::Codings inner) {
  declared_ = std::move(inner);
}

bool Branch::work(std::string_view input, bool last) {
  while (true) {
    if (inner_ && !work_inner()) return false;
    if (state_ >= State::kPartEnded && inner_) end_part();
    if (state_ >= State::kEnded) return true;
    if (state_ == State::kHungry && !last && taken_ + input.size() == offered_) return true;
    if (!search_.budget.exhaustion().empty()) {
      inner_.reset();
      state_ = State::kOpaque;
    } else if (search_.budget.is_turn_over()) {
      return false;
    } else {
      step(input, last);
    }
  }
}

void Branch::step(std::string_view& input, bool last) {
  if (!inner_) {
    const decode::Decoder::Traits traits = decoder_->traits();
    inner_ = std::make_unique<Layer>(
        search_,
        Layer::Nature{depth_ + (traits.name.empty() ? 0 : 1), declared_.value_or(decode::Codings()),
                      traits.yields_files && !is_guess_, traits.is_unlikely, traits.bit_step, undone_});
    search_.budget.work(Budget::kForLayer);
  }
  const size_t offered = input.size();
  const uint64_t size = inner_->size();
  state_ = decoder_->step(input, last, inner_->intake());
  taken_ += offered - input.size();
  const uint64_t given = inner_->size() - size;
  has_given_ = has_given_ || given > 0;

  Budget& budget = search_.budget;
  budget.work(Budget::kForHit +
              Budget::kForByte * (offered - input.size() + given) * (decoder_->traits().is_slow ? 10 : 1));
  if (decoder_->traits().is_compression) budget.spend_unpacked(given);
  memory_.resize(decoder_->memory());

  // A declared stream has to last to the end, so only then can it be said to have ended well.
  const bool is_empty = taken_ == 0 && input.empty();
  if (declared_ && state_ == State::kEnded && input.empty() && !last) state_ = State::kHungry;
  if (declared_ && !is_empty && (state_ == State::kBroken || (state_ == State::kEnded && !input.empty())))
    give_up(fmt::format("it is not valid {}", decoder_->traits().name));
  if (state_ == State::kOpaque) give_up(decoder_->obstacle());
  if (given > 0 && std::cmp_greater_equal(depth_, budget.limits().nesting) &&
      !decoder_->traits().name.empty()) {
    inner_.reset();
    state_ = State::kOpaque;
    give_up(
        fmt::format("its encodings are nested more than {} deep (limits.nesting)", budget.limits().nesting));
    return;
  }
  if (state_ >= State::kPartEnded) inner_->finish();
  if (state_ != State::kHungry) return;
  offered_ = taken_ + input.size();
  if (has_given_) note_checkpoint();
}

// A block that is half taken at one pause has been given by the next pause that has brought anything.
void Branch::note_checkpoint() {
  const decode::Decoder::Traits traits = decoder_->traits();
  const Checkpoint now{taken_, inner_->size()};
  if (!traits.is_blockwise || now.given > last_pause_.given) {
    if (!checkpoints_.empty() && checkpoints_.back().given == now.given) checkpoints_.pop_back();
    checkpoints_.push_back({traits.is_blockwise ? last_pause_.taken : now.taken, now.given});
  }
  last_pause_ = now;
}

bool Branch::work_inner() {
  const size_t known = search_.matches.size();
  const bool is_done = inner_->work();
  std::vector<Match>& matches = search_.matches;
  matches.erase(std::remove_if(matches.begin() + static_cast<ptrdiff_t>(known), matches.end(),
                               [&](Match& match) { return !bring_out(match); }),
                matches.end());
  const uint64_t settled = inner_->settled();
  const auto passed = std::ranges::upper_bound(checkpoints_, settled, {}, &Checkpoint::given);
  if (passed != checkpoints_.begin()) safe_ = std::prev(passed)->taken;
  checkpoints_.erase(checkpoints_.begin(), passed);
  if (is_done) decoder_->forget(settled - std::min<uint64_t>(settled, decode::kLongestLookBack));
  return is_done;
}

void Branch::end_part() {
  if (name_) *std::exchange(name_, nullptr) = {decoder_->part_name(), true};
  inner_.reset();
  checkpoints_.clear();
  last_pause_ = {};
  safe_ = taken_;
}

uint64_t Branch::settled() const {
  // A wrong guess may be told to skip megabytes. It goes on reading, but what has spelt nothing need not
  // wait.
  constexpr uint64_t kLongestSilence = 256 << 10;
  if (is_guess_ && !has_given_) return cursor() - std::min(taken_, kLongestSilence);
  const std::optional<decode::Span> spelt =
      inner_ ? decoder_->spelling({inner_->settled(), inner_->settled() + 1}) : std::nullopt;
  return begin_ + (spelt ? std::min(spelt->begin, taken_) : safe_);
}

uint64_t Branch::doubtful_from() const {
  constexpr uint64_t kLongestLapse = 256;
  return has_given_ ? cursor() - std::min(taken_, kLongestLapse) : begin_ + safe_;
}

void Branch::give_up(std::string_view obstacle) {
  Match match = opaque(obstacle);
  bring_out(match);
  search_.matches.push_back(std::move(match));
}

// False if the outer layer shows it just as well.
bool Branch::bring_out(Match& match) {
  const decode::Decoder::Traits traits = decoder_->traits();
  const uint64_t length = match.end - match.begin;
  const unsigned shift = std::exchange(match.shift, match.is_in_container ? 0 : traits.shift);
  const std::optional<decode::Span> whole =
      decoder_->shifted_spelling({match.begin, std::max(match.end, match.begin + 1)}, shift);
  if (!whole) {
    if (!name_) name_ = std::make_shared<PartName>(PartName{decoder_->part_name(), !traits.names_parts_late});
    match.parts.insert(match.parts.begin(), name_);
    match.begin = match.end = begin_;
    match.label = 0;
    match.is_in_container = true;
    wrap_encoding(match, traits.name);
    return true;
  }
  if (traits.is_decoration && whole->size() == length && !match.is_in_container) return false;
  if (match.label > 0)
    match.label =
        decoder_->shifted_spelling({match.begin + match.label, match.end}, shift)->begin - whole->begin;
  match.begin = begin_ + whole->begin;
  match.end = begin_ + std::max(whole->begin, traits.name.empty() || traits.bit_step > 0
                                                  ? std::min(whole->end, taken_)
                                                  : whole->end);
  match.is_in_run = match.is_in_run || traits.yields_files;
  // Text is unescaped in whole stretches, so a match there may have had no escape.
  if (match.end - match.begin != length || traits.yields_files || match.is_in_container)
    wrap_encoding(match, traits.name);
  return true;
}

}  // namespace postern
