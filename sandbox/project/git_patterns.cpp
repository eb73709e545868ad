#include "sandbox/project/git_patterns.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sandbox/linux/plain_files.h"

namespace postern::sandbox {
namespace {

constexpr std::string_view kOwnStart = "\n# From here, for the time of a postern run:\n";
constexpr std::string_view kOwnEnd = "# Up to here.\n";

void set_own_lines(const Path& file, std::string_view lines) {
  std::optional<FileContent> content = read_plainly(file);
  if (!content || content->is_link) return;
  const std::string before = std::exchange(content->bytes, with_own_lines(content->bytes, lines));
  require(content->bytes == before || replace_plainly(file, *content),
          "cannot write " + printable(file.string()));
}

}  // namespace

std::string git_pattern(std::string_view relative) {
  std::string pattern = "/";
  for (const char c : relative) {
    if (contains("\\*?[", c)) pattern += '\\';
    pattern += c == ' ' ? "[[:space:]]" : is_control(c) ? "[[:cntrl:]]" : std::string(1, c);
  }
  return pattern;
}

std::string_view after_own_lines(std::string_view text) {
  const size_t end = text.find(kOwnEnd, text.find(kOwnStart));
  return end != kNowhere ? text.substr(end + kOwnEnd.size()) : "";
}

std::string with_own_lines(std::string_view text, std::string_view lines) {
  std::string others(text.substr(0, text.find(kOwnStart)));
  if (!others.empty() && !others.ends_with('\n') && !after_own_lines(text).empty()) others += '\n';
  others += after_own_lines(text);
  return lines.empty() ? others : fmt::format("{}{}{}{}", others, kOwnStart, lines, kOwnEnd);
}

void add_host_exclude(const Path& file, const std::string& pattern) {
  const std::string text = text_of(file);
  const size_t start = text.find(kOwnStart);
  const size_t first = start + kOwnStart.size();
  set_own_lines(file, (start != kNowhere ? text.substr(first, text.find(kOwnEnd, first) - first) : "") +
                          pattern + "\n");
}

void remove_host_excludes(const Path& file) {
  set_own_lines(file, "");
}

}  // namespace postern::sandbox
