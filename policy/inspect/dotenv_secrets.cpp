#include "policy/inspect/dotenv_secrets.h"

#include <array>
#include <map>

#include "base/encoding.h"
#include "base/text.h"
#include "policy/config/dotenv.h"
#include "policy/inspect/heuristics.h"
#include "policy/inspect/named_values.h"

namespace postern {
namespace {

constexpr std::string_view kSpacesAndQuotes = " \t\r\n\"'`";

size_t first_of(std::string_view text, std::string_view stops, size_t from = 0) {
  return std::min(text.find_first_of(stops, from), text.size());
}

size_t first_not_of(std::string_view text, std::string_view skipped, size_t from = 0) {
  return std::min(text.find_first_not_of(skipped, from), text.size());
}

// Up to one of `stops`, or to an escaped quote or line break, as in JSON between quotes.
std::string_view word_at(std::string_view text, size_t from, std::string_view stops) {
  size_t end = from;
  for (; end < text.size() && !stops.contains(text[end]); ++end) {
    if (text[end] == '\\' && (end + 1 == text.size() || contains("\"nr\r\n", text[end + 1]))) break;
  }
  return text.substr(from, end - from);
}

std::vector<std::string_view> words_in(std::string_view text, std::string_view stops) {
  std::vector<std::string_view> words;
  for (size_t at = 0; at < text.size();) {
    const std::string_view word = word_at(text, at, stops);
    if (!word.empty()) words.push_back(word);
    at += word.size();
    at += text.substr(at).starts_with('\\') ? 2 : 1;
  }
  return words;
}

// A key's first characters name its algorithm, as those of certificates do.
std::vector<std::string> secrets_in_pem(std::string_view pem) {
  constexpr size_t kPreamble = 48;
  constexpr size_t kShortPreamble = 22;
  constexpr size_t kShortest = 16;
  const std::string text = replaced(replaced(pem, "\\r", ""), "\\n", "\n");
  const size_t begin = std::min(text.find("-----", text.find("PRIVATE KEY")), text.size() - 5) + 5;
  std::string body;
  for (const std::string_view line :
       split(std::string_view(text).substr(begin, text.find("-----", begin) - begin), '\n')) {
    if (!line.contains(':')) body += trim(line);
  }
  body.erase(0, body.size() > 2 * kPreamble ? kPreamble : kShortPreamble);
  return body.size() >= kShortest ? std::vector{body} : std::vector<std::string>();
}

// As it is written, decoded, without a shell's quoting, and up to a #, where Node ends it.
std::vector<std::string> readings_of(std::string_view written, std::string_view value) {
  constexpr size_t kShortestDistinct = 8;
  if (value.contains("PRIVATE KEY")) return secrets_in_pem(value);
  std::string unquoted(written);
  std::erase_if(unquoted, [](char c) { return contains("\\\"'", c); });
  std::vector<std::string> readings;
  for (const std::string& reading : {std::string(value), std::string(written), percent_decode(value),
                                     unquoted, std::string(value.substr(0, value.find('#')))}) {
    if (reading.size() >= kShortestDistinct && !std::ranges::contains(readings, reading) &&
        (reading == value || is_secret_value(NameKind::kPassword, reading)))
      readings.push_back(reading);
  }
  return readings;
}

// The ports that IANA lists for them.
std::optional<uint16_t> local_port(std::string_view scheme, std::string_view place) {
  constexpr auto kUsualPorts = std::to_array<std::pair<std::string_view, uint16_t>>({{"postgres", 5432},
                                                                                     {"mysql", 3306},
                                                                                     {"redis", 6379},
                                                                                     {"mongodb", 27017},
                                                                                     {"amqps", 5671},
                                                                                     {"amqp", 5672},
                                                                                     {"https", 443},
                                                                                     {"http", 80}});
  for (const std::string_view host : {"localhost", "127.0.0.1", "[::1]"}) {
    if (!iequals(place.substr(0, host.size()), host)) continue;
    place.remove_prefix(host.size());
    const std::optional<uint64_t> port =
        place.starts_with(':') ? parse_decimal(place.substr(1)) : std::nullopt;
    if (port && *port <= UINT16_MAX) return static_cast<uint16_t>(*port);
    for (const auto& [name, usual] : kUsualPorts) {
      if (place.empty() && lowered(scheme).starts_with(name)) return usual;
    }
  }
  return std::nullopt;
}

// Searches one value, or the text between two. What a step has dealt with, the later ones leave alone.
class SecretSearch {
 public:
  struct Context {
    std::string_view name;
    NameKind kind = NameKind::kNeutral;
    bool is_prose = false;
  };

  SecretSearch(std::string_view text, Context context) : text_(text), context_(context) {}

  // By their offsets in the text.
  std::vector<DotenvSecret> run() {
    find_armoured();
    for (const std::string_view word : words_in(text_, kSpacesAndQuotes)) find_logins(word);
    find_labelled();
    for (const std::string_view word : words_in(text_, kSpacesAndQuotes)) find_keys_in_url(word);
    find_unlabelled();
    std::ranges::sort(secrets_, {}, &DotenvSecret::begin);
    return std::move(secrets_);
  }

 private:
  size_t offset_of(std::string_view part) const { return part.data() - text_.data(); }

  bool claim(std::string_view part) {
    const size_t begin = offset_of(part);
    const auto next = claimed_.lower_bound(begin + part.size());
    if (part.empty() || (next != claimed_.begin() && std::prev(next)->second > begin)) return false;
    claimed_.emplace(begin, begin + part.size());
    return true;
  }

  void add(std::string_view secret, std::string_view label = "", std::optional<uint16_t> port = {}) {
    if (!claim(secret)) return;
    const std::string_view name = !context_.name.empty() ? context_.name : !label.empty() ? label : "dotenv";
    secrets_.push_back({std::string(name), offset_of(secret), offset_of(secret) + secret.size(),
                        std::string(secret), readings_of(secret, secret), port});
  }

  // Certificates and public keys look as random as private ones.
  void find_armoured() {
    for (size_t begin = text_.find("-----BEGIN "); begin != kNowhere;) {
      const size_t last = text_.find("-----END ", begin);
      const size_t dashes = last != kNowhere ? text_.find("-----", last + 5) : kNowhere;
      if (dashes == kNowhere) return;
      const std::string_view block = text_.substr(begin, dashes + 5 - begin);
      block.contains("PRIVATE KEY") ? add(block) : void(claim(block));
      begin = text_.find("-----BEGIN ", dashes);
    }
  }

  // SCHEME://USER:PASSWORD@HOST, also several with commas between, and the same without a scheme.
  void find_logins(std::string_view word) {
    if (!word.contains("://")) return find_login("", word);
    for (size_t mark = word.find("://"); mark != kNowhere;) {
      const size_t scheme = word.substr(0, mark).find_last_of("=,;:/-{(") + 1;
      const size_t next = word.find("://", mark + 3);
      find_login(word.substr(scheme, mark - scheme), word.substr(0, next).substr(mark + 3));
      mark = next;
    }
  }

  void find_login(std::string_view scheme, std::string_view rest) {
    const std::string_view authority = rest.substr(0, rest.find('/', rest.find('@')));
    if (!authority.contains('@')) return;
    const std::string_view login = authority.substr(0, authority.rfind('@'));
    const size_t colon = login.find(':');
    const std::string_view password = login.substr(colon + 1);
    // The @ may stand in a path or a query instead.
    const size_t port_end = first_not_of(password, "0123456789");
    if (login.substr(0, colon).contains('/') ||
        (port_end > 0 && first_of(password, "/;?") == port_end && port_end < password.size()))
      return;
    const bool is_secret = colon == kNowhere
                               ? !scheme.empty() && is_secret_value(NameKind::kNeutral, password)
                               : is_secret_value(NameKind::kPassword, password) &&
                                     (!scheme.empty() || looks_like_password(password));
    const std::string_view place = authority.substr(login.size() + 1);
    if (is_secret) add(password, "", local_port(scheme, place.substr(0, first_of(place, "?,;}"))));
  }

  // `password=…`, `"secret": "…"`, `${TOKEN:-…}`, `--requirepass …` and `Bearer …`.
  void find_labelled() {
    const auto is_in_label = [](char c) { return is_alnum(c) || contains("_-.", c); };
    // A long value may be nothing but labels, each of which would have it read again.
    constexpr size_t kLongValue = 256;
    constexpr size_t kMostRereadings = 4;
    size_t long_value_end = 0;
    size_t rereadings = 0;
    for (size_t at = 0; at < text_.size(); ++at) {
      if (rereadings > kMostRereadings) at = std::max(at, long_value_end - 1);
      if (at + 1 >= long_value_end) rereadings = 0;
      const std::string_view label(text_.begin() + at,
                                   std::find_if_not(text_.begin() + at, text_.end(), is_in_label));
      at += label.size();
      if (label.empty()) continue;
      const bool is_default = text_.substr(0, offset_of(label)).ends_with("${");
      const NameKind kind = std::max(kind_of_name(label), is_default ? context_.kind : NameKind::kPublic);
      const std::string_view value = kind != NameKind::kNeutral ? value_after(label) : "";
      if (value.size() > kLongValue && rereadings++ == 0) long_value_end = offset_of(value) + value.size();
      if (is_secret_value(kind, value) && !value.contains("://")) {
        add(value, label);
      } else if (kind == NameKind::kPublic && first_of(value, "/:=") == value.size()) {
        claim(value);
      }
    }
  }

  std::string_view value_after(std::string_view label) const {
    constexpr size_t kLongest = 16 << 10;
    const std::string_view rest = text_.substr(offset_of(label) + label.size(), kLongest);
    const size_t sign = first_not_of(rest, " \t", std::min<size_t>(first_not_of(rest, "\\\"'"), 2));
    size_t begin = sign;
    for (const std::string_view mark : {":-", ":=", "=>", "=", ":"}) {
      if (begin == sign && rest.substr(sign).starts_with(mark)) begin += mark.size();
    }
    const bool needs_no_sign = label.starts_with('-') || (label == uppered(label) && label.contains('_')) ||
                               is_any_of_ignoring_case(label, std::array{"bearer", "basic"});
    if (begin == sign && (!needs_no_sign || !rest.starts_with(' '))) return "";
    begin = first_not_of(rest, " \t", begin);
    begin += rest.substr(begin).starts_with("\\\"") ? 1 : 0;
    if (begin < rest.size() && contains("\"'{", rest[begin]))
      return word_at(rest, begin + 1,
                     rest[begin] == '{'   ? "}\"\r\n"
                     : rest[begin] == '"' ? "\"\r\n"
                                          : "'\r\n");
    return word_at(rest, begin, " \t\r\n\"';&,}");
  }

  // As a webhook's has. In prose, a URL is taken for a link to documentation.
  void find_keys_in_url(std::string_view word) {
    const size_t mark = word.find("://");
    if (mark == kNowhere) return;
    const bool is_hook =
        contains_any_ignoring_case(word, {"hook"}) || contains_any_ignoring_case(context_.name, {"hook"});
    const size_t path = first_of(word, "/?;,", mark + 3);
    for (const std::string_view part : words_in(word.substr(mark, path - mark), ":@/")) claim(part);
    for (const std::string_view part : words_in(word.substr(path), "/?&=;,#{}()<>")) {
      const bool is_uuid = part.size() == 36 && std::ranges::count(part, '-') == 4;
      const bool may_be_key = is_hook || context_.kind >= NameKind::kKey || (!context_.is_prose && !is_uuid);
      may_be_key&& is_secret_value(NameKind::kNeutral, part) ? add(part) : void(claim(part));
    }
  }

  void find_unlabelled() {
    constexpr size_t kCommitLength = 40;
    const NameKind kind = std::min(context_.kind, NameKind::kNeutral);
    for (std::string_view word : words_in(text_, " \t\r\n\"'`,;:=|&{}[]()<>")) {
      const size_t begin = offset_of(word);
      word = text_.substr(
          begin, std::min(first_not_of(text_.substr(begin + word.size(), 2), "="), size_t{2}) + word.size());
      const std::string_view last = word.substr(word.rfind('/') + 1);
      const bool is_commit = context_.is_prose && last.size() == kCommitLength &&
                             first_not_of(last, "0123456789abcdef") == last.size();
      if (!is_commit && is_secret_value(kind, word)) add(word);
    }
  }

  std::string_view text_;
  Context context_;
  std::map<size_t, size_t> claimed_;
  std::vector<DotenvSecret> secrets_;
};

// Whether its parts are to be judged, and not the whole.
bool has_structure(std::string_view value, NameKind kind) {
  const bool is_json = value.find_first_of("{[") == 0 && value.find_last_of("}]") == value.size() - 1;
  if (is_json || value.contains("://") || value.contains('\n') || value.contains("-----BEGIN ")) return true;
  return kind != NameKind::kPassword &&
         value.find_first_of(kind == NameKind::kKey ? " ,;" : " ,;:={(") < value.find_last_not_of('=');
}

std::vector<DotenvSecret> secrets_in_entry(const DotenvEntry& entry, std::string_view written) {
  constexpr size_t kLongestUser = 12;
  const NameKind kind = kind_of_name(entry.name);
  const std::string_view value = trim(entry.value);
  if (value.starts_with("arn:aws:") || (value.starts_with("ssh-") && kind != NameKind::kPassword)) return {};
  // USER:PASSWORD, or as Neo4j has it, USER/PASSWORD.
  if (const size_t mark = value.find_first_of(":/");
      lowered(entry.name).ends_with("auth") && written == value && mark != kNowhere &&
      std::ranges::all_of(value.substr(0, mark), is_alnum) && mark <= kLongestUser &&
      !value.contains("://") && !value.contains(' ') && !value.ends_with('=')) {
    const std::string_view password = value.substr(mark + 1);
    if (is_secret_value(NameKind::kPassword, password))
      return {{entry.name, mark + 1, value.size(), std::string(password), readings_of(password, password)}};
  }
  std::vector<DotenvSecret> whole = {
      {entry.name, 0, written.size(), std::string(value), readings_of(written, value)}};
  const bool is_secret = is_secret_value(kind, value);
  if (is_secret && !has_structure(value, kind)) return whole;
  std::vector<DotenvSecret> parts = SecretSearch(written, {entry.name, kind}).run();
  if (kind < NameKind::kKey || value.contains("://") || value.contains("-----") || value.contains("{\""))
    return parts;
  // A password may hold a comma too. Then what is left between the parts is a secret as well.
  size_t left = written.size();
  for (const DotenvSecret& part : parts) left -= part.end - part.begin + 1;
  const bool is_list =
      !parts.empty() && (left + 1 == 0 || value.contains(' ') || value.contains('\n') || value.contains('='));
  return is_secret && !is_list ? whole : parts;
}

}  // namespace

std::vector<DotenvSecret> secrets_in_dotenv(std::string_view text) {
  std::vector<DotenvSecret> secrets;
  const auto take = [&](std::vector<DotenvSecret> found, size_t offset) {
    for (DotenvSecret& secret : found) {
      secret.begin += offset;
      secret.end += offset;
      secrets.push_back(std::move(secret));
    }
  };
  size_t searched = 0;
  const auto search_up_to = [&](size_t end) {
    take(SecretSearch(text.substr(searched, end - searched), {.is_prose = true}).run(), searched);
  };
  for (const DotenvEntry& entry : parse_dotenv_and_its_comments(text)) {
    // `# Docs: https://…` is prose, and a line of base64 that ends in = is no assignment.
    const std::string_view head = text.substr(entry.start, entry.begin - entry.start);
    const size_t line_start = text.substr(0, entry.begin).rfind('\n') + 1;
    const bool is_sentence = text.substr(line_start, entry.begin - line_start).contains('#') &&
                             std::ranges::count(trim(entry.value), ' ') > 1;
    const bool is_prose =
        !head.contains('=') &&
        (is_sentence || (kind_of_name(entry.name) < NameKind::kKey && entry.name != uppered(entry.name)));
    if (is_prose || (entry.value.size() <= 1 && is_secret_value(NameKind::kNeutral, entry.name) &&
                     entry.name != uppered(entry.name)))
      continue;
    search_up_to(entry.start);
    take(secrets_in_entry(entry, text.substr(entry.begin, entry.end - entry.begin)), entry.begin);
    searched = entry.end;
  }
  search_up_to(text.size());
  return secrets;
}

std::vector<DotenvSecret> secrets_in_variable(std::string_view name, std::string_view value) {
  return secrets_in_entry({.name = std::string(name), .value = std::string(value)}, value);
}

std::vector<std::string> secrets_in_value(std::string_view value) {
  if (value.contains("PRIVATE KEY-----") || value.contains("PRIVATE KEY BLOCK-----"))
    return secrets_in_pem(value);
  std::vector<std::string> readings;
  if (value.contains('\n') || (value.contains("://") && !value.contains(' '))) {
    for (DotenvSecret& secret : SecretSearch(value, {.kind = NameKind::kKey}).run())
      std::ranges::move(secret.readings, std::back_inserter(readings));
  }
  return readings.empty() ? std::vector{std::string(value)} : readings;
}

}  // namespace postern
