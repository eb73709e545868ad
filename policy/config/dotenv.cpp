#include "policy/config/dotenv.h"

#include <optional>

#include "base/text.h"

namespace postern {
namespace {

constexpr std::string_view kUnclosed = "this quote is never closed";
constexpr std::string_view kStrayQuote =
    "loaders differ on a quote inside this value; put a backslash before it, or use the other kind of quote";

// `\$` is not python-dotenv's, but that of Compose and the shells.
std::string unescaped(std::string_view text, char quote) {
  const std::string_view escapes = quote == '"' ? R"(\'"$abfnrtv)" : quote == '\'' ? R"(\')" : "";
  std::string value;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t escape = text[at] == '\\' && at + 1 < text.size() ? escapes.find(text[at + 1]) : kNowhere;
    if (escape != kNowhere) {
      value += std::string_view("\\'\"$\a\b\f\n\r\t\v")[escape];
      ++at;
    } else if (!text.substr(at).starts_with("\r\n")) {
      value += text[at];
    }
  }
  return value;
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text), at_(text.starts_with("\xef\xbb\xbf") ? 3 : 0) {}

  std::vector<DotenvEntry> read() {
    std::vector<DotenvEntry> entries;
    for (; at_ < text_.size(); at_ = line_end() + 1) {
      if (std::optional<DotenvEntry> entry = read_assignment()) entries.push_back(std::move(*entry));
    }
    return entries;
  }

 private:
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\n'; }
  size_t next_of(std::string_view stops) const {
    return std::min(text_.find_first_of(stops, at_), text_.size());
  }
  size_t line_end() const { return next_of("\r\n"); }

  void skip_blanks() {
    while (at(at_) == ' ' || at(at_) == '\t') ++at_;
  }

  bool skip(std::string_view word) {
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    skip_blanks();
    return true;
  }

  // As in `export` or `declare -x`.
  void skip_shell_words() {
    for (const std::string_view keyword : {"export", "declare", "typeset", "readonly", "local", "set"}) {
      if (!contains(" \t", at(at_ + keyword.size())) || !skip(keyword)) continue;
      for (; at(at_) == '-'; skip_blanks()) at_ = next_of(" \t\r\n");
      return;
    }
  }

  // The name, and the sign after it.
  std::optional<std::string_view> read_name() {
    const bool is_quoted = skip("'") || skip("\"");
    const size_t begin = at_;
    at_ = next_of("=#'\" \t\r\n");
    const std::string_view word = text_.substr(begin, at_ - begin);
    if (is_quoted && !skip("'") && !skip("\"")) return std::nullopt;
    skip_blanks();
    if (word.empty() || word.contains("://")) return std::nullopt;
    if (skip("=") || skip(":=") || skip("?=") || skip("+="))
      return word.substr(0, word.find_last_not_of(":?+") + 1);
    if (skip(":")) return word;
    // Compose also takes NAME:VALUE.
    const size_t colon = word.find(':');
    if (colon == kNowhere || colon == 0) return std::nullopt;
    at_ = begin + colon;
    skip(":");
    return word.substr(0, colon);
  }

  std::optional<DotenvEntry> read_assignment() {
    skip_blanks();
    DotenvEntry entry{.start = at_};
    skip_shell_words();
    const std::optional<std::string_view> name = read_name();
    if (!name) return std::nullopt;
    entry.name = *name;
    if (!contains("\"'`", at(at_)) || !read_quoted(entry)) read_bare(entry);
    return entry;
  }

  size_t closing_quote() const {
    for (size_t offset = at_ + 1; offset < text_.size(); offset += text_[offset] == '\\' ? 2 : 1) {
      if (text_[offset] == text_[at_]) return offset;
    }
    return kNowhere;
  }

  bool read_quoted(DotenvEntry& entry) {
    const char quote = text_[at_];
    size_t close = closing_quote();
    if (close == kNowhere || !contains(" \t\r\n#;", at(close + 1))) {
      // Node takes the quotes off the ends of such a line. To a shell, the last one also closes 'C:\'.
      const bool has_stray = close < line_end();
      const std::string_view line = bare_value();
      const bool is_closed = line.size() > 1 && line.back() == quote;
      if (has_stray || !is_closed) entry.doubt = has_stray ? kStrayQuote : kUnclosed;
      if (!is_closed) return false;
      close = at_ + line.size() - 1;
    }
    entry.begin = at_ + 1;
    entry.end = at_ = close;
    entry.value = unescaped(text_.substr(entry.begin, entry.end - entry.begin), quote);
    return true;
  }

  // A # starts a comment only after a blank: passwords hold them too.
  std::string_view bare_value() const {
    const std::string_view line = text_.substr(at_ - 1, line_end() - at_ + 1);
    const size_t comment = std::min(line.find(" #"), line.find("\t#"));
    return comment == 0 ? "" : trim(line.substr(0, comment).substr(1));
  }

  void read_bare(DotenvEntry& entry) const {
    entry.value = bare_value();
    entry.begin = at_;
    entry.end = at_ + entry.value.size();
  }

  std::string_view text_;
  size_t at_;
};

}  // namespace

std::vector<DotenvEntry> parse_dotenv(std::string_view text) {
  return Reader(text).read();
}

std::vector<DotenvEntry> parse_dotenv_and_its_comments(std::string_view text) {
  std::vector<DotenvEntry> all;
  size_t gap = 0;
  const auto add_comments_before = [&](size_t end) {
    for (size_t at = text.substr(0, end).find('#', gap); at != kNowhere;
         at = text.substr(0, end).find('#', gap)) {
      const size_t begin = std::min(text.find_first_not_of('#', at), text.size());
      gap = std::min(text.find_first_of("\r\n", begin), text.size());
      for (DotenvEntry& entry : parse_dotenv(text.substr(begin, gap - begin))) {
        entry.start += begin;
        entry.begin += begin;
        entry.end += begin;
        all.push_back(std::move(entry));
      }
    }
  };
  for (DotenvEntry& entry : parse_dotenv(text)) {
    add_comments_before(entry.start);
    gap = entry.end;
    all.push_back(std::move(entry));
  }
  add_comments_before(text.size());
  return all;
}

}  // namespace postern
