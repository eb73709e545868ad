#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/rules/host_pattern.h"
#include "policy/rules/path_pattern.h"
#include "policy/rules/request.h"

namespace postern {

// A bare slash means every path, so the root alone is written as in robots.txt.
constexpr std::string_view kRootAlone = "/$";

// [METHODS ][SCHEME://]HOST[:PORT][/PATH]
struct Pattern {
  std::string text;  // as written
  std::vector<std::string> methods;
  std::optional<Scheme> scheme;
  HostPattern host;
  std::optional<uint16_t> port;
  std::optional<PathPattern> path;

  static Result<Pattern> parse(std::string_view written);

  // Whether it can be matched only by reading requests.
  bool looks_inside() const { return !methods.empty() || path; }

  // Whether it grants the request, under every reading. With no port it means the scheme's own.
  bool holds_for(const Request& request) const;
  bool holds_for(const Origin& origin) const;
  // Whether it forbids the request, under any reading. With no port it means all of them.
  bool touches(const Request& request) const;
  bool touches_but_for_host(const Request& request) const;
};

}  // namespace postern
