#include "policy/inspect/literals.h"

#include <array>
#include <bit>
#include <numeric>

#include "base/text.h"

namespace postern {
namespace {

constexpr size_t kShortestSampled = Gram::kSize - 1;

// How likely a byte is in prose and source code, by rank.
constexpr std::array<uint8_t, 256> kCommonness = [] {
  constexpr std::string_view kRising = "zq0jxkvbywgpfmucdlh_rsnioate";
  std::array<uint8_t, 256> ranks{};
  for (size_t c = 0; c < ranks.size(); ++c)
    ranks.at(c) = static_cast<uint8_t>(kRising.find(is_digit(static_cast<char>(c)) ? '0' : '_'));
  for (size_t rank = 0; rank < kRising.size(); ++rank)
    ranks.at(kRising[rank]) = ranks.at(to_upper(kRising[rank])) = static_cast<uint8_t>(rank);
  for (const size_t padding : {0x00U, 0x20U, 0xffU}) ranks.at(padding) = kRising.size();
  return ranks;
}();

uint32_t rank(char c) {
  return kCommonness[static_cast<uint8_t>(c)];
}

// A part of one word stands in many texts, and the joint of two words in few.
uint32_t commonness(std::string_view part) {
  constexpr uint32_t kOfOneWord = 45;
  const size_t middle = part.size() / 2;
  const bool joins_words =
      !is_alnum(part[middle]) && is_alnum(part[middle - 1]) && is_alnum(part[middle + 1]);
  return std::transform_reduce(part.begin(), part.end(), joins_words ? 0 : kOfOneWord, std::plus(), rank);
}

// Where the `length` bytes start that the fewest texts have. Literals with a part in common must not all
// choose that, so `taken` counts the choices so far.
int32_t rarest_part(std::string_view literal, size_t length, std::vector<uint32_t>& taken) {
  constexpr size_t kMostTried = 24;
  constexpr uint32_t kForSharing = 4;
  if (literal.size() < length)
    return literal.size() + 1 < length || rank(literal.front()) < rank(literal.back()) ? -1 : 0;
  const auto count = [&](size_t at) -> uint32_t& {
    return taken[(Gram::hash(Gram::bytes_at(literal, at)) >> 16) % taken.size()];
  };
  std::pair<uint32_t, size_t> best{UINT32_MAX, 0};
  const size_t places = literal.size() - length + 1;
  for (size_t at = places - std::min(places, kMostTried); at < places; ++at) {
    best = std::min(best, {commonness(literal.substr(at, length)) + kForSharing * count(at), at});
  }
  ++count(best.second);
  return static_cast<int32_t>(best.second);
}

}  // namespace

Literals::Literals(std::vector<std::string> literals, Case letter_case)
    : literals_(std::move(literals)), case_(letter_case) {
  for (size_t i = 0; i < literals_.size(); ++i) {
    std::string& literal = literals_[i];
    if (case_ == Case::kAny) literal = lowered(literal);
    if (literal.size() < kShortestSampled) {
      if (!literal.empty()) tiny_.push_back(i);
    } else if (literal.size() < 2 * Gram::kSize - 1) {
      stride_ = Gram::kSize / 2;
    }
  }
  index(choose_grams());
  prefix_set_ = PrefixSet(literals_);
}

std::vector<Literals::Entry> Literals::choose_grams() const {
  std::vector<Entry> entries;
  std::vector<uint32_t> taken(std::bit_ceil(literals_.size()));
  for (uint32_t i = 0; i < literals_.size(); ++i) {
    const std::string& literal = literals_[i];
    if (literal.size() < kShortestSampled) continue;
    const int32_t first = rarest_part(literal, stride_ + Gram::kSize - 1, taken);
    for (int32_t offset = first; offset < first + static_cast<int32_t>(stride_); ++offset) {
      const uint32_t bytes = offset < 0 ? Gram::bytes_at(literal, 0) << 8 : Gram::bytes_at(literal, offset);
      const bool reaches_beyond = offset < 0 || offset + Gram::kSize > literal.size();
      for (uint32_t any = 0; any < (reaches_beyond ? Gram::kValuesOfEnd : 1); ++any)
        entries.push_back({Gram::hash(bytes | (offset < 0 ? any : any << 24)), i, offset});
    }
  }
  return entries;
}

// A counting sort.
void Literals::index(const std::vector<Entry>& entries) {
  filter_ = GramFilter(entries.size());
  first_entry_.resize(filter_.words() + 1);
  for (const Entry& entry : entries) {
    filter_.add(entry.hash);
    ++first_entry_[filter_.word_of(entry.hash)];
  }
  std::partial_sum(first_entry_.begin(), first_entry_.end(), first_entry_.begin());
  entries_.resize(entries.size());
  for (const Entry& entry : entries) entries_[--first_entry_[filter_.word_of(entry.hash)]] = entry;
}

std::vector<Literals::Hit> Literals::find(std::string_view text) const {
  std::vector<Hit> hits;
  std::vector<GramFilter::Suspect> suspects;
  for (size_t phase = 0; phase < Gram::kSize && !entries_.empty(); phase += stride_) {
    for (size_t at = phase; at < text.size(); suspects.clear()) {
      at = filter_.sift(text, at, suspects);
      for (const auto [place, hash] : suspects) {
        const size_t word = filter_.word_of(hash);
        for (size_t i = first_entry_[word]; i < first_entry_[word + 1]; ++i) {
          if (entries_[i].hash == hash) confirm(text, entries_[i].literal, place - entries_[i].offset, hits);
        }
      }
    }
  }
  for (const size_t literal : tiny_) {
    for (size_t at = 0; at < text.size(); ++at) confirm(text, literal, at, hits);
  }
  std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.end, hit.literal); });
  return hits;
}

// `begin` has wrapped around if it lies before the text.
void Literals::confirm(std::string_view text, size_t literal, size_t begin, std::vector<Hit>& hits) const {
  const std::string_view wanted = literals_[literal];
  if (begin >= text.size()) return;
  const std::string_view there = text.substr(begin, wanted.size());
  if (case_ == Case::kAny ? iequals(there, wanted) : there == wanted)
    hits.push_back({literal, begin, begin + wanted.size()});
}

size_t Literals::unfinished(std::string_view text) const {
  text.remove_prefix(text.size() - std::min(text.size(), prefix_set_.longest()));
  return case_ == Case::kAny ? prefix_set_.unfinished(lowered(text)) : prefix_set_.unfinished(text);
}

}  // namespace postern
