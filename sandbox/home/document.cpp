#include "sandbox/home/document.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <sstream>

#include "base/text.h"

namespace postern::sandbox {
namespace {

namespace json = boost::json;

template <class Formatter>
std::string written_by(Formatter formatter) {
  std::ostringstream text;
  text << formatter << '\n';
  return text.str();
}

toml::table as_table(const Document& document);

// TOML has no null.
void append_as_toml(const json::value& value, toml::array& to) {
  if (value.is_object()) to.push_back(as_table(value.get_object()));
  if (value.is_string()) to.push_back(std::string(value.get_string()));
  if (value.is_bool()) to.push_back(value.get_bool());
  if (value.is_int64()) to.push_back(value.get_int64());
  if (value.is_double()) to.push_back(value.get_double());
  if (!value.is_array()) return;
  toml::array items;
  for (const json::value& item : value.get_array()) append_as_toml(item, items);
  to.push_back(std::move(items));
}

toml::table as_table(const Document& document) {
  toml::table table;
  for (const auto& member : document) {
    toml::array one;
    append_as_toml(member.value(), one);
    if (!one.empty()) table.insert(std::string(member.key()), std::move(one.front()));
  }
  return table;
}

}  // namespace

Result<Document> parse_document(std::string_view saved, Syntax syntax) {
  constexpr size_t kDeepest = 100;
  std::string text = as_plain_utf8(saved);
  if (trim(text).empty()) return Document();
  // toml++ limits the nesting of values, but recurses once for each part of a dotted key.
  constexpr std::ptrdiff_t kMaxTomlDots = 8192;
  if (syntax == Syntax::kToml && std::ranges::count(text, '.') > kMaxTomlDots)
    return Error{fmt::format("it has more than {} dots, so its keys may nest too deeply", kMaxTomlDots)};
  try {
    if (syntax == Syntax::kToml) text = written_by(toml::json_formatter(toml::parse(text)));
  } catch (const toml::parse_error& error) {
    return Error{fmt::format("line {} is not valid TOML", error.source().begin.line)};
  }
  json::parse_options options;
  options.max_depth = kDeepest;
  options.allow_comments = options.allow_trailing_commas = true;
  boost::system::error_code error;
  json::value value = json::parse(text + "\n", error, {}, options);
  if (error || !value.is_object()) return Error{"it is not a valid JSON object"};
  return std::move(value.get_object());
}

std::string write_document(const Document& document, Syntax syntax) {
  if (syntax == Syntax::kJson) return json::serialize(document) + "\n";
  return written_by(toml::toml_formatter(as_table(document), toml::format_flags::allow_unicode_strings));
}

void merge(Document& into, const Document& last, const Document& fresh) {
  const auto table_in = [](const Document& document, json::string_view key) {
    const json::value* member = document.if_contains(key);
    return member != nullptr && member->is_object() ? member->get_object() : Document();
  };
  for (const auto& member : last) {
    json::value* own = into.if_contains(member.key());
    if (own == nullptr || fresh.contains(member.key())) continue;
    if (own->is_object() && member.value().is_object())
      merge(own->get_object(), member.value().get_object(), {});
    if (!own->is_object() || own->get_object().empty()) into.erase(member.key());
  }
  for (const auto& member : fresh) {
    json::value& own = into[member.key()];
    if (own.is_object() && member.value().is_object()) {
      merge(own.get_object(), table_in(last, member.key()), member.value().get_object());
    } else {
      own = member.value();
    }
  }
}

}  // namespace postern::sandbox
