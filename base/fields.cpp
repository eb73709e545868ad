#include "base/fields.h"

#include "base/encoding.h"
#include "base/text.h"

namespace postern {

const Field* find_field(const Fields& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return iequals(field.name, name); });
  return found == fields.end() ? nullptr : &*found;
}

void remove_fields(Fields& fields, std::string_view name) {
  std::erase_if(fields, [&](const Field& field) { return iequals(field.name, name); });
}

std::vector<std::string_view> field_list(const Fields& fields, std::string_view name) {
  std::vector<std::string_view> members;
  for (const Field& field : fields) {
    if (!iequals(field.name, name)) continue;
    for (const std::string_view member : split_list(field.value)) members.push_back(member);
  }
  return members;
}

bool reads_as(std::string_view name, std::string_view other) {
  const auto fold = [](char c) { return c == '_' ? '-' : to_lower(c); };
  return std::ranges::equal(name, other, {}, fold, fold);
}

bool reads_as_any(std::string_view name, std::span<const std::string_view> others) {
  return std::ranges::any_of(
      others, [&](std::string_view other) { return name.size() == other.size() && reads_as(name, other); });
}

bool is_token(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return is_alnum(c) || contains("!#$%&'*+-.^_`|~", c); });
}

std::string media_type(const Fields& fields) {
  const Field* type = find_field(fields, "Content-Type");
  return type == nullptr ? "" : lowered(trim(split(type->value, ';').front()));
}

Fields parse_form(std::string_view text) {
  const auto decoded = [](std::string_view part) { return percent_decode(replaced(part, "+", " ")); };
  Fields pairs;
  for (const std::string_view pair : split(text, '&')) {
    const size_t equals = std::min(pair.find('='), pair.size());
    if (!pair.empty())
      pairs.push_back(
          {decoded(pair.substr(0, equals)), decoded(pair.substr(std::min(equals + 1, pair.size())))});
  }
  return pairs;
}

std::string to_form(const Fields& pairs) {
  std::string text;
  for (const Field& pair : pairs)
    text.append(text.empty() ? "" : "&")
        .append(percent_encode(pair.name))
        .append("=")
        .append(percent_encode(pair.value));
  return text;
}

}  // namespace postern
