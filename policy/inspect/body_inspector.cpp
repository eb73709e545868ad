#include "policy/inspect/body_inspector.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "policy/inspect/formats.h"

namespace postern {
namespace {

bool is_named(const Match& match) {
  return std::ranges::all_of(match.parts, [](const auto& part) { return part->is_known; });
}

}  // namespace

BodyInspector::BodyInspector(const Finder& finder, Terms terms, std::shared_ptr<Budget> budget,
                             Findings& findings)
    : terms_(std::move(terms)),
      budget_(std::move(budget)),
      findings_(findings),
      search_{finder, *budget_, terms_.decodes_undeclared} {}

void BodyInspector::push(std::string_view bytes, bool last) {
  input_ = bytes;
  last_ = last;
  has_input_ = true;
  if (message_) return;
  whole_ = last && earlier_.empty() ? bytes : "";
  message_ = std::make_unique<Layer>(
      search_,
      Layer::Nature{
          .declared = terms_.declared, .is_file = terms_.is_file, .is_resumed = !terms_.skipped.empty()},
      earlier_);
  released_ = earlier_.size();
  if (terms_.on_secret == OnSecret::kRedact) redactor_.emplace(released_).skip(terms_.skipped);
}

void BodyInspector::inspect_slice() {
  if (terms_.latest != nullptr) {
    terms_.on_secret = terms_.latest->on_secret;
    terms_.passes_opaque = terms_.latest->passes_opaque;
  }
  is_working_ = !work();
  for (Match& match : std::exchange(search_.matches, {})) weigh(std::move(match));
  if (!budget_->exhaustion().empty() && !std::exchange(has_reported_exhaustion_, true))
    weigh(opaque(budget_->exhaustion()));
  note_those_named();
}

OrRefusal<BodyFilter::Output> BodyInspector::pull() {
  const bool was_paused = std::exchange(is_paused_, false);
  if (!was_paused) inspect_slice();
  const bool more = is_working_ || has_input_;
  if (!fatal_.empty() && (has_found_enough() || (last_ && !more))) return refuse();
  if (!fatal_.empty() || is_working_) return Output{{}, more};
  // The pause makes an enclosing filter emit earlier messages first, so the next write is the secret's.
  is_paused_ = !was_paused && is_releasing_secret();
  if (is_paused_) return Output{{}, true};
  const OrRefusal<std::string_view> bytes = release();
  if (!bytes) return bytes.error();
  if (terms_.delivery != nullptr) stage_secrets();
  if (more || !last_) return Output{*bytes, more};

  constexpr size_t kMostEarlier = 256;
  const uint64_t size = message_->size();
  earlier_ = message_->text({size - std::min<uint64_t>(size, kMostEarlier), size});
  // The message's buffers go now, since the next may be long in coming.
  last_output_ = Buffer();
  const bool is_lent = !whole_.empty() && !redactor_;
  if (!is_lent) last_output_.append(*bytes);
  message_.reset();
  redactor_.reset();
  return Output{is_lent ? *bytes : last_output_.view(), false};
}

std::optional<BodyInspector::Progress> BodyInspector::progress() const {
  if (!message_ || is_working_ || has_progress_ended_ || !search_.is_more_coming) return std::nullopt;
  return Progress{plain_from_, message_->settled(), message_->size()};
}

bool BodyInspector::work() {
  if (!is_working_) {
    // The next turn can resume only where a step has ended, and will differ soon after this one's start.
    constexpr uint64_t kFinest = 4 << 10;
    const uint64_t step =
        terms_.skipped.empty() ? decode::Decoder::kStep : std::max(kFinest, message_->size() / 4);
    const std::string_view slice = input_.substr(0, std::min<uint64_t>(step, decode::Decoder::kStep));
    input_.remove_prefix(slice.size());
    has_input_ = !input_.empty();
    budget_->earn(slice.size());
    search_.is_more_coming = has_input_ || budget_->expects_more();
    if (whole_.empty()) {
      message_->intake().append(slice);
    } else {
      message_->lend(whole_.substr(0, whole_.size() - input_.size()));
    }
    if (last_ && !has_input_) message_->finish();
  }
  budget_->begin_turn();
  const bool is_done = message_->work();
  budget_->end_turn();
  if (is_done && (std::exchange(search_.containers, 0) > 0 || !message_->is_plain()))
    plain_from_ = kNowhere;
  else if (is_done && plain_from_ == kNowhere)
    plain_from_ = message_->size();
  return is_done;
}

void BodyInspector::weigh(Match match) {
  constexpr size_t kMostUnnamed = 1000;
  end_progress_at(match);
  // A chat resends its history, so there a fragment must not get the chance to add up.
  if (match.kind == Match::Kind::kFragment) {
    if (redactor_ && match.encoding.empty() && redactor_->add(match)) match.kind = Match::Kind::kGuess;
    return findings_.note(match, "body");
  }
  if (!fatal_.empty() && match.kind == Match::Kind::kGuess) return;
  bool passes = match.kind == Match::Kind::kGuess || terms_.passes_opaque;
  if (match.kind == Match::Kind::kSecret) {
    const SecretDisposition disposition = dispose_of(match);
    if (terms_.delivery != nullptr) track_secret(match, disposition);
    passes = disposition != SecretDisposition::kBlocked;
  }
  if (!passes) {
    add_fatal(std::move(match));
  } else if (is_named(match)) {
    findings_.note(match, place_of(match));
  } else if (unnamed_.size() < kMostUnnamed) {
    unnamed_.push_back(std::move(match));
  }
}

SecretDisposition BodyInspector::dispose_of(const Match& secret) {
  const bool is_issuers_token =
      terms_.issuer != nullptr && secret.format != nullptr && secret.format->is_issued_by(*terms_.issuer);
  if (terms_.on_secret == OnSecret::kWarn || is_issuers_token) return SecretDisposition::kPassed;
  const bool is_redacted = terms_.on_secret == OnSecret::kRedact && redactor_ && redactor_->add(secret);
  return is_redacted ? SecretDisposition::kRedacted : SecretDisposition::kBlocked;
}

void BodyInspector::track_secret(const Match& match, SecretDisposition disposition) {
  SecretDelivery& delivery = *terms_.delivery;
  if (match.begin < terms_.sent_size) delivery.mark_passed();
  if (!is_named(match)) delivery.get_unnamed_findings().note(match, "body");
  if (disposition <= delivery.get_disposition()) return;
  uint64_t& offset = unreleased_secrets_.try_emplace(disposition, match.begin).first->second;
  offset = std::min(offset, match.begin);
}

bool BodyInspector::is_releasing_secret() const {
  return std::ranges::any_of(unreleased_secrets_,
                             [&](const auto& entry) { return entry.second < message_->settled(); });
}

void BodyInspector::stage_secrets() {
  const bool is_end_of_message = last_ && !has_input_;
  if (redactor_ && redactor_->has_skipped_secret()) terms_.delivery->stage(SecretDisposition::kPassed, 0);
  std::erase_if(unreleased_secrets_, [&](const auto& entry) {
    const auto& [disposition, offset] = entry;
    const bool is_released = is_end_of_message || offset < released_;
    if (is_released) terms_.delivery->stage(disposition, offset);
    return is_released;
  });
}

void BodyInspector::end_progress_at(const Match& match) {
  has_progress_ended_ = has_progress_ended_ || match.kind != Match::Kind::kGuess || !match.parts.empty() ||
                        guesses_.size() == kMostGuesses;
  if (has_progress_ended_) return;
  const auto same = std::ranges::find_if(guesses_, [&](const Match& known) {
    return known.fingerprint == match.fingerprint && known.detector == match.detector;
  });
  if (same == guesses_.end())
    guesses_.push_back(match);
  else
    same->begin = std::min(same->begin, match.begin);
}

// A file's history has the same secret many times.
void BodyInspector::add_fatal(Match match) {
  const auto is_same = [&](const Match& known) {
    return known.fingerprint == match.fingerprint && known.obstacle == match.obstacle;
  };
  if (fatal_.size() < most_fatal() && std::ranges::none_of(fatal_, is_same))
    fatal_.push_back(std::move(match));
}

size_t BodyInspector::most_fatal() const {
  constexpr size_t kOnAScreen = 16;
  constexpr size_t kOfAPush = 500;
  return terms_.reads_to_end ? kOfAPush : kOnAScreen;
}

bool BodyInspector::has_found_enough() const {
  const bool reads_on = (terms_.reads_to_end || last_) && fatal_.size() < most_fatal();
  return !budget_->exhaustion().empty() || (!reads_on && std::ranges::all_of(fatal_, is_named));
}

// Opaque content is most often the result of an earlier fault, and a secret is the more telling cause.
Refusal BodyInspector::refuse() {
  std::stable_partition(fatal_.begin(), fatal_.end(),
                        [](const Match& match) { return match.kind == Match::Kind::kSecret; });
  std::vector<Findings::Placed> placed;
  placed.reserve(fatal_.size());
  for (const Match& match : fatal_) placed.push_back({match, place_of(match)});
  return findings_.refuse(placed);
}

void BodyInspector::note_those_named() {
  std::erase_if(unnamed_, [&](const Match& match) {
    if (is_named(match)) findings_.note(match, place_of(match));
    return is_named(match);
  });
}

OrRefusal<std::string_view> BodyInspector::release() {
  const std::string_view bytes = message_->text({released_, message_->settled()});
  released_ = message_->settled();
  if (!redactor_) return bytes;
  const Redactor::Output output = redactor_->pass(bytes);
  if (output.unsafe != nullptr) return findings_.refuse(*output.unsafe, place_of(*output.unsafe));
  return output.bytes;
}

// "body: app.tgz > package/.env". A file's name may itself be a secret.
std::string BodyInspector::place_of(const Match& match) const {
  constexpr size_t kLongestName = 300;
  std::string place = "body";
  for (const auto& part : match.parts) {
    if (part->text.empty()) continue;
    const std::string_view name = std::string_view(part->text).substr(0, kLongestName);
    place += place == "body" ? ": " : " > ";
    place += search_at_once(search_.finder, name).empty() ? printable(name) : "[redacted]";
  }
  return place;
}

}  // namespace postern
