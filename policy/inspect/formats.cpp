#include "policy/inspect/formats.h"

#include <re2/re2.h>
#include <zlib.h>

#include <array>
#include <mutex>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/inspect/heuristics.h"

namespace postern {
namespace {

bool is_word_character(char c) {
  return is_alnum(c) || c == '_' || c == '-';
}

uint64_t crc_of(std::string_view text) {
  return crc32_z(0, unsigned_bytes(text.data()), text.size());
}

bool has_valid_checksum(std::string_view kind, std::string_view prefix, std::string_view rest) {
  if (kind == "crc32_hex") {
    const size_t body = rest.rfind('_');
    std::string sum = to_big_endian(crc_of(std::string(prefix).append(rest.substr(0, body))), 4);
    std::ranges::reverse(sum);
    return rest.substr(body + 1) == to_hex(sum);
  }
  constexpr size_t kDigits = 6;
  const size_t body = rest.size() - kDigits;
  uint64_t stated = 0;
  for (const char c : rest.substr(body)) stated = stated * kBase62.size() + kBase62.find(c);
  return stated == crc_of(rest.substr(0, body));
}

}  // namespace

// Compiled at its first use: most formats never meet their prefix.
class Format::Regex {
 public:
  explicit Regex(std::string source) : source_(std::move(source)) {}

  const RE2& get() {
    std::call_once(once_, [&] { compiled_.emplace(source_, RE2::Latin1); });
    invariant(compiled_->ok(), "every token format compiles");
    return *compiled_;
  }

 private:
  std::string source_;
  std::once_flag once_;
  std::optional<RE2> compiled_;
};

Format::Format(Entry fields) {
  const auto texts = [&](std::string_view key) {
    std::vector<std::string> values;
    for (const Field& field : fields) {
      if (field.key == key) values.emplace_back(field.value);
    }
    return values;
  };
  const auto text = [&](std::string_view key) {
    const Field* field = std::ranges::find(fields, key, &Field::key);
    return field != fields.end() ? std::string(field->value) : "";
  };
  const auto flag = [&](std::string_view key) { return text(key) == "true"; };
  name_ = text("name");
  prefixes_ = texts("prefixes");
  rest_ = std::make_unique<Regex>(text("rest"));
  rest_in_any_case_ = std::make_unique<Regex>("(?i)" + text("rest"));
  if (!text("lines").empty()) lines_ = text("lines") == "after" ? Lines::kAfterPrefix : Lines::kAroundPrefix;
  is_random_ = flag("random");
  for (const char c : std::string(kBase62) + "_-" + text("also"))
    alphabet_.set(static_cast<unsigned char>(c));
  reach_ = parse_decimal(text("reach")).value_or(reach_);
  before_ = parse_decimal(text("before")).value_or(0);
  any_case_ = flag("any_case");
  whole_word_ = flag("whole_word");
  mixed_case_ = flag("mixed_case");
  is_guess_ = flag("guess");
  is_password_ = flag("password");
  is_proxy_login_ = flag("proxy_login");
  checksum_ = text("checksum");
  sample_ = text("sample");
  placeholder_ = text("placeholder");
  for (const std::string& host : texts("hosts")) {
    const Result<HostPattern> pattern = HostPattern::parse(host);
    invariant(static_cast<bool>(pattern), "every token format's hosts are patterns");
    hosts_.push_back(*pattern);
  }
}

Format::~Format() = default;

const std::vector<std::unique_ptr<Format>>& Format::all() {
  static const std::vector<std::unique_ptr<Format>> kAll = [] {
    static const std::initializer_list<Entry> kTable = {
#include "formats.inc"
    };
    std::vector<std::unique_ptr<Format>> formats;
    for (const Entry& fields : kTable) formats.push_back(std::make_unique<Format>(fields));
    return formats;
  }();
  return kAll;
}

bool Format::is_issued_by(const Host& host) const {
  return std::ranges::any_of(hosts_, [&](const HostPattern& pattern) { return pattern.matches(host); });
}

size_t Format::run_length(std::string_view rest, size_t most) const {
  size_t length = 0;
  while (length < std::min(rest.size(), most) && may_hold(rest[length])) ++length;
  return length;
}

bool Format::is_undecided(std::string_view rest) const {
  return rest.size() <= reach_ && run_length(rest, reach_) == rest.size();
}

std::optional<Format::Token> Format::confirm(std::string_view rest, bool case_is_lost) const {
  constexpr size_t kShortestToken = 10;
  if (run_length(rest, kShortestToken) < kShortestToken) return std::nullopt;
  const RE2& regex = (case_is_lost ? rest_in_any_case_ : rest_)->get();
  const size_t shown = run_length(rest, reach_);
  std::array<re2::StringPiece, 2> groups;
  // Without groups RE2 refuses much faster.
  if (!regex.Match({rest.data(), shown}, 0, shown, RE2::ANCHOR_START, nullptr, 0) ||
      !regex.Match({rest.data(), shown}, 0, shown, RE2::ANCHOR_START, groups.data(), groups.size())) {
    return std::nullopt;
  }
  const re2::StringPiece& group = groups[1].empty() ? groups[0] : groups[1];
  std::string_view secret(group.data(), group.size());
  // The letter of an escaped line break is not the secret's first.
  if (secret.data() > rest.data() && secret.data()[-1] == '\\' && contains("nrt", secret.front()))
    secret.remove_prefix(1);
  Token token{static_cast<size_t>(secret.data() + secret.size() - rest.data())};
  const bool runs_on = token.end < reach_ && token.end < rest.size() && is_word_character(rest[token.end]);
  if ((whole_word_ && runs_on) || !looks_issued(secret, case_is_lost)) return std::nullopt;
  if (!groups[1].empty()) token.secret = secret;
  // A token is known by its start, but must be redacted whole.
  if (token.end == reach_) {
    constexpr size_t kLongest = 16 << 10;
    token.end = run_length(rest, kLongest);
    token.may_go_on = token.end == rest.size();
  }
  return token;
}

// Tells a token from a documentation sample such as `xxxx…`.
bool Format::looks_issued(std::string_view secret, bool case_is_lost) const {
  if (is_password_) return !case_is_lost && looks_like_password(secret);
  if (looks_like_sample(secret) || (!sample_.empty() && secret.contains(sample_))) return false;
  if (case_is_lost) return true;
  if (is_random_ && !looks_random(secret)) return false;
  return (!mixed_case_ || (secret != lowered(secret) && secret != uppered(secret))) &&
         (checksum_.empty() || has_valid_checksum(checksum_, prefixes_.front(), secret));
}

KnownPrefix known_prefix(std::string_view value) {
  KnownPrefix best;
  for (const auto& format : Format::all()) {
    if (format->placeholder_shape().empty()) continue;
    for (const std::string& prefix : format->prefixes()) {
      if (prefix.size() > best.text.size() && value.starts_with(prefix)) best = {format.get(), prefix};
    }
  }
  return best;
}

std::string_view secret_part(std::string_view value) {
  constexpr size_t kShortest = 16;
  // The first half of USER:TOKEN is often a mail address.
  if (std::ranges::count(value, ':') == 1 && !value.contains("//") &&
      value.size() - value.find(':') > kShortest) {
    value.remove_prefix(value.find(':') + 1);
  }
  const bool is_jwt = value.starts_with("eyJ") && std::ranges::count(value, '.') == 2;
  // A JWT's claims are shared with the issuer's other tokens; only the signature is its own.
  const std::string_view rest = value.substr(is_jwt ? value.rfind('.') + 1 : known_prefix(value).text.size());
  return rest.size() >= kShortest ? rest : value;
}

}  // namespace postern
