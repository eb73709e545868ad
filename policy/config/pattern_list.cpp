#include "policy/config/pattern_list.h"

#include <array>

#include "base/invisible_characters.h"
#include "base/text.h"

namespace postern {
namespace {

// An IPv6 address may have a zone, as in fe80::1%lo0.
bool is_address(std::string_view token) {
  return IpAddress::parse(token.substr(0, token.find('%'))).has_value();
}

// The names that operating systems put in every hosts file, and that public blocklists repeat.
bool is_system_entry(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"local", "broadcasthost"});
  const std::string_view label = name.substr(0, name.find('.'));
  const bool is_localhost = (label == "localhost" || label == "localhost4" || label == "localhost6") &&
                            (label == name || name.substr(label.size()).starts_with(".localdomain"));
  return is_localhost || is_address(name) || std::ranges::contains(kNames, name) ||
         (name.starts_with("ip6-") && label == name);
}

bool is_bare_domain(std::string_view pattern) {
  const Result<Host> host = Host::parse(pattern);
  return host && !host->address();
}

}  // namespace

Result<std::vector<std::string>> parse_list_line(std::string_view line, Action action) {
  std::vector<std::string> patterns;
  line = trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
  if (line.empty() || line.starts_with('#')) return patterns;
  if (const Status visible = check_no_invisible_characters(line); !visible) return visible.error();
  if (line.starts_with("||") || line.starts_with('!') || line.starts_with("[Adblock"))
    return Error{"this is Adblock syntax; use the list's hosts-file or domain-list edition"};

  const size_t separator = line.find_first_of(" \t");
  if (separator != std::string_view::npos && is_address(line.substr(0, separator))) {
    const std::string names = replaced(line.substr(0, line.find('#')).substr(separator), "\t", " ");
    for (const std::string_view name : split(names, ' ')) {
      if (name.empty() || is_system_entry(lowered(name))) continue;
      if (!is_bare_domain(name))
        return Error{"expected only host names after the address of a hosts-file entry"};
      patterns.emplace_back(name);
    }
  } else {
    patterns.emplace_back(line);
  }
  for (std::string& pattern : patterns) {
    if (action == Action::kDeny && is_bare_domain(pattern)) pattern.insert(0, ".");
  }
  return patterns;
}

}  // namespace postern
