#include "policy/decode/terminal.h"

#include "base/text.h"
#include "policy/decode/rewriter.h"
#include "policy/decode/words.h"

namespace postern::decode {
namespace {

// The length of the ESC that `text` ends with.
size_t esc_length(std::string_view text) {
  if (text.ends_with('\x1b')) return 1;
  if (text.ends_with("^[")) return 2;
  for (const std::string_view shown : {"\\e", "\\033"}) {
    if (text.ends_with(shown))
      return text.size() - (text.find_last_not_of('\\', text.size() - shown.size()) + 1);
  }
  return 0;
}

// An operating system command, such as a hyperlink, ends with BEL or with ESC and a backslash.
size_t command_end(std::string_view text, size_t bracket) {
  constexpr size_t kLongest = 512;
  text = text.substr(0, bracket + kLongest);
  const size_t last = text.find_first_of("\a\\\n", bracket);
  if (last == kNowhere) return 0;
  return text[last] == '\a' || (text[last] == '\\' && esc_length(text.substr(0, last)) > 0) ? last + 1 : 0;
}

// Where the sequence that has its bracket there ends, or zero.
size_t sequence_end(std::string_view text, size_t bracket) {
  constexpr size_t kLongest = 64;
  if (text[bracket] == ']') return command_end(text, bracket);
  const size_t last = text.substr(0, bracket + kLongest).find_first_not_of("0123456789:;<=>?", bracket + 1);
  return last != kNowhere && is_letter(text[last]) ? last + 1 : 0;
}

class Terminal final : public Rewriter {
 public:
  explicit Terminal(size_t first) : Rewriter("terminal", first) {}

 private:
  std::optional<Edit> next_edit(std::string_view text, size_t at, size_t limit) override {
    constexpr size_t kLongestEsc = 8;
    const std::string_view near = text.substr(0, limit + kLongestEsc);
    for (size_t bracket = at; (bracket = find_either(near, bracket, '[', ']')) < near.size(); ++bracket) {
      const size_t esc = esc_length(text.substr(at, bracket - at));
      const size_t end = esc > 0 ? sequence_end(text, bracket) : 0;
      if (end == 0) continue;
      // `tput sgr0` first sets the character set back.
      const size_t lead = text.substr(at, bracket - esc - at).ends_with("\x1b(B") ? 3 : 0;
      return Edit{bracket - esc - lead, end};
    }
    return std::nullopt;
  }
};

}  // namespace

bool starts_control_sequence(std::string_view text, size_t bracket) {
  return esc_length(text.substr(0, bracket)) > 0;
}

Opening open_terminal(size_t bracket) {
  return open_around<Terminal>(bracket);
}

}  // namespace postern::decode
