#include "policy/credentials/credential.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/inspect/formats.h"

namespace postern {
namespace {

std::string_view alphabet_named(char name) {
  switch (name) {
    case 'd': return kBase62.substr(0, 10);
    case 'u': return kBase62.substr(10, 26);
    case 'l': return kBase62.substr(10);
    case 'h': return "0123456789abcdef";
    default: return kBase62;
  }
}

// Fills each {ALPHABET:COUNT} of `shape` from a stream of keyed hashes.
std::string derive(std::string_view key, std::string_view name, std::string_view prefix,
                   std::string_view shape) {
  Hmac hmac(key);
  std::string text(prefix);
  std::string noise;
  for (size_t open = 0; (open = shape.find('{')) != kNowhere;) {
    const size_t close = shape.find('}');
    const std::string_view alphabet = alphabet_named(shape[open + 1]);
    text += shape.substr(0, open);
    for (uint64_t count = parse_decimal(shape.substr(open + 3, close - open - 3)).value_or(0); count > 0;
         --count) {
      if (noise.empty()) noise = hmac.of({name, "/", text});
      text += alphabet[static_cast<unsigned char>(noise.back()) % alphabet.size()];
      noise.pop_back();
    }
    shape.remove_prefix(close + 1);
  }
  return text.append(shape);
}

}  // namespace

Status check_value(std::string_view value, std::string_view placeholder) {
  if (std::ranges::any_of(value, is_control)) {
    return Error{"its value holds a line break or another control character, which no header can carry"};
  }
  if (placeholder.contains(secret_part(value))) return Error{"its placeholder holds the real value"};
  return Ok{};
}

Credential::Credential(CredentialSettings given, Holding holding, const Keys& keys)
    : settings(std::move(given)), held(std::move(holding)) {
  const std::string_view real = held.value ? held.value->reveal() : "";
  if (const Status usable = held.value ? check_value(real, settings.placeholder) : Ok{}; !usable) {
    throw SetupError(fmt::format("{}: {}: {}", settings.place, settings.name, usable.error().message));
  }
  if (settings.from.kind == Source::Kind::kNone) return;
  if (!settings.placeholder.empty()) {
    placeholders = {settings.placeholder};
    return;
  }
  for (const std::string& key : keys.all("placeholder")) {
    if (settings.signs()) {
      placeholders.push_back(derive(key, settings.name, "AKIA", "{u:16}"));
      continue;
    }
    const KnownPrefix prefix = known_prefix(settings.from.github_app ? "ghs_" : real);
    if (prefix.format != nullptr)
      placeholders.push_back(derive(key, settings.name, prefix.text, prefix.format->placeholder_shape()));
    placeholders.push_back(derive(key, settings.name, "pst_", "{a:32}"));
  }
}

Credential::Credential(CredentialSettings given, Captured token)
    : settings(std::move(given)),
      held{token.value},
      placeholders(token.placeholders),
      captured(std::move(token)) {}

std::map<std::string, std::string> Credential::variables() const {
  if (captured || placeholders.empty()) return {};
  const std::string& placeholder = placeholders.front();
  if (!settings.signs()) return {{settings.agents_variable(), placeholder}};
  // The key's id is what Postern goes by. These two only have to exist, and their dashes keep them from being
  // flagged.
  const std::string filler = "postern-" + to_hex(sha256(placeholder).substr(0, 16));
  std::map<std::string, std::string> all = {{"AWS_ACCESS_KEY_ID", placeholder},
                                            {"AWS_SECRET_ACCESS_KEY", filler}};
  if (held.aws_session_token) all["AWS_SESSION_TOKEN"] = filler;
  for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (const auto region = environment_variable(name)) all[name] = *region;
  }
  return all;
}

std::vector<SharedSecret> Credential::secrets() const {
  std::vector<SharedSecret> all = {held.value, held.aws_key_id, held.aws_session_token};
  all.append_range(held.inputs);
  std::erase(all, nullptr);
  return all;
}

std::string placeholder_for_token(std::string_view value, std::string_view name, const Keys& keys) {
  const std::string key = keys.first("placeholder");
  const std::string purpose = fmt::format("token {}", name);
  if (value.starts_with("eyJ") && std::ranges::count(value, '.') == 2 && secret_part(value) != value)
    return std::string(value.substr(0, value.rfind('.') + 1)) + derive(key, purpose, "", "{a:42}A");
  const KnownPrefix prefix = known_prefix(value);
  return prefix.format != nullptr ? derive(key, purpose, prefix.text, prefix.format->placeholder_shape())
                                  : derive(key, purpose, "pst_", "{a:32}");
}

std::string stand_in_for(std::string_view value, std::string_view name, const Keys& keys) {
  const std::string key = keys.first("placeholder");
  const std::string purpose = fmt::format("stand-in for {}", name);
  if (const KnownPrefix prefix = known_prefix(value); prefix.format != nullptr)
    return derive(key, purpose, prefix.text, prefix.format->placeholder_shape());
  const std::string_view label = value.starts_with("base64:") ? "base64:" : "";
  const std::string_view body = value.substr(label.size(), value.find_last_not_of('=') + 1 - label.size());
  // A UUID keeps its dashes, and a JWT its dots.
  const bool is_hex = body.find_first_not_of("0123456789abcdefABCDEF-") == kNowhere;
  const char alphabet = std::ranges::all_of(body, is_digit) ? 'd' : is_hex ? 'h' : 'a';
  const char mark = is_hex ? '-' : body.starts_with("eyJ") ? '.' : '\0';
  std::string shape;
  for (const std::string_view part : split(body, mark))
    shape += fmt::format("{{{}:{}}}{}", alphabet, part.size(), mark);
  shape.pop_back();
  return derive(key, purpose, label, shape.append(value.substr(label.size() + body.size())));
}

}  // namespace postern
