#include "policy/credentials/masker.h"

#include <fmt/core.h>

#include <set>

#include "base/encoding.h"
#include "base/json.h"
#include "policy/inspect/formats.h"

namespace postern {
namespace {

constexpr char kStar = '*';

// The characters that `secret` alone decides when it stands `shift` bytes into a base64 group.
std::string base64_core(std::string_view secret, size_t shift) {
  const std::string encoded = to_base64(std::string(shift, '\0').append(secret));
  const size_t begin = (8 * shift + 5) / 6;
  return encoded.substr(begin, 8 * (shift + secret.size()) / 6 - begin);
}

std::string with_small_escapes(std::string text) {
  for (size_t at = text.find('%'); at != kNowhere; at = text.find('%', at + 1)) {
    text.replace(at, 3, lowered(text.substr(at, 3)));
  }
  return text;
}

// Serialisers differ on what they escape: PHP the slash, Go and Gson what HTML gives meaning to.
std::string with_unicode_escapes(std::string text, std::string_view which, bool capitals) {
  for (const char c : which) {
    const std::string digits = to_hex({&c, 1});
    text = replaced(text, {&c, 1}, "\\u00" + (capitals ? uppered(digits) : digits));
  }
  return text;
}

std::set<std::string> spellings_of(std::string_view secret) {
  std::set<std::string> spellings;
  for (const std::string& text :
       {std::string(secret), base64_core(secret, 0), base64_core(secret, 1), base64_core(secret, 2)}) {
    if (text.empty()) continue;
    const std::string json = json_escaped(text);
    const std::string percent = percent_encode(text);
    spellings.insert({text, json, replaced(json, "/", "\\/"), with_unicode_escapes(json, "<>&", false),
                      with_unicode_escapes(json, "<>&='", false), with_unicode_escapes(json, "<>&+'", true),
                      percent, with_small_escapes(percent), replaced(percent, "%2F", "/"),
                      replaced(text, "&", "&amp;"), xml_escaped(text),
                      replaced(replaced(percent, "%3A", ":"), "%40", "@")});
  }
  return spellings;
}

}  // namespace

Echoes::Table::Table(const std::vector<ProtectedValue>& values) {
  constexpr size_t kStride = 8;
  std::vector<std::string> all_pieces;
  std::vector<std::string> all_starts;
  for (const ProtectedValue& value : values) {
    const std::string_view secret = secret_part(value.value);
    for (const std::string& spelling : spellings_of(secret)) {
      const size_t length =
          std::min(spelling.size(), std::clamp(spelling.size() / 2, kShortestPiece, kLongestPiece));
      const size_t last = spelling == secret ? spelling.size() - length : 0;
      for (size_t at = 0; at < last + kStride; at += kStride) {
        anchors.push_back({spellings.size(), std::min(at, last)});
        all_pieces.push_back(spelling.substr(anchors.back().offset, length));
      }
      all_starts.push_back(spelling.substr(0, kShortestHeld));
      spellings.push_back(spelling);
    }
  }
  pieces = Literals(std::move(all_pieces), Literals::Case::kAny);
  starts = PrefixSet(std::move(all_starts));
}

// Almost any letter starts some piece, and a stream must not stall for that.
size_t Echoes::Table::unfinished(std::string_view text) const {
  const size_t length = pieces.unfinished(text);
  return length >= kShortestHeld ? length : starts.unfinished(text);
}

void Echoes::Table::scan(std::string_view text, Edges edges, Scan& result) const {
  if (edges.more_after) result.settled = std::min(result.settled, text.size() - unfinished(text));
  for (const Literals::Hit& hit : pieces.find(text)) {
    const Anchor& anchor = anchors[hit.literal];
    const std::string& spelling = spellings[anchor.spelling];
    const auto agrees = [&](size_t at) {
      const size_t offset = at + anchor.offset - hit.begin;
      return at < text.size() && offset < spelling.size() && to_lower(text[at]) == to_lower(spelling[offset]);
    };
    Match match{hit.begin, hit.end, "credential"};
    while (agrees(match.begin - 1)) --match.begin;
    while (agrees(match.end)) ++match.end;
    if (edges.more_after && match.end == text.size() &&
        match.end + anchor.offset - hit.begin < spelling.size()) {
      result.settled = std::min<size_t>(result.settled, match.begin);
    } else {
      result.matches.push_back(std::move(match));
    }
  }
}

Echoes::Echoes(const std::vector<ProtectedValue>& values, const Echoes* previous)
    : tables_(values, previous != nullptr ? &previous->tables_ : nullptr,
              [](const std::vector<ProtectedValue>& some, bool /*is_first*/) { return Table(some); }) {}

Scan Echoes::scan(std::string_view text, Edges edges) const {
  Scan result{.settled = text.size()};
  for (const auto& table : tables_.all()) table->scan(text, edges, result);
  return result;
}

void Echoes::mask(std::string& text) const {
  for (const Match& match : scan(text, {}).matches) std::fill(&text[match.begin], &text[match.end], kStar);
}

void Echoes::mask(Fields& fields) const {
  // One scan of everything first: nearly every head is clean.
  std::string joined;
  joined.reserve(1000);
  for (const Field& field : fields)
    joined.append(field.name).append(1, '\0').append(field.value).append(1, '\0');
  if (scan(joined, {}).matches.empty()) return;
  for (Field& field : fields) {
    mask(field.name);
    mask(field.value);
  }
}

Masker::Masker(const Finder& echoes, bool is_gzip)
    : echoes_(echoes), source_(std::make_unique<PassFilter>()) {
  if (is_gzip) source_ = std::make_unique<Unpacker>(decode::Coding::kGzip);
}

void Masker::push(std::string_view bytes, bool last) {
  source_->push(bytes, last);
  last_ = last;
}

OrRefusal<BodyFilter::Output> Masker::pull() {
  const OrRefusal<Output> slice = source_->pull();
  if (!slice) return unmaskable("it is not valid gzip");
  return Output{mask(slice->bytes, last_ && !slice->more), slice->more};
}

// Nothing is copied unless something was held or has to be written over.
std::string_view Masker::mask(std::string_view bytes, bool last) {
  const bool is_joined = !held_.empty();
  if (is_joined) bytes = output_.assign(held_).append(bytes);
  const Scan scan = echoes_.scan(bytes, {.more_after = !last});
  held_ = bytes.substr(scan.settled);
  if (scan.matches.empty() && held_stars_ == 0) return bytes.substr(0, scan.settled);

  if (!is_joined) output_ = bytes;
  size_t starred_to = held_stars_;
  std::fill_n(output_.begin(), held_stars_, kStar);
  for (const Match& match : scan.matches) {
    if (match.begin >= scan.settled) continue;  // it will be found again
    std::fill(&output_[match.begin], &output_[match.end], kStar);
    starred_to = std::max(starred_to, match.end);
  }
  held_stars_ = starred_to - std::min(starred_to, scan.settled);
  return std::string_view(output_).substr(0, scan.settled);
}

void accept_only_maskable(Fields& request_fields) {
  // Part of a gzip stream cannot be unpacked.
  const bool wants_part = find_field(request_fields, "Range") != nullptr;
  for (Field& field : request_fields) {
    if (!iequals(field.name, "Accept-Encoding")) continue;
    std::string kept;
    for (const std::string_view member : split_list(field.value)) {
      const std::string_view coding = trim(member.substr(0, member.find(';')));
      if (iequals(coding, "gzip") || iequals(coding, "identity"))
        kept.append(kept.empty() ? "" : ", ").append(member);
    }
    field.value = kept.empty() || wants_part ? "identity" : kept;
  }
}

Refusal unmaskable(std::string_view cause) {
  return {Reason::kUpstreamError,
          fmt::format("The response could hold a credential, and cannot be masked: {}.", cause),
          "Ask for it again with `Accept-Encoding: identity`."};
}

}  // namespace postern
