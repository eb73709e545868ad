#include "sandbox/home/settings_file.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace postern::sandbox {
namespace {

namespace xml = boost::property_tree;

// KEY=VALUE, KEY: VALUE or KEY VALUE, with or without quotes. A line that only continues one is all value.
struct Assignment {
  explicit Assignment(std::string_view line) {
    const std::string_view content = trim(line);
    const size_t end = content.find_first_of("= \t");
    if (end == kNowhere && content.ends_with(':')) key = content;
    const bool is_url = content.substr(0, end).contains("://");
    if (end != kNowhere && !is_url) key = content.substr(0, end);
    value = content.substr(
        std::min(content.find_first_not_of(key.empty() ? "" : "=: \t", key.size()), content.size()));
    if (key.ends_with(':')) key.remove_suffix(1);
    for (std::string_view* part : {&key, &value}) {
      if (part->size() > 1 && contains("\"'", part->front()) && part->back() == part->front())
        *part = part->substr(1, part->size() - 2);
    }
  }

  std::string_view key;
  std::string_view value;
};

// Yarn will not start if there is one.
bool names_missing_variable(std::string_view value, const SettingsFile::Variables& variables) {
  for (size_t at = value.find("${"); at != kNowhere; at = value.find("${", at + 1)) {
    const std::string name(value.substr(at + 2, value.find('}', at) - at - 2));
    if (name.find_first_of("?-") == kNowhere && !variables.contains(name)) return true;
  }
  return false;
}

void filter_xml(xml::ptree& tree, const std::string& path,
                const std::function<bool(const std::string&)>& is_kept, SecretMask& mask) {
  for (auto child = tree.begin(); child != tree.end();) {
    const std::string key = path + child->first;
    if (!is_kept(key)) {
      child = tree.erase(child);
      continue;
    }
    child->second.data() = mask.value(child->first, child->second.data());
    filter_xml(child->second, key + ".", is_kept, mask);
    ++child;
  }
}

xml::ptree parse_xml(const std::string& text) {
  std::istringstream input(text);
  xml::ptree tree;
  xml::read_xml(input, tree, xml::xml_parser::no_comments | xml::xml_parser::trim_whitespace);
  return tree;
}

}  // namespace

SettingsFile::SettingsFile(const yaml::Node& entry, const std::vector<Path>& projects)
    : format_(entry.find("format") != nullptr ? entry.get("format").text() : ""),
      logins_(entry, "logins"),
      without_(entry, "without"),
      but_(entry, "but", projects) {}

std::optional<Syntax> SettingsFile::syntax() const {
  if (format_ != "json" && format_ != "toml") return std::nullopt;
  return format_ == "json" ? Syntax::kJson : Syntax::kToml;
}

SettingsFile::Fate SettingsFile::fate_of(const std::string& key, Fate outer) const {
  if (outer == Fate::kKeptWhole || but_.has(key)) return Fate::kKeptWhole;
  return without_.has(key) ? Fate::kLeftOut : outer;
}

void SettingsFile::filter(Document& table, const std::string& path, Fate fate, SecretMask* mask) const {
  Document kept;
  for (auto& member : table) {
    const std::string name(member.key());
    if (keeps(member.value(), path + name, name, fate_of(path + name, fate), mask))
      kept.emplace(name, std::move(member.value()));
  }
  table = std::move(kept);
}

bool SettingsFile::keeps(boost::json::value& value, const std::string& key, std::string_view name, Fate fate,
                         SecretMask* mask) const {
  if (value.is_object()) {
    filter(value.get_object(), key + ".", fate, mask);
    return fate != Fate::kLeftOut || !value.get_object().empty();
  }
  if (fate == Fate::kLeftOut || mask == nullptr) return fate != Fate::kLeftOut;
  if (value.is_string()) {
    std::string text(value.get_string());
    const std::optional<std::string> shown =
        logins_.has(key) ? mask->login(name, std::move(text)) : mask->value(name, std::move(text));
    value = shown.value_or("");
    return shown.has_value();
  }
  if (!value.is_array()) return true;
  // In a command's arguments, a value goes by the flag before it.
  boost::json::array kept;
  std::string flag;
  for (boost::json::value& item : value.get_array()) {
    const std::string text(item.is_string() ? item.get_string().subview() : "");
    if (keeps(item, key, flag.empty() ? name : flag, fate, mask)) kept.push_back(std::move(item));
    flag = text.starts_with('-') && !text.contains('=') ? text : "";
  }
  value = std::move(kept);
  return true;
}

// YAML's flow style, as in `a: {npmAuthToken: b}`.
bool SettingsFile::has_login_in_braces(std::string value) const {
  if (!value.starts_with('{')) return false;
  std::ranges::replace_if(value, [](char c) { return contains("{}[]:\"'", c); }, ',');
  return std::ranges::any_of(split_list(value), [&](std::string_view word) { return logins_.has(word); });
}

// Comments go, since old logins are kept in them.
std::string SettingsFile::copy_of_lines(const std::string& text, const Variables& variables,
                                        SecretMask& mask) const {
  std::string copy;
  size_t left_out_at = kNowhere;  // the indent of a line whose continuation goes with it
  bool is_block = false;          // of YAML, in which a line that is indented further is no key
  bool is_continued = false;      // by a backslash
  for (const std::string_view line : split(text, '\n')) {
    if (std::exchange(is_continued, line.ends_with('\\')) && left_out_at != kNowhere) continue;
    const size_t indent = line.find_first_not_of(" \t");
    if (indent == kNowhere || contains("#;", line[indent])) continue;
    const Assignment found(line);
    if (indent > left_out_at && (is_block || !line.contains('='))) continue;
    const std::string value(found.value);
    std::optional<std::string> shown;
    if (logins_.has(found.key) || has_login_in_braces(value) || names_missing_variable(value, variables)) {
      shown = mask.login(found.key, value);
    } else if (!without_.has(found.key)) {
      shown = mask.value(found.key, value);
    }
    const size_t at = found.value.data() - line.data();
    const std::string whole = std::string(line).replace(at, value.size(), shown.value_or(""));
    const bool is_kept = shown && !mask.text(whole).contains(SecretMask::kMasked);
    left_out_at = is_kept ? kNowhere : indent;
    is_block = value.starts_with('>') || value.starts_with('|') || trim(line).ends_with(':');
    if (is_kept) copy.append(mask.text(whole)).append("\n");
  }
  return copy;
}

// What the addition has at its third level goes before the user's, since Maven takes the first mirror that
// fits.
Result<std::string> SettingsFile::copy_of_xml(const std::string& text, std::string_view addition,
                                              SecretMask& mask) const {
  try {
    xml::ptree tree = parse_xml(text);
    const auto is_kept = [&](const std::string& key) {
      return !without_.has(key) && (!logins_.has(key) || mask.login("", ""));
    };
    filter_xml(tree, "", is_kept, mask);
    for (const auto& [root, sections] : parse_xml(std::string(addition))) {
      for (auto [name, entries] : sections) {
        const std::string path = std::string(root).append(".").append(name);
        const xml::ptree none;
        const xml::ptree own = tree.get_child(path, none);
        entries.insert(entries.end(), own.begin(), own.end());
        tree.put_child(path, entries);
      }
    }
    std::ostringstream output;
    xml::write_xml(output, tree);
    return output.str();
  } catch (const xml::xml_parser_error& error) {
    return Error{"line " + std::to_string(error.line()) + " is not valid XML"};
  }
}

Result<std::string> SettingsFile::copy_of(std::string_view saved, std::string_view addition,
                                          const Variables& variables, SecretMask& mask) const {
  if (format_ == "lines") return copy_of_lines(as_plain_utf8(saved), variables, mask).append(addition);
  if (format_ == "xml") return copy_of_xml(as_plain_utf8(saved), addition, mask);
  const Syntax its_syntax = syntax().value_or(Syntax::kJson);
  Result<Document> document = parse_document(saved, its_syntax);
  if (!document) return document.error();
  filter(*document, "", Fate::kKept, &mask);
  merge(*document, {}, *parse_document(addition, its_syntax));
  // A key may be a secret too.
  return mask.text(write_document(*document, its_syntax));
}

}  // namespace postern::sandbox
