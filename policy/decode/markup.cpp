#include "policy/decode/markup.h"

#include <array>
#include <charconv>

#include "base/text.h"
#include "policy/decode/rewriter.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

struct Entity {
  size_t length = 0;  // zero if there is none
  char32_t value = 0;
};

// Those of XML, and those of HTML that stand for a character of a token or for nothing.
constexpr auto kEntities = std::to_array<std::pair<std::string_view, char32_t>>({{"amp", '&'},
                                                                                 {"lt", '<'},
                                                                                 {"gt", '>'},
                                                                                 {"quot", '"'},
                                                                                 {"apos", '\''},
                                                                                 {"nbsp", ' '},
                                                                                 {"plus", '+'},
                                                                                 {"sol", '/'},
                                                                                 {"equals", '='},
                                                                                 {"lowbar", '_'},
                                                                                 {"period", '.'},
                                                                                 {"colon", ':'},
                                                                                 {"shy", 0xad}});

Entity read_entity(std::string_view text) {
  constexpr size_t kLongest = 12;
  const size_t end = text.substr(0, kLongest).find(';');
  if (end == kNowhere) return {};
  std::string_view name = text.substr(1, end - 1);
  if (!name.starts_with('#')) {
    const auto* known = std::ranges::find(kEntities, name, [](const auto& entity) { return entity.first; });
    return known != kEntities.end() ? Entity{end + 1, known->second} : Entity();
  }
  const bool is_hex = iequals(name.substr(0, 2), "#x");
  name.remove_prefix(is_hex ? 2 : 1);
  uint32_t value = 0;
  const auto read = std::from_chars(name.begin(), name.end(), value, is_hex ? 16 : 10);
  return read.ec == std::errc() && read.ptr == name.end() && value <= 0x10ffff ? Entity{end + 1, value}
                                                                               : Entity();
}

// Without its namespace. Empty unless `text` starts as a tag does.
std::string_view tag_name(std::string_view text) {
  text.remove_prefix(text.starts_with("</") ? 2 : 1);
  const auto* end = std::ranges::find_if(text, [](char c) { return !is_alnum(c) && c != ':' && c != '-'; });
  if (end == text.end() || !is_letter(text.front()) || !contains(" \t\r\n\\/>", *end)) return "";
  const std::string_view name(text.begin(), end);
  return name.substr(name.rfind(':') + 1);
}

// In HTML, Office Open XML and OpenDocument. Any other element may lie inside a word.
bool parts_words(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"p", "br", "cr", "div", "li", "pre", "td", "th", "tr", "dd",         "dt",
       "h", "h1", "h2", "h3",  "h4", "tab", "s",  "si", "is", "line-break", "text"});
  return is_any_of_ignoring_case(name, kNames);
}

class Markup final : public Rewriter {
 public:
  explicit Markup(size_t first) : Rewriter("markup", first) {}

 private:
  std::optional<Edit> next_edit(std::string_view text, size_t at, size_t limit) override {
    for (; (at = find_either(text.substr(0, limit), at, '<', '&')) < limit; ++at) {
      if (std::optional<Edit> edit = text[at] == '<' ? tag_at(text, at) : entity_at(text, at)) return edit;
    }
    return std::nullopt;
  }

  std::optional<Edit> tag_at(std::string_view text, size_t at) {
    const std::string_view rest = text.substr(at, kContext);
    const std::string_view name = tag_name(rest);
    if (name.empty()) return std::nullopt;
    const std::string_view tag = rest.substr(0, rest.substr(0, rest.find('<', 1)).find('>') + 1);
    if (tag.empty()) return std::nullopt;
    // One break is enough for all tags in a row, and a source's own after them.
    const bool breaks = parts_words(name) && (at == 0 || text[at - 1] != '>' || !has_broken_);
    has_broken_ = breaks || (has_broken_ && at > 0 && text[at - 1] == '>');
    // C++ and Java are full of what looks like a start tag.
    const bool is_telling = tag[1] == '/' || tag.ends_with("/>") || tag.contains('=') || iequals(name, "br");
    return Edit{at, at + tag.size(), breaks ? "\n" : "", is_telling};
  }

  static std::optional<Edit> entity_at(std::string_view text, size_t at) {
    const Entity entity = read_entity(text.substr(at));
    if (entity.length == 0) return std::nullopt;
    Edit edit{at, at + entity.length};
    // A soft hyphen or a space of no width lets a long word wrap.
    if (entity.value != 0xad && entity.value != 0x200b) append_utf8(edit.text, entity.value);
    return edit;
  }

  bool has_broken_ = false;
};

}  // namespace

bool starts_with_markup(std::string_view text) {
  constexpr size_t kLongestName = 64;
  if (text.front() == '&') return read_entity(text).length > 0;
  const std::string_view name = tag_name(text.substr(0, kLongestName));
  return (text.starts_with("</") && !name.empty()) || iequals(name, "br") || iequals(name, "wbr");
}

Opening open_markup(size_t at) {
  return open_around<Markup>(at);
}

}  // namespace postern::decode
