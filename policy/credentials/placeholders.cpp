#include "policy/credentials/placeholders.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"

namespace postern {
namespace {

using Replacements = std::vector<MaskedText::Replacement>;

constexpr size_t kShortestDistinctValue = 8;

bool is_in_base64(char c) {
  return is_alnum(c) || contains("+/-_", c);
}

// As in `Basic …`, where the value follows a user's name. The run may start with a few other characters.
std::optional<MaskedText::Replacement> replacement_in_run(std::string_view run, const Replacements& plain) {
  for (size_t shift = 0; shift < 4; ++shift) {
    const std::string_view real = run.substr(shift);
    const std::string decoded = from_base64(real).value_or("");
    std::string bytes = decoded;
    for (const auto& [value, placeholder] : plain) bytes = replaced(bytes, value, placeholder);
    if (bytes != decoded) return {{std::string(real), to_base64(bytes)}};
  }
  return std::nullopt;
}

Replacements replacements_in_base64(std::string_view text, const Replacements& plain) {
  Replacements found;
  for (const auto* at = text.begin(); at != text.end() && !plain.empty();) {
    const auto* begin = std::find_if(at, text.end(), is_in_base64);
    at = std::find_if(std::find_if_not(begin, text.end(), is_in_base64), text.end(),
                      [](char c) { return c != '='; });
    const std::string_view run(begin, at);
    if (run.size() <= kShortestDistinctValue) continue;
    if (auto replacement = replacement_in_run(run, plain)) found.push_back(std::move(*replacement));
  }
  return found;
}

}  // namespace

MaskedText with_placeholders(std::string text, const std::vector<Credential>& credentials) {
  Replacements plain;
  for (const Credential& credential : credentials) {
    for (const SharedSecret& secret : credential.secrets()) {
      const std::string_view value = secret->reveal();
      if ((value.size() >= kShortestDistinctValue || text == value) && !credential.placeholders.empty())
        plain.push_back({std::string(value), credential.placeholders.front()});
    }
  }
  MaskedText masked{std::move(text)};
  const auto replace = [&](const std::string& real, const std::string& shown) {
    if (!masked.text.contains(real)) return;
    masked.text = replaced(masked.text, real, shown);
    masked.replacements.push_back({real, shown});
  };
  for (const auto& [value, placeholder] : plain) {
    for (const std::string& spelling : {value, json_escaped(value), percent_encode(value)})
      replace(spelling, placeholder);
  }
  for (const auto& [real, shown] : replacements_in_base64(masked.text, plain)) replace(real, shown);
  return masked;
}

}  // namespace postern
