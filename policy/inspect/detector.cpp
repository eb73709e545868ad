#include "policy/inspect/detector.h"

#include <fmt/core.h>

#include <functional>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/inspect/formats.h"
#include "policy/inspect/private_keys.h"

namespace postern {
namespace {

constexpr size_t kFingerprintBytes = 8;

bool ends_in_terminal_code(std::string_view text) {
  constexpr size_t kLongest = 16;
  text.remove_prefix(text.size() - std::min(text.size(), kLongest));
  if (!text.ends_with('m') && !text.ends_with('K')) return false;
  text.remove_suffix(1);
  return text.substr(0, text.find_last_not_of("0123456789;") + 1).ends_with('[');
}

// Enough base64 holds every short prefix after some + or /.
bool ends_in_base64(std::string_view text) {
  constexpr size_t kTelling = 64;
  return text.size() >= kTelling && std::ranges::all_of(text.substr(text.size() - kTelling), [](char c) {
           return is_alnum(c) || contains("+/-_", c);
         });
}

// A letter before a token may be the end of an escape or a colour code, or a binary format's length byte.
bool starts_word(std::string_view text, size_t at, Edges edges) {
  if (at == 0 || at == edges.message_start) return true;
  if (!is_alnum(text[at - 1])) return !ends_in_base64(text.substr(0, at));
  const bool after_json_escape = at >= 2 && text[at - 2] == '\\' && contains("nrt", text[at - 1]);
  const bool after_length = at >= 2 && is_control(text[at - 2]);
  return after_json_escape || after_length || ends_in_terminal_code(text.substr(0, at));
}

// In protobuf a string follows its field's tag and its length, and the next field follows it at once.
size_t protobuf_length(std::string_view text, size_t at) {
  constexpr char kLengthDelimited = 2;
  if (at < 2 || (text[at - 2] & 7) != kLengthDelimited || !is_alnum(text[at - 1])) return 0;
  return static_cast<size_t>(text[at - 1]);
}

// The start of the up to `max_length` letters and digits that end at `end`.
size_t extend_backwards(std::string_view text, size_t end, size_t max_length) {
  size_t begin = end;
  while (begin > 0 && end - begin < max_length && is_alnum(text[begin - 1])) --begin;
  return begin;
}

std::vector<std::string_view> secret_parts(const std::vector<ProtectedValue>& values) {
  std::vector<std::string_view> parts;
  parts.reserve(values.size());
  for (const ProtectedValue& value : values) parts.push_back(secret_part(value.value));
  return parts;
}

std::set<std::string, std::less<>> ignored_by(const InspectSettings& settings) {
  std::set<std::string, std::less<>> names;
  for (const yaml::Node& name : settings.ignore) names.insert(name.text());
  return names;
}

}  // namespace

Detector::Detector(const std::vector<ProtectedValue>& values, std::vector<std::string> placeholders,
                   const Keys& keys, const InspectSettings& settings, const Detector* previous,
                   LoginPredicate is_proxy_login)
    : is_proxy_login_(std::move(is_proxy_login)),
      fingerprint_keys_(keys.all("fingerprint")),
      patterns_(settings.patterns),
      ignored_(ignored_by(settings)),
      // A table holds fingerprints.
      tables_(values,
              previous != nullptr && previous->fingerprint_keys_ == fingerprint_keys_ &&
                      previous->ignored_ == ignored_
                  ? &previous->tables_
                  : nullptr,
              std::bind_front(&Detector::make_table, this)) {
  add_placeholders(std::move(placeholders));
  check_ignored(settings);
}

Detector::Table Detector::make_table(const std::vector<ProtectedValue>& values, bool has_formats) const {
  Table table{.pieces = SecretFragments(secret_parts(values))};
  std::vector<std::string> literals;
  for (const auto& format : std::span(Format::all()).first(has_formats ? Format::all().size() : 0)) {
    for (const std::string& prefix : format->prefixes()) {
      literals.push_back(prefix);
      table.prefixes.push_back({format.get(), prefix});
    }
  }
  for (const ProtectedValue& value : values)
    table.values.push_back({value.detector, fingerprint(value.value)});
  std::ranges::move(table.pieces.anchors(), std::back_inserter(literals));
  table.literals = Literals(std::move(literals), Literals::Case::kAny);
  return table;
}

void Detector::add_placeholders(std::vector<std::string> placeholders) {
  const Table& table = *tables_.all().front();
  std::vector<std::string> token_ends;
  for (const std::string& placeholder : placeholders) {
    Scan found;
    for (const Literals::Hit& hit : table.literals.find(placeholder)) {
      // One that starts it would add nothing.
      if (hit.begin > 0 && hit.literal < table.prefixes.size() &&
          table.prefixes[hit.literal].format->lines() == Format::Lines::kNone)
        confirm_token(table.prefixes[hit.literal], hit, placeholder, {}, found);
    }
    for (const Match& match : found.matches) token_ends.push_back(placeholder.substr(match.begin));
  }
  placeholders_ = std::move(placeholders);
  placeholders_.append_range(token_ends);
  std::ranges::sort(placeholders_);
}

// Values come and go with their sources, so their names are not checked.
void Detector::check_ignored(const InspectSettings& settings) const {
  std::vector<std::string_view> names;
  for (const auto& format : Format::all()) names.emplace_back(format->name());
  for (const UserPattern& pattern : patterns_) names.emplace_back(pattern.name());
  for (const yaml::Node& node : settings.ignore) {
    const std::string& name = node.text();
    const bool is_fingerprint =
        name.size() == 2 * kFingerprintBytes && name.find_first_not_of("0123456789abcdef") == kNowhere;
    if (is_fingerprint || name.starts_with("protected:") || name.starts_with("credential:") ||
        std::ranges::contains(names, name))
      continue;
    // The text is not repeated: people paste the secret itself here.
    const auto likely = nearest(name, names);
    node.fail(fmt::format(
        "`ignore` takes a detector's name or a fingerprint, as the audit and `postern scan` show them{}",
        likely ? fmt::format("; did you mean `{}`?", *likely) : ""));
  }
}

Scan Detector::scan(std::string_view text, Edges edges) const {
  Scan result{.settled = text.size()};
  for (const auto& table : tables_.all()) scan_for(*table, text, edges, result);
  if (!patterns_.empty()) scan_patterns(text, edges, result);
  std::erase_if(result.matches, [&](const Match& match) {
    if (!ignored_.contains(match.detector) && !ignored_.contains(match.fingerprint)) return false;
    result.ignored.emplace_back(match).kind = Match::Kind::kIgnored;
    return true;
  });
  return result;
}

void Detector::scan_for(const Table& table, std::string_view text, Edges edges, Scan& scan) const {
  const std::vector<Prefix>& prefixes = table.prefixes;
  if (edges.more_after)
    scan.settled = std::min(
        scan.settled, text.size() - std::max(table.literals.unfinished(text), table.pieces.unfinished(text)));
  size_t keys_read_to = 0;
  for (const Literals::Hit& hit : table.literals.find(text)) {
    ++scan.hits;
    if (hit.literal >= prefixes.size()) {
      confirm_piece(table, {hit.literal - prefixes.size(), hit.begin, hit.end}, text, edges, scan);
    } else if (prefixes[hit.literal].format->is_proxy_login() && !is_proxy_login_) {
      continue;
    } else if (prefixes[hit.literal].format->lines() == Format::Lines::kNone) {
      confirm_token(prefixes[hit.literal], hit, text, edges, scan);
    } else if (hit.end > keys_read_to && text.substr(hit.begin).starts_with(prefixes[hit.literal].text)) {
      keys_read_to = confirm_key(*prefixes[hit.literal].format, hit, text, edges, scan);
    }
  }
}

bool Detector::ignores(std::string_view detector, std::string_view value) const {
  if (ignored_.empty()) return false;
  const Format* format = known_prefix(value).format;
  return ignored_.contains(detector) || ignored_.contains(fingerprint(value)) ||
         (format != nullptr && ignored_.contains(format->name()));
}

void Detector::confirm_token(const Prefix& prefix, const Literals::Hit& hit, std::string_view text,
                             Edges edges, Scan& scan) const {
  const Format& format = *prefix.format;
  if (!format.any_case() && !edges.case_is_lost && !text.substr(hit.begin).starts_with(prefix.text)) return;
  std::string_view rest = text.substr(hit.end);
  const bool needs_length = format.whole_word() && !starts_word(text, hit.begin, edges);
  const size_t length = needs_length ? protobuf_length(text, hit.begin) : 0;
  if (needs_length && length == 0) return;
  // A guess stops nothing, so nothing waits for it.
  const bool may_wait = edges.more_after && !format.is_guess();
  if (may_wait && format.is_undecided(rest)) {
    scan.settled = std::min(scan.settled, hit.begin);
    return;
  }
  if (needs_length) rest = rest.substr(0, length - prefix.text.size());
  const std::optional<Format::Token> token = format.confirm(rest, edges.case_is_lost);
  if (!token || (needs_length && prefix.text.size() + token->end != length)) return;
  if (may_wait && token->may_go_on) scan.settled = std::min(scan.settled, hit.begin);

  const size_t label = token->secret ? prefix.text.size() + (token->secret->data() - rest.data()) : 0;
  const std::string_view whole = text.substr(hit.begin, prefix.text.size() + token->end);
  if (is_placeholder(whole) || is_placeholder(whole.substr(label))) return;
  if (format.is_proxy_login() && (!is_proxy_login_ || !is_proxy_login_(whole))) return;
  const size_t begin = extend_backwards(text, hit.begin, format.before());
  scan.matches.push_back({begin, hit.end + token->end, format.name(),
                          format.is_guess() ? Match::Kind::kGuess : Match::Kind::kSecret, &format,
                          begin < hit.begin ? 0 : label, fingerprint(token->secret.value_or(whole))});
}

// Each stretch of its lines is a match, so that redaction leaves what stands between them. Gives how far it
// has read.
size_t Detector::confirm_key(const Format& format, const Literals::Hit& hit, std::string_view text,
                             Edges edges, Scan& scan) const {
  constexpr size_t kLongestLead = 6;  // DER's tag and length
  constexpr size_t kMoreThanSamplesShow = 120;
  constexpr size_t kLongestLabel = 16;  // as in END ENCRYPTED
  const bool is_bare = format.lines() == Format::Lines::kAroundPrefix;
  const std::string_view label =
      text.substr(0, hit.begin).substr(hit.begin - std::min(hit.begin, kLongestLabel));
  // A window on a stream may start in the middle of a key's last line.
  const bool may_be_cut =
      edges.more_before && !is_bare && label.size() < kLongestLabel && !label.contains("BEGIN");
  if (may_be_cut || label.contains("-END")) return hit.end;
  size_t from = hit.end;
  if (is_bare) {
    const size_t lead = std::min(hit.begin, kLongestLead);
    from = hit.begin - lead + std::min(lead, text.substr(hit.begin - lead, lead).find("MI"));
  }
  const KeyLines key = KeyLines::read(text, from);
  const size_t begin = std::min(from, hit.begin);
  if (edges.more_after && key.may_go_on) scan.settled = std::min(scan.settled, begin);
  const bool is_whole_ed25519 = key.start.starts_with("MC4C");
  if (!key.is_random || (is_bare && key.start.size() < kMoreThanSamplesShow && !is_whole_ed25519) ||
      (edges.more_after && key.may_go_on))
    return key.read_to;
  for (const decode::Span stretch : key.stretches) {
    const size_t start = stretch.begin == key.stretches.front().begin ? begin : stretch.begin;
    scan.matches.push_back({start, stretch.end, format.name(), Match::Kind::kSecret, &format,
                            stretch.begin - start, fingerprint(key.identity())});
  }
  return key.read_to;
}

// A placeholder may be cut short, or run on into other text. A token in that text has its own prefix.
bool Detector::is_placeholder(std::string_view token) const {
  auto next = std::ranges::lower_bound(placeholders_, token, std::less<>());
  if (next != placeholders_.end() && next->starts_with(token)) return true;
  // One that starts the token also starts all that are sorted between them.
  while (next != placeholders_.begin()) {
    const std::string& before = *std::prev(next);
    if (token.starts_with(before)) return true;
    token = token.substr(0, std::ranges::mismatch(token, before).in1 - token.begin());
    next = std::ranges::upper_bound(placeholders_, token, std::less<>());
  }
  return false;
}

void Detector::confirm_piece(const Table& table, const Literals::Hit& hit, std::string_view text, Edges edges,
                             Scan& scan) const {
  const Match* last = scan.matches.empty() ? nullptr : &scan.matches.back();
  if (last != nullptr && last->format == nullptr && last->kind == Match::Kind::kSecret &&
      last->begin <= hit.begin && hit.end <= last->end)
    return;
  const SecretFragments::Piece piece = table.pieces.stretch(text, hit);
  // It should be one match wherever the stream is cut.
  if (edges.more_after && piece.may_go_on) scan.settled = std::min(scan.settled, piece.begin);
  // What a value shares with a placeholder is public already.
  const auto holds_it = [&](std::string_view placeholder) {
    return placeholder.contains(text.substr(piece.begin, piece.end - piece.begin));
  };
  if ((!piece.is_enough && !piece.fragment_at) || std::ranges::any_of(placeholders_, holds_it)) return;
  const Value& value = table.values[piece.secret];
  scan.matches.push_back({.begin = piece.begin,
                          .end = piece.end,
                          .detector = value.detector,
                          .kind = piece.is_enough ? Match::Kind::kSecret : Match::Kind::kFragment,
                          .fingerprint = value.fingerprint,
                          .fragment_at = piece.fragment_at.value_or(0),
                          .fragment_size = piece.end - piece.begin,
                          .encoding = std::string(piece.encoding)});
}

// RE2 cannot say that a text ends in the start of a match, so the end of an open line waits.
void Detector::scan_patterns(std::string_view text, Edges edges, Scan& scan) const {
  size_t open_from = text.size();
  if (edges.more_after) {
    const std::string_view tail =
        text.substr(text.size() - std::min(text.size(), UserPattern::kLongestMatch));
    open_from -= tail.size() - (tail.rfind('\n') + 1);
    scan.settled = std::min(scan.settled, open_from);
  }
  for (const UserPattern& pattern : patterns_) {
    for (auto found = pattern.find(text, 0); found;
         found = pattern.find(text, found->data() + found->size() - text.data())) {
      const size_t begin = found->data() - text.data();
      if (edges.more_after && begin + found->size() == text.size())
        scan.settled = std::min(scan.settled, begin);
      if (is_placeholder(*found)) continue;
      scan.matches.push_back({.begin = begin,
                              .end = begin + found->size(),
                              .detector = pattern.name(),
                              .fingerprint = fingerprint(*found)});
    }
  }
}

// Keyed, so that the audit cannot be used to test guesses at a value. One that is ignored outlasts a new key.
std::string Detector::fingerprint(std::string_view secret) const {
  const auto under = [&](const std::string& key) {
    return to_hex(Hmac(key).of({secret}).substr(0, kFingerprintBytes));
  };
  for (const std::string& older : std::span(fingerprint_keys_).subspan(1)) {
    if (ignored_.contains(under(older))) return under(older);
  }
  return under(fingerprint_keys_.front());
}

}  // namespace postern
