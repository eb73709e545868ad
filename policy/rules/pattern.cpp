#include "policy/rules/pattern.h"

#include <fmt/core.h>

#include <array>

namespace postern {
namespace {

// IANA's method registry, less CONNECT, and PURGE. A misspelt method would void a `deny` unseen.
constexpr auto kMethods = std::to_array<std::string_view>({"GET",
                                                           "HEAD",
                                                           "POST",
                                                           "PUT",
                                                           "PATCH",
                                                           "DELETE",
                                                           "OPTIONS",
                                                           "TRACE",
                                                           "QUERY",
                                                           "PURGE",
                                                           "PROPFIND",
                                                           "PROPPATCH",
                                                           "MKCOL",
                                                           "COPY",
                                                           "MOVE",
                                                           "LOCK",
                                                           "UNLOCK",
                                                           "REPORT",
                                                           "SEARCH",
                                                           "MERGE",
                                                           "MKACTIVITY",
                                                           "CHECKOUT",
                                                           "CHECKIN",
                                                           "ACL",
                                                           "BIND",
                                                           "UNBIND",
                                                           "REBIND",
                                                           "LINK",
                                                           "UNLINK",
                                                           "LABEL",
                                                           "UPDATE",
                                                           "UNCHECKOUT",
                                                           "MKCALENDAR",
                                                           "MKWORKSPACE",
                                                           "MKREDIRECTREF",
                                                           "ORDERPATCH",
                                                           "UPDATEREDIRECTREF",
                                                           "VERSION-CONTROL",
                                                           "BASELINE-CONTROL"});
constexpr size_t kEverydayMethods = 7;

Result<std::vector<std::string>> parse_methods(std::string_view text) {
  const std::string list = uppered(replaced(text, " ", ","));
  std::vector<std::string> methods;
  if (list == "*") return methods;
  for (const std::string_view method : split_list(list)) {
    if (method == "CONNECT") return Error{"leave CONNECT out: rules judge the requests inside a tunnel"};
    if (!is_token(method) || method.contains('.')) {
      return Error{"a pattern has one host; write several patterns as a list, and a space in a path as %20"};
    }
    if (!is_any_of_ignoring_case(method, kMethods)) {
      const auto likely = nearest(method, {kMethods.begin(), kMethods.end()});
      return Error{likely ? fmt::format("unknown method; did you mean {}?", *likely)
                          : "unknown method; a pattern reads like GET,HEAD example.com/docs/**"};
    }
    methods.emplace_back(method);
  }
  return methods;
}

// `10.0.0.0/8` is a range; `10.0.0.1/status` is an address and a path.
bool starts_with_range(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() < 2 || !IpRange::parse(parts[0])) return false;
  const std::string_view length = parts[1].substr(0, parts[1].find(':'));
  return parse_decimal(length) ||
         (length.find_first_not_of("0123456789.") == kNowhere && std::ranges::count(length, '.') == 3);
}

// HOST[:PORT][/PATH] or RANGE[:PORT]
Status parse_place(std::string_view text, Pattern& pattern) {
  size_t end = text.find('/');
  if (starts_with_range(text)) {
    if (text.substr(end + 1).contains('/')) return Error{"a range of addresses takes no path"};
    end = kNowhere;
  }
  std::string_view host = text.substr(0, end);
  // Without brackets, the colons of an IPv6 address do not start a port.
  if (!IpRange::parse(host)) {
    const size_t tail = host.contains('/') ? host.find('/') : 0;
    const Result<HostAndPort> parts = split_port(host.substr(tail));
    if (!parts) return parts.error();
    host = host.substr(0, tail + parts->host.size());
    pattern.port = parts->port;
  }
  Result<HostPattern> parsed = HostPattern::parse(host);
  if (!parsed) return parsed.error();
  pattern.host = std::move(*parsed);

  if (end == kNowhere || text.substr(end) == "/" || text.substr(end) == "/**") return Ok{};
  Result<PathPattern> path = PathPattern::parse(text.substr(end) == kRootAlone ? "/" : text.substr(end));
  if (!path) return path.error();
  pattern.path = std::move(*path);
  return Ok{};
}

}  // namespace

Result<Pattern> Pattern::parse(std::string_view written) {
  Pattern pattern;
  // Tabs and no-break spaces come along with pasted text.
  pattern.text = trim(replaced(replaced(written, "\t", " "), "\xc2\xa0", " "));
  if (std::ranges::any_of(pattern.text, is_control))
    return Error{"a pattern is one line; write several as a list"};
  // A pasted URL may bring a query or a fragment. Neither is matched, and either may hold a secret.
  pattern.text.resize(std::min(pattern.text.find_first_of("?#"), pattern.text.size()));
  std::string_view rest = pattern.text;

  if (const size_t space = rest.rfind(' '); space != kNowhere) {
    Result<std::vector<std::string>> parsed = parse_methods(rest.substr(0, space));
    if (!parsed) return parsed.error();
    pattern.methods = std::move(*parsed);
    rest.remove_prefix(space + 1);
  }
  if (is_any_of_ignoring_case(rest, std::span(kMethods).first(kEverydayMethods))) {
    return Error{"the host is missing; inside [] or {}, a pattern with a comma needs quotes"};
  }
  if (const size_t separator = rest.find("://"); separator < rest.find('/')) {
    pattern.scheme = parse_scheme(rest.substr(0, separator));
    if (!pattern.scheme) return Error{"the scheme must be https, http or tcp"};
    rest.remove_prefix(separator + 3);
  }
  if (const Status place = parse_place(rest, pattern); !place) return place.error();
  if (pattern.scheme == Scheme::kTcp && pattern.looks_inside())
    return Error{"raw TCP has no methods and no path"};
  return pattern;
}

bool Pattern::holds_for(const Origin& origin) const {
  return (scheme ? scheme == origin.scheme : origin.scheme != Scheme::kTcp) &&
         port.value_or(default_port(origin.scheme)) == origin.port && host.matches(origin.host);
}

bool Pattern::holds_for(const Request& request) const {
  const auto is_listed = [&](const std::string& method) { return std::ranges::contains(methods, method); };
  return holds_for(request.origin()) &&
         (methods.empty() || std::ranges::all_of(request.methods(), is_listed)) &&
         (!path || path->holds_for(request.paths()));
}

bool Pattern::touches(const Request& request) const {
  return host.matches(request.origin().host) && touches_but_for_host(request);
}

bool Pattern::touches_but_for_host(const Request& request) const {
  const Origin& origin = request.origin();
  const auto is_listed = [&](const std::string& method) { return is_any_of_ignoring_case(method, methods); };
  // Whoever pastes an https:// URL to forbid it does not mean to leave its plain twin open.
  return (scheme.value_or(Scheme::kHttps) == Scheme::kHttps || scheme == origin.scheme) &&
         port.value_or(origin.port) == origin.port &&
         (methods.empty() || std::ranges::any_of(request.methods(), is_listed)) &&
         (!path || path->touches(request.paths()));
}

}  // namespace postern
