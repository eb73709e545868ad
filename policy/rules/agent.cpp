#include "policy/rules/agent.h"

#include <algorithm>

#include "base/text.h"

namespace postern {

std::string_view profile_in(std::string_view key) {
  const std::vector<std::string_view> words = split(key, ' ');
  return words.size() > 1 && (words[0] == "profile" || words[0] == "team") && words[1] != "-" ? words[1] : "";
}

bool is_agents_name(std::string_view name) {
  constexpr size_t kLongest = 512;
  return !name.empty() && name.size() <= kLongest &&
         std::ranges::all_of(name, [](char c) { return is_ascii(c) && !is_control(c) && c != ' '; });
}

bool is_plain_name(std::string_view name) {
  constexpr size_t kLongest = 128;
  return !name.empty() && name.size() <= kLongest && is_alnum(name.front()) &&
         std::ranges::all_of(name, [](char c) { return is_alnum(c) || contains("._-@", c); });
}

}  // namespace postern
