#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

struct Field {
  std::string name;
  std::string value;

  bool operator==(const Field&) const = default;
};

// Headers or trailers, in the order and the letter case in which they came.
using Fields = std::vector<Field>;

const Field* find_field(const Fields& fields, std::string_view name);
void remove_fields(Fields& fields, std::string_view name);
// The members of the comma-separated list that all fields of this name make together.
std::vector<std::string_view> field_list(const Fields& fields, std::string_view name);

// Whether some server would take `name` for one of `others`: CGI and its heirs read `_` as `-`.
bool reads_as(std::string_view name, std::string_view other);
bool reads_as_any(std::string_view name, std::span<const std::string_view> others);

// RFC 9110 §5.6.2: token = 1*tchar
bool is_token(std::string_view text);

// Of Content-Type, in small letters and without parameters. Empty if there is none.
std::string media_type(const Fields& fields);

// application/x-www-form-urlencoded, which is also how a query is written.
constexpr std::string_view kFormType = "application/x-www-form-urlencoded";
Fields parse_form(std::string_view text);
std::string to_form(const Fields& pairs);

}  // namespace postern
