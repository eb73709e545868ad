#include "policy/inspect/resuming_inspector.h"

#include <algorithm>

#include "base/text.h"

namespace postern {
namespace {

size_t same_length(std::string_view one, std::string_view other) {
  constexpr size_t kBlock = 1024;
  size_t same = 0;
  const size_t most = std::min(one.size(), other.size());
  while (same + kBlock <= most && one.substr(same, kBlock) == other.substr(same, kBlock)) same += kBlock;
  while (same < most && one[same] == other[same]) ++same;
  return same;
}

// After a line break, also one that is escaped. Zero if there is none.
size_t last_line_start(std::string_view text) {
  for (size_t at = text.size(); at >= 2; --at) {
    if (text[at - 1] == '\n' || (text[at - 1] == 'n' && text[at - 2] == '\\')) return at;
  }
  return 0;
}

}  // namespace

ResumingInspector::ResumingInspector(const Finder& finder, BodyInspector::Terms terms,
                                     std::shared_ptr<Budget> budget, Findings& findings, Memory memory)
    : finder_(finder),
      terms_(std::move(terms)),
      budget_(std::move(budget)),
      findings_(findings),
      memory_(std::move(memory)),
      version_(memory_.version()),
      alike_(memory_.starts.of(memory_.agent, version_)) {}

void ResumingInspector::push(std::string_view bytes, bool last) {
  is_last_ = last;
  if (inspector_) {
    keep(bytes);
    return inspector_->push(bytes, last);
  }
  const size_t same = compare(bytes);
  if (known_) {
    const CleanStart::Restart restart = known_->restart_within(seen_ + same);
    budget_->earn(restart.offset - std::min(restart.offset, skipped_));
    skipped_ = std::max(skipped_, restart.offset);
    needed_ = std::max(needed_, restart.needs);
  }
  if (same < bytes.size() || last) resume(bytes, same, last);
  seen_ += bytes.size();
}

size_t ResumingInspector::compare(std::string_view bytes) {
  if (memory_.version() != version_) alike_.clear();
  size_t most = 0;
  std::erase_if(alike_, [&](const CleanStarts::Shared& start) {
    const std::string_view text = std::string_view(start->text).substr(seen_);
    // They have much in common, so most are no better at the very place where the best has failed.
    if (most < bytes.size() && (text.size() <= most || text[most] != bytes[most])) return true;
    const size_t same = same_length(text, bytes);
    if (same > most) {
      most = same;
      known_ = start;
    }
    return same < bytes.size();
  });
  return most;
}

void ResumingInspector::resume(std::string_view bytes, size_t same, bool last) {
  // What is kept at most triples with each turn, so a body that is never sent again costs little.
  const uint64_t most = std::min<uint64_t>(3 * (seen_ + same) + 2 * kShortest, CleanStarts::kLongest);
  room_ = most - skipped_;
  alike_.clear();
  // A body that is all here is let through as itself, which spares its reader a comparison.
  if (known_)
    terms_.skipped = (seen_ == 0 && last ? bytes : std::string_view(known_->text)).substr(0, skipped_);
  for (const Match& guess : skipped_guesses()) findings_.note(guess, "body");
  inspector_.emplace(finder_, terms_, budget_, findings_);
  if (skipped_ < seen_) {
    bytes = held_.assign(known_->text, skipped_, seen_ - skipped_).append(bytes);
  } else {
    bytes.remove_prefix(skipped_ - seen_);
  }
  keep(bytes);
  inspector_->push(bytes, last);
}

std::vector<Match> ResumingInspector::skipped_guesses() const {
  std::vector<Match> guesses = known_ ? known_->guesses : std::vector<Match>();
  std::erase_if(guesses, [&](const Match& guess) { return guess.begin >= skipped_; });
  return guesses;
}

void ResumingInspector::keep(std::string_view bytes) {
  fresh_.text.append(bytes.substr(0, room_ - fresh_.text.size()));
  charge_.resize(held_.size() + fresh_.text.size());
}

OrRefusal<BodyFilter::Output> ResumingInspector::pull() {
  if (released_ < skipped_) {
    const std::string_view bytes = (inspector_ ? terms_.skipped : std::string_view(known_->text))
                                       .substr(released_, std::min<uint64_t>(skipped_ - released_, kSlice));
    released_ += bytes.size();
    return Output{bytes, released_ < skipped_ || inspector_.has_value()};
  }
  if (!inspector_) return Output{};
  OrRefusal<Output> output = inspector_->pull();
  if (output) note_restart();
  if (output && is_last_ && !output->more) remember();
  return output;
}

// Well before what is settled, so that the decoders have learnt what they need of the lines by then.
void ResumingInspector::note_restart() {
  constexpr uint64_t kOverlap = 2 << 10;
  constexpr uint64_t kClosest = 3 << 10;
  const std::optional<BodyInspector::Progress> progress = inspector_->progress();
  if (!progress || std::max(needed_, skipped_ + progress->seen) > skipped_ + fresh_.text.size() ||
      progress->settled < kOverlap + kClosest)
    return;
  const uint64_t latest = progress->settled - kOverlap;
  const uint64_t after_last = fresh_.restarts.empty() ? 0 : fresh_.restarts.back().offset - skipped_;
  const uint64_t earliest = std::max({progress->plain_from, after_last + kClosest, latest - kClosest});
  if (earliest >= latest) return;
  const size_t line = last_line_start(std::string_view(fresh_.text).substr(earliest, latest - earliest));
  if (line > 0)
    fresh_.restarts.push_back({skipped_ + earliest + line, std::max(needed_, skipped_ + progress->seen)});
}

void ResumingInspector::remember() {
  const uint64_t gain = fresh_.restarts.empty() ? 0 : fresh_.restarts.back().offset - skipped_;
  if (gain < kShortest / 2 || memory_.version() != version_) return;
  fresh_.text.resize(fresh_.restarts.back().needs - skipped_);
  CleanStart whole;
  if (known_) {
    whole.text.reserve(skipped_ + fresh_.text.size());
    whole.text.assign(known_->text, 0, skipped_);
    const uint64_t same =
        skipped_ + same_length(std::string_view(known_->text).substr(skipped_), fresh_.text);
    std::ranges::copy_if(
        known_->restarts, std::back_inserter(whole.restarts), [&](const CleanStart::Restart& restart) {
          return restart.needs <= std::min(same, fresh_.restarts.front().needs) && restart.offset <= skipped_;
        });
  }
  whole.text += fresh_.text;
  whole.restarts.append_range(fresh_.restarts);
  whole.guesses = skipped_guesses();
  for (const Match& guess : inspector_->guesses()) {
    const auto is_same = [&](const Match& known) {
      return known.fingerprint == guess.fingerprint && known.detector == guess.detector;
    };
    if (std::ranges::none_of(whole.guesses, is_same)) whole.guesses.emplace_back(guess).begin += skipped_;
  }
  if (whole.guesses.size() > BodyInspector::kMostGuesses) return;
  const bool goes_on = known_ && known_->restarts.back().offset == skipped_;
  memory_.starts.add(memory_.agent, version_, std::make_shared<const CleanStart>(std::move(whole)),
                     goes_on ? known_ : nullptr);
}

}  // namespace postern
