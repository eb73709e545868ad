#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "policy/inspect/finder.h"
#include "policy/rules/request.h"

namespace postern {

// A match in a request's head or trailers. Its offsets count from the start of its part.
struct HeadMatch {
  enum class Part : uint8_t { kMethod, kHost, kPath, kQuery, kFieldName, kFieldValue };

  Match match;
  Part part;
  const Field* field = nullptr;
  std::string where;  // for a person: "query", "header X-Note"
};

struct HeadScan {
  std::vector<HeadMatch> matches;
  std::optional<Match> opaque;
};

// Method, host, target, and the names and values of the headers, also inside Basic.
HeadScan scan_head(const Finder& finder, const Request& request);
HeadScan scan_trailers(const Finder& finder, const Fields& trailers);

// The request line as logs and refusals may show it: printable, and without a query or a secret.
struct Shown {
  std::string method;
  std::string host;
  std::string path;
  bool is_redacted = false;
};

Shown show(const Request& request, const HeadScan& scan);

// What is inside `Basic dXNlcjpwYXNz` (RFC 7617), if `value` is of that form.
std::optional<std::string> basic_login(std::string_view value);

}  // namespace postern
