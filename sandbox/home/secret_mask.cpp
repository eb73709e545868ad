#include "sandbox/home/secret_mask.h"

#include <map>

#include "policy/config/proxy_url.h"

namespace postern::sandbox {
namespace {

// `$NAME` or `${NAME}`, perhaps after a scheme such as Bearer.
bool names_variable(std::string_view value) {
  const size_t sign = value.find('$');
  if (sign == kNowhere || (sign > 0 && value.find(' ') != sign - 1)) return false;
  std::string_view name = value.substr(sign + 1);
  if (name.starts_with('{') && name.ends_with('}')) name = name.substr(1, name.size() - 2);
  return !name.empty() && !is_digit(name.front()) && name == uppered(name) &&
         std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_'; });
}

// As Cargo, pip and npm pin one.
bool names_commit(std::string_view value, std::string_view name) {
  constexpr size_t kLength = 40;
  const size_t mark = value.find_last_of("@#");
  const std::string_view hash = value.substr(mark + 1);
  return (mark != kNowhere || name == "rev") && hash.size() == kLength &&
         std::ranges::all_of(hash, [](char c) { return hex_value(c) >= 0; }) && !value.contains(':');
}

}  // namespace

// A mirror's URL is in the rules, which the agent may read.
bool SecretMask::is_harmless(std::string_view secret, std::string_view name, const MaskedText& known) const {
  const auto is_shown = [&](const MaskedText::Replacement& one) { return one.shown.contains(secret); };
  const auto is_in_url = [&](const Mirror& mirror) { return mirror.url.contains(secret); };
  return names_variable(secret) || names_commit(secret, name) || lowered(name).ends_with("uuid") ||
         std::ranges::any_of(known.replacements, is_shown) ||
         std::ranges::any_of(policy_.settings().mirrors, is_in_url) ||
         policy_.detector().ignores("protected:" + printable(name), secret);
}

std::string SecretMask::without(std::string text, const std::vector<DotenvSecret>& suspects,
                                const MaskedText& known) {
  std::multimap<size_t, size_t> spans;
  for (const DotenvSecret& secret : suspects) {
    if (!is_harmless(secret.value, secret.name, known)) spans.emplace(secret.begin, secret.end);
  }
  for (const Match& match : policy_.detector().scan(text, {}).matches) {
    const size_t begin = match.begin + match.label;
    const bool is_secret = match.kind == Match::Kind::kSecret || match.kind == Match::Kind::kGuess;
    if (is_secret && !is_harmless(std::string_view(text).substr(begin, match.end - begin), "", known))
      spans.emplace(begin, match.end);
  }
  if (spans.empty()) return text;
  has_taken_any_ = true;
  std::string masked;
  size_t copied = 0;
  for (const auto& [begin, end] : spans) {
    if (begin >= copied) masked.append(text, copied, begin - copied).append(kMasked);
    copied = std::max(copied, end);
  }
  return masked.append(text, copied);
}

std::string SecretMask::text(std::string text) {
  const MaskedText known = with_placeholders(std::move(text), policy_.keyring().credentials());
  return without(known.text, {}, known);
}

std::string SecretMask::settings(std::string text) {
  const MaskedText known = with_placeholders(std::move(text), policy_.keyring().credentials());
  std::vector<DotenvSecret> suspects = secrets_in_dotenv(known.text);
  // In a script, these make code of it.
  if (known.text.starts_with("#!"))
    std::erase_if(suspects,
                  [](const DotenvSecret& one) { return one.value.find_first_of("$|(") != kNowhere; });
  return without(known.text, suspects, known);
}

std::string SecretMask::value(std::string_view name, std::string value) {
  const MaskedText known = with_placeholders(std::move(value), policy_.keyring().credentials());
  std::string text = known.text;
  // In other URLs, as in ssh://git@host, a name alone is no login.
  if (known.replacements.empty() && contains_any_ignoring_case(text, {"http://", "https://"}))
    text = without_logins(text);
  has_taken_any_ = has_taken_any_ || text != known.text;
  const std::vector<DotenvSecret> suspects = secrets_in_variable(name, text);
  for (const Credential& credential : policy_.keyring().credentials()) {
    if (!suspects.empty() && credential.settings.name == name && !credential.variables().empty())
      return credential.placeholders.front();
  }
  return without(text, suspects, known);
}

std::optional<std::string> SecretMask::login(std::string_view name, std::string value) {
  const MaskedText known = with_placeholders(std::move(value), policy_.keyring().credentials());
  if (!known.replacements.empty()) return without(known.text, secrets_in_variable(name, known.text), known);
  for (const Credential& credential : policy_.keyring().credentials()) {
    if (credential.variables().empty()) continue;
    const std::string& variable = credential.settings.name;
    if (known.text == "${" + variable + "}" || known.text == "$" + variable) return known.text;
    if (name == variable) return credential.placeholders.front();
  }
  has_taken_any_ = true;
  return std::nullopt;
}

}  // namespace postern::sandbox
