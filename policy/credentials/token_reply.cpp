#include "policy/credentials/token_reply.h"

#include <algorithm>

#include "base/fields.h"
#include "base/json_value.h"
#include "base/text.h"

namespace postern {
namespace {

void replace_in(JsonValue& parent, const std::string& path, const std::vector<std::string>& fields,
                const TokenSwap& swap) {
  size_t index = 0;
  for (JsonValue& child : parent.children()) {
    const std::string own_path = path + (parent.is_object() ? child.key() : std::to_string(index++));
    if (child.is_string() && !child.text().empty() && std::ranges::contains(fields, child.key()))
      child.set_text(swap(own_path, child.text()));
    replace_in(child, own_path + ".", fields, swap);
  }
}

}  // namespace

Result<std::string> replace_tokens(std::string_view reply, const std::vector<std::string>& fields,
                                   const TokenSwap& swap) {
  if (Result<JsonValue> json = JsonValue::parse(reply.substr(reply.starts_with("\ufeff") ? 3 : 0))) {
    replace_in(*json, "", fields, swap);
    return json->str();
  }
  if (std::ranges::none_of(fields, [&](const std::string& field) { return reply.contains(field); }))
    return std::string(reply);
  const Error unreadable{"it names a token's field, and is neither JSON with one reading nor a form"};
  if (trim(reply).find_first_of(" \n\"<{") != kNowhere) return unreadable;
  Fields pairs = parse_form(trim(reply));
  bool has_token = false;
  for (Field& pair : pairs) {
    if (!std::ranges::contains(fields, pair.name)) continue;
    has_token = true;
    if (!pair.value.empty()) pair.value = swap(pair.name, pair.value);
  }
  return has_token ? Result<std::string>(to_form(pairs)) : unreadable;
}

}  // namespace postern
