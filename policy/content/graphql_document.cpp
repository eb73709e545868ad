#include "policy/content/graphql_document.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace postern {
namespace {

bool is_name_character(char c) {
  return is_alnum(c) || c == '_';
}

bool is_name(std::string_view token) {
  return !token.empty() && is_name_character(token.front());
}

// Some lexers end a line at a control character or at one of Unicode's line breaks.
bool is_one_line(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return is_control(c) && c != '\t'; }) &&
         !text.contains("\u0085") && !text.contains("\u2028") && !text.contains("\u2029");
}

// Gives the tokens of the top level. A whole group in brackets is one token.
class Lexer {
 public:
  explicit Lexer(std::string_view text, bool is_in_arguments = false)
      : rest_(text), is_in_arguments_(is_in_arguments) {}

  // Empty at the end, and after a fault.
  std::string_view next() {
    const std::string_view first = token();
    std::string awaited;
    size_t open_parentheses = 0;
    for (std::string_view current = first; !current.empty(); current = token()) {
      // Inside brackets, strings stand only among arguments. This is what tells a selection from a JSON
      // object.
      if (current.front() == '"' && !awaited.empty() && open_parentheses == 0 && !is_in_arguments_)
        return fail();
      if (current == "(") ++open_parentheses;
      if (current == ")") --open_parentheses;
      if (const size_t kind = kOpening.find(current.front()); kind != kNowhere) awaited += kClosing[kind];
      if (kClosing.contains(current.front())) {
        if (!awaited.ends_with(current.front())) return fail();
        awaited.pop_back();
      }
      if (awaited.empty()) return {first.begin(), current.end()};
    }
    return awaited.empty() ? "" : fail();
  }

  bool has_failed() const { return has_failed_; }

 private:
  static constexpr std::string_view kOpening = "{([";
  static constexpr std::string_view kClosing = "})]";
  static constexpr std::string_view kBlockQuote = R"(""")";

  std::string_view token() {
    skip_ignored();
    if (rest_.empty()) return "";
    if (rest_.starts_with(kBlockQuote)) return block_string();
    if (rest_.front() == '"') return string();
    if (is_name(rest_)) return take(std::ranges::find_if_not(rest_, is_name_character) - rest_.begin());
    return contains("{}()[]!$&.:=@|+-", rest_.front()) ? take(1) : fail();
  }

  // §2.1.7
  void skip_ignored() {
    constexpr std::string_view kByteOrderMark = "\ufeff";
    while (true) {
      take(rest_.find_first_not_of(" \t\r\n,"));
      if (rest_.starts_with(kByteOrderMark)) {
        take(kByteOrderMark.size());
      } else if (!rest_.starts_with('#')) {
        return;
      } else if (!is_one_line(take(rest_.find_first_of("\r\n"))) ||
                 (rest_.starts_with('\r') && !rest_.starts_with("\r\n"))) {
        fail();
      }
    }
  }

  // §2.9.4
  std::string_view string() {
    for (size_t at = 1; at < rest_.size() && !contains("\r\n", rest_[at]); ++at) {
      if (rest_[at] == '"') return take(at + 1);
      if (rest_[at] != '\\') continue;
      ++at;
      if (at == rest_.size() || !contains(R"("\/bfnrtu)", rest_[at])) break;
    }
    return fail();
  }

  std::string_view block_string() {
    for (size_t at = rest_.find(kBlockQuote, kBlockQuote.size()); at != kNowhere;
         at = rest_.find(kBlockQuote, at + kBlockQuote.size())) {
      const bool is_escaped = rest_[at - 1] == '\\';
      // Lexers differ on whether a backslash escapes a backslash here, and on which three of four quotes
      // close.
      if (is_escaped ? rest_[at - 2] == '\\' : rest_.substr(at + kBlockQuote.size()).starts_with('"')) break;
      if (!is_escaped) return take(at + kBlockQuote.size());
    }
    return fail();
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view fail() {
    has_failed_ = true;
    return rest_ = "";
  }

  std::string_view rest_;
  bool is_in_arguments_;
  bool has_failed_ = false;
};

// VariableDefinitions? Directives? SelectionSet. Gives the last, or nothing.
std::string_view rest_of_definition(Lexer& lexer, std::string_view token) {
  if (token.starts_with('(')) token = lexer.next();
  while (token == "@") {
    if (!is_name(lexer.next())) return "";
    token = lexer.next();
    if (token.starts_with('(')) token = lexer.next();
  }
  return token.starts_with('{') ? token : "";
}

// The first token after a definition's description. The shorthand form of a query takes none.
std::string_view skip_description(Lexer& lexer, std::string_view token) {
  if (!token.starts_with('"')) return token;
  const std::string_view keyword = lexer.next();
  return is_name(keyword) ? keyword : "";
}

std::string_view inside(std::string_view group) {
  return group.substr(1, group.size() - 2);
}

}  // namespace

Result<std::vector<GraphqlOperation>> parse_graphql(std::string_view document) {
  const Error malformed{"the query is not valid GraphQL, or could be read in two ways"};
  std::vector<GraphqlOperation> operations;
  Lexer lexer(document);
  for (std::string_view token = lexer.next(); !token.empty(); token = lexer.next()) {
    token = skip_description(lexer, token);
    if (token == "fragment") {
      if (!is_name(lexer.next()) || lexer.next() != "on" || !is_name(lexer.next())) return malformed;
      if (rest_of_definition(lexer, lexer.next()).empty()) return malformed;
      continue;
    }
    if (token == "query" || token == "mutation" || token == "subscription") {
      operations.push_back({std::exchange(token, lexer.next())});
      if (is_name(token)) operations.back().name = std::exchange(token, lexer.next());
    } else if (token.starts_with('{')) {
      operations.push_back({"query"});
    } else {
      return malformed;
    }
    operations.back().selection = rest_of_definition(lexer, token);
    if (operations.back().selection.empty()) return malformed;
  }
  if (lexer.has_failed() || operations.empty()) return malformed;
  return operations;
}

// §2.5: Alias? Name Arguments SelectionSet
std::optional<GraphqlField> sole_field(std::string_view selection) {
  Lexer lexer(inside(selection));
  GraphqlField field{lexer.next(), lexer.next()};
  if (field.arguments == ":" && is_name(field.name)) field = {lexer.next(), lexer.next()};
  const bool is_whole =
      is_name(field.name) && field.arguments.starts_with('(') && lexer.next().starts_with('{');
  return is_whole && lexer.next().empty() && !lexer.has_failed() ? std::optional(field) : std::nullopt;
}

// §2.6 and §2.9.8
std::optional<GraphqlMembers> members_of(std::string_view group) {
  GraphqlMembers members;
  Lexer lexer(inside(group), true);
  for (std::string_view name = lexer.next(); !name.empty(); name = lexer.next()) {
    if (!is_name(name) || lexer.next() != ":") return std::nullopt;
    std::string value(lexer.next());
    if (value == "$") value += lexer.next();
    if (value.empty() || !members.emplace(name, std::move(value)).second) return std::nullopt;
  }
  return lexer.has_failed() ? std::nullopt : std::optional(std::move(members));
}

}  // namespace postern
