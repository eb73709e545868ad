#include "policy/inspect/named_values.h"

#include <array>
#include <vector>

#include "base/text.h"
#include "policy/inspect/formats.h"
#include "policy/inspect/heuristics.h"

namespace postern {
namespace {

using Words = std::vector<std::string_view>;

bool is_capital(char c) {
  return c >= 'A' && c <= 'Z';
}

// Of snake_case, kebab-case, camelCase and APIKey. Digits stay with the word before them.
Words words_of(std::string_view text) {
  Words words;
  size_t begin = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const bool is_break = at == text.size() || !is_alnum(text[at]);
    const bool is_hump =
        !is_break && at > begin && is_capital(text[at]) &&
        (!is_capital(text[at - 1]) || (at + 1 < text.size() && text[at + 1] != to_upper(text[at + 1])));
    if (!is_break && !is_hump) continue;
    if (at > begin) words.push_back(text.substr(begin, at - begin));
    begin = is_break ? at + 1 : at;
  }
  return words;
}

std::string_view without_number(std::string_view word) {
  return word.substr(0, word.find_last_not_of("0123456789") + 1);
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return is_any_of_ignoring_case(word, words);
}

// Letters that can be read aloud, or few enough to be an abbreviation.
bool is_word(std::string_view word) {
  constexpr size_t kLongestAbbreviation = 4;
  constexpr size_t kMostConsonantsInARow = 4;
  size_t vowels = 0;
  size_t row = 0;
  for (const char c : word) {
    row = contains("aeiouy", to_lower(c)) ? 0 : row + 1;
    vowels += row == 0 ? 1 : 0;
    if (!is_letter(c) || row > kMostConsonantsInARow) return false;
  }
  return word.size() <= kLongestAbbreviation || vowels * 5 >= word.size();
}

// A short random password can pass for a word by chance, but seldom for one of the usual letters and sounds.
bool is_usual_word(std::string_view word) {
  constexpr size_t kMostConsonantsInARow = 3;
  const std::string small = lowered(word);
  const auto rare = std::ranges::count_if(small, [](char c) { return contains("jkqvwxyz", c); });
  size_t row = 0;
  const auto can_follow = [&](char c) {
    return (row = contains("aeiouy", c) ? 0 : row + 1) <= kMostConsonantsInARow;
  };
  return word.size() > 1 && rare * 4 <= std::ssize(word) + 1 && std::ranges::all_of(small, can_follow);
}

// `createdAt`, `user_id_v2` or `bert-base-uncased`.
bool is_identifier(std::string_view value) {
  constexpr size_t kLongestWord = 20;
  const Words words = words_of(value);
  // Random letters of both cases fall into many short pieces.
  const size_t humps =
      words.size() - std::min<size_t>(words.size(), std::ranges::count_if(value, std::not_fn(is_alnum)));
  const bool has_scraps = humps > 1 && std::ranges::any_of(words, [](std::string_view word) {
                            return word.size() > 1 && is_capital(word[1]) == is_capital(word[0]) &&
                                   !contains_any_ignoring_case(word, {"a", "e", "i", "o", "u", "y"});
                          });
  return humps * 4 <= value.size() && !has_scraps && !looks_random(value) &&
         std::ranges::all_of(value, [](char c) { return is_alnum(c) || contains("_-.:/ ", c); }) &&
         std::ranges::all_of(words, [](std::string_view word) {
           return word.size() <= kLongestWord && is_word(without_number(word));
         });
}

// What tutorials and images set, such as `password123` or `my-dev-secret`.
bool is_stock_password(std::string_view value) {
  std::string rest = lowered(value);
  for (const std::string_view word :
       {"password",      "passw0rd", "p@ssw0rd", "p@ssword",    "secret",  "postgres", "mysql",
        "administrator", "admin",    "root",     "development", "dev",     "testing",  "test",
        "local",         "host",     "docker",   "dummy",       "default", "insecure", "super",
        "strong",        "very",     "change",   "this",        "pass",    "user",     "token",
        "key",           "jwt",      "not",      "my",          "db"})
    rest = replaced(rest, word, "");
  std::erase_if(rest, [](char c) { return contains("_-. !", c); });
  return rest.size() <= 1 || std::string_view("1234567890").starts_with(rest);
}

// A person may choose words, but then several, or a long run of them, or one with a number.
bool is_chosen_password(std::string_view value) {
  constexpr size_t kLongestWord = 13;
  constexpr size_t kFewestWordsInAPhrase = 4;
  if (is_stock_password(value) || lowered(value).starts_with("replace-me")) return false;
  const Words words = words_of(value);
  if (!is_identifier(value) || std::ranges::any_of(value, is_digit) ||
      !std::ranges::all_of(words, is_usual_word))
    return true;
  if (contains_any_ignoring_case(value, {"password", "secret"})) return false;
  return words.size() >= kFewestWordsInAPhrase || value.contains(' ') ||
         std::ranges::any_of(words, [](std::string_view word) { return word.size() > kLongestWord; });
}

// A file, or a host such as d1a2b3c4e5f6g7.cloudfront.net.
bool is_location(std::string_view value) {
  constexpr size_t kLongestEnding = 5;
  const std::string_view ending = value.substr(value.rfind('.') + 1);
  const bool is_host = value == lowered(value) && ending.size() > 1 && ending.size() <= kLongestEnding &&
                       ending != value && std::ranges::all_of(ending, is_letter);
  return is_host || value.starts_with("./") || value.starts_with("../") || value.starts_with("~/") ||
         (value.starts_with('/') && !looks_random(value)) ||
         (ending != value &&
          is_one_of(ending, {"json", "pem", "key", "crt", "p12", "pfx", "jks", "txt", "yaml", "yml"}));
}

// A checksum, the name of a secret that is kept elsewhere, or what Stripe has its customers publish.
bool is_reference(std::string_view value) {
  const auto starts = [&](std::string_view start) { return value.starts_with(start); };
  return std::ranges::any_of(std::array{"sha256-", "sha512-", "price_", "pk_test_", "pk_live_"}, starts) ||
         (starts("projects/") && value.contains("/secrets/"));
}

}  // namespace

NameKind kind_of_name(std::string_view name) {
  Words words = words_of(name);
  while (words.size() > 1 && is_one_of(without_number(words.back()),
                                       {"", "old", "new", "prod", "production", "dev", "development", "stage",
                                        "staging", "test", "live", "local", "qa", "base", "v"}))
    words.pop_back();
  const std::string last = words.empty() ? "" : lowered(without_number(words.back()));
  const auto ends_in = [&](std::initializer_list<std::string_view> ends) {
    return std::ranges::any_of(ends, [&](std::string_view end) { return last.ends_with(end); });
  };
  if (ends_in({"password", "passwd", "passphrase", "secret", "mnemonic", "dbpass", "pgpass"}) ||
      lowered(name).ends_with("_phrase") || lowered(name).ends_with("wallet_seed") ||
      is_one_of(last, {"pass", "pw", "pwd", "requirepass", "masterauth", "storepass", "keypass", "sshpass"}))
    return NameKind::kPassword;
  const auto has = [&](std::string_view word) { return is_any_of_ignoring_case(word, words); };
  if ((has("public") || has("publishable") || last == "publickey") && !has("secret"))
    return NameKind::kPublic;
  if (ends_in({"token", "apikey", "accesskey", "secretkey", "privatekey"}) ||
      lowered(name).ends_with("secret_id") ||
      is_one_of(last, {"key", "keys", "salt", "pepper", "auth", "authorization", "bearer", "basic", "cookie",
                       "sig", "credential", "credentials", "secrets", "passwords"}))
    return NameKind::kKey;
  if (is_one_of(last, {"id",      "sha",   "commit", "revision", "release",   "digest",  "checksum",
                       "version", "file",  "path",   "dir",      "name",      "host",    "domain",
                       "email",   "model", "image",  "hasher",   "algorithm", "backend", "bucket",
                       "arn",     "tag",   "tenant", "address",  "subject",   "regex",   "pattern"}))
    return NameKind::kPublic;
  return contains_any_ignoring_case(name, {"password", "secret"}) ||
                 (has("token") && !is_one_of(last, {"url", "uri", "endpoint", "issuer"}))
             ? NameKind::kKey
             : NameKind::kNeutral;
}

bool is_secret_value(NameKind name, std::string_view value) {
  constexpr size_t kShortestNamedPassword = 6;
  constexpr size_t kShortestNamedKey = 8;
  constexpr size_t kShortestUnnamed = 16;
  if (value.size() < kShortestNamedPassword || looks_unset(value) || is_reference(value)) return false;
  const bool is_long = value.size() >= kShortestUnnamed;
  if (is_long && known_prefix(value).format != nullptr && !is_identifier(value)) return true;
  if (name == NameKind::kPassword)
    return is_chosen_password(value) && !(value.contains('/') && is_location(value));
  if (name == NameKind::kPublic || is_location(value)) return false;
  if (name == NameKind::kNeutral) return is_long && looks_random(value);
  if (std::ranges::all_of(value, is_digit)) return is_long;
  return value.size() >= kShortestNamedKey && !is_identifier(replaced(value, ",", " ")) &&
         !is_stock_password(value);
}

}  // namespace postern
