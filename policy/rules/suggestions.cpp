#include "policy/rules/suggestions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/encoding.h"
#include "base/text.h"
#include "policy/rules/pattern.h"

namespace postern {
namespace {

using Kind = Suggestion::Kind;

// A number, a version, a date, a hash, a UUID or a token; but not `v1` or `oauth2`.
bool is_identifier(std::string_view segment) {
  constexpr size_t kShortestHex = 7;
  constexpr size_t kShortestToken = 16;
  const auto consists_of = [&](std::string_view alphabet) {
    return segment.find_first_not_of(alphabet) == kNowhere;
  };
  const auto digits = static_cast<size_t>(std::ranges::count_if(segment, is_digit));
  const bool is_version = segment.starts_with('v') && segment.contains('.') && consists_of("v0123456789.");
  return digits > 0 && (consists_of("0123456789.-_:") || is_version ||
                        (segment.size() >= kShortestHex && consists_of("0123456789abcdefABCDEF-")) ||
                        (segment.size() >= kShortestToken &&
                         (digits >= 4 || (digits >= 2 && segment != lowered(segment)))));
}

std::string literal(std::string_view segment) {
  return percent_encode(segment, [](char c) { return is_unreserved(c) || contains("%@+=,:", c); });
}

std::string generalised(std::string_view segment, bool may_be_file) {
  constexpr size_t kLongestExtension = 5;
  const std::string_view extension = segment.substr(segment.rfind('.') + 1);
  const bool is_file = may_be_file && extension.size() + 1 < segment.size() && !extension.empty() &&
                       extension.size() <= kLongestExtension && is_letter(extension.front()) &&
                       std::ranges::all_of(extension, is_alnum);
  if (is_file) return "*." + std::string(extension);
  return is_identifier(segment) ? "*" : literal(segment);
}

bool holds(const std::string& text, std::string_view method, const Url& url) {
  const Result<Pattern> pattern = Pattern::parse(text);
  const Fields none;
  return pattern && pattern->holds_for(Request(method, url.origin, url.target, none));
}

struct Shape {
  Kind kind{};
  std::string place;
  std::string methods;
  std::vector<std::string> segments;

  std::string pattern() const {
    const std::string path = segments.size() == 1 && segments.front().empty()
                                 ? std::string(kRootAlone)
                                 : fmt::format("/{}", fmt::join(segments, "/"));
    return fmt::format("{}{}{}{}", methods, methods.empty() ? "" : " ", place, segments.empty() ? "" : path);
  }
  auto operator<=>(const Shape&) const = default;
};
using Shapes = std::map<Shape, Suggestion>;

std::string place_of(const Origin& origin) {
  return fmt::format("{}://{}", scheme_name(origin.scheme), origin.authority());
}

// A rule that names such an address also lifts the address guard.
bool leads_into_machine(const Host& host) {
  const AddressClass kind = host.address() ? classify(*host.address()) : AddressClass::kPublic;
  return host.is_localhost() || (kind != AddressClass::kPublic && kind != AddressClass::kPrivate);
}

// As /api_keys, /oauth/token, :generateAccessToken and /access_tokens/self/rotate do. AWS names the action
// in the body.
bool could_issue_key(const Url& url) {
  const std::string& host = url.origin.host.str();
  if (host.ends_with(".amazonaws.com") && (host.starts_with("sts.") || host.starts_with("iam."))) return true;
  std::string path = lowered(percent_decode(url.target.path()));
  std::erase_if(path, [](char c) { return c == '_' || c == '-'; });
  return std::ranges::any_of(split(path, '/'), [](std::string_view name) {
    if (name.ends_with('s')) name.remove_suffix(1);
    const auto ends_it = [&](std::string_view word) { return name.ends_with(word); };
    return std::ranges::any_of(std::array{"key", "token", "credential", "secret", "serviceaccount"},
                               ends_it) &&
           std::ranges::none_of(std::array{"counttoken", "inputtoken"}, ends_it);
  });
}

std::vector<Shape> shapes_of(std::string_view method, const Url& url, bool may_widen) {
  const Origin& origin = url.origin;
  const std::string place = place_of(origin);
  if (leads_into_machine(origin.host)) return {{Kind::kIntoMachine, place}};
  if (method == "CONNECT")
    return {{Kind::kTunnel, fmt::format("tcp://{}:{}", origin.host.bracketed(), origin.port)}};

  const bool reads = method == "GET" || method == "HEAD";
  const std::string_view path = url.target.path();
  const std::string_view service = reads ? "/info/refs" : "/git-upload-pack";
  const bool fetches = (reads || method == "POST") && path.ends_with(service) && path.size() > service.size();
  Shape shape{reads ? Kind::kRead : Kind::kWrite, place, reads ? "GET,HEAD" : std::string(method)};
  const std::vector<std::string_view> segments = split(path.substr(1), '/');
  for (const std::string_view& segment : segments) {
    shape.segments.push_back(reads && may_widen && !fetches
                                 ? generalised(segment, &segment == &segments.back())
                                 : literal(segment));
  }
  if (!std::ranges::all_of(method, is_letter) || !holds(shape.pattern(), method, url))
    return {{Kind::kAmbiguous, place}};
  if (!reads && !path.ends_with("-pack") && could_issue_key(url)) shape.kind = Kind::kIssuesKey;
  if (!reads && origin.host.str() == "api.github.com" && path == "/graphql") shape.kind = Kind::kWholeAccount;
  if (!fetches) return {shape};
  shape.segments.resize(segments.size() - std::ranges::count(service, '/'));
  std::vector<Shape> both = {{Kind::kGitFetch, place, "GET", shape.segments},
                             {Kind::kGitFetch, place, "POST", shape.segments}};
  both[0].segments.insert(both[0].segments.end(), {"info", "refs"});
  both[1].segments.emplace_back("git-upload-pack");
  return both;
}

Shapes with_siblings_merged(const Shapes& shapes, size_t depth, const std::set<std::string>& exact_places) {
  const auto starred = [&](Shape shape) {
    // An escaped slash makes two segments under some readings, and a star would not hold for those.
    if (shape.kind == Kind::kRead && depth < shape.segments.size() && !shape.segments[depth].contains('%') &&
        !shape.segments[depth].empty() && !exact_places.contains(shape.place))
      shape.segments[depth] = "*";
    return shape;
  };
  std::map<Shape, size_t> siblings;
  for (const auto& [shape, suggestion] : shapes) ++siblings[starred(shape)];
  Shapes merged;
  for (const auto& [shape, suggestion] : shapes) {
    Suggestion& into =
        merged[siblings[starred(shape)] >= Suggestions::kManySiblings ? starred(shape) : shape];
    if (into.count == 0) into.example = suggestion.example;
    into.count += suggestion.count;
  }
  return merged;
}

std::string key_of(std::string_view method, const Url& url) {
  return fmt::format("{} {}{}", method, place_of(url.origin), url.target.path());
}

}  // namespace

std::string_view Suggestion::objection() const {
  switch (kind) {
    case Kind::kTunnel: return "it takes a tcp:// rule, and nothing in such a tunnel is inspected";
    case Kind::kIntoMachine:
      return "it leads into the machine or its cloud's metadata; `postern run` reaches a local server with "
             "--host-port";
    case Kind::kIssuesKey:
      return "its reply could hand the agent a real key, unless a credential's `capture` takes that";
    case Kind::kWholeAccount:
      return "it would allow every change to the account; the preset `github` allows queries, and with "
             "`repo` pull requests";
    default: return "servers could read it in several ways";
  }
}

void Suggestions::add(std::string_view method, const Url& url) {
  ++seen_.try_emplace(key_of(method, url), Seen{std::string(method), url}).first->second.count;
}

void Suggestions::exclude(std::string_view method, const Url& url) {
  excluded_.try_emplace(key_of(method, url), Seen{std::string(method), url});
}

std::vector<Suggestion> Suggestions::all() const {
  constexpr size_t kLongestExample = 80;
  constexpr size_t kDeepest = 12;
  // Where a person has denied a read, no other is widened.
  std::set<std::string> exact_places;
  std::set<Shape> denied;
  for (const auto& [key, request] : excluded_) {
    for (const Shape& shape : shapes_of(request.method, request.url, false)) {
      if (shape.kind != Kind::kWrite) exact_places.insert(shape.place);
      denied.insert(shape);
    }
  }
  Shapes shapes;
  for (const auto& [key, request] : seen_) {
    const bool may_widen = !exact_places.contains(place_of(request.url.origin));
    for (const Shape& shape : shapes_of(request.method, request.url, may_widen)) {
      if (denied.contains(shape)) continue;
      Suggestion& suggestion = shapes[shape];
      if (suggestion.count == 0)
        suggestion.example = printable(request.url.target.path().substr(0, kLongestExample));
      suggestion.count += request.count;
    }
  }
  for (size_t depth = kDeepest; depth-- > 0 && shapes.size() >= kManySiblings;)
    shapes = with_siblings_merged(shapes, depth, exact_places);
  std::vector<Suggestion> all;
  for (const auto& [shape, suggestion] : shapes)
    all.push_back({shape.kind, shape.pattern(), suggestion.count, suggestion.example});
  return all;
}

std::vector<Suggestion> suggest_for(std::string_view method, const Url& url) {
  Suggestions suggestions;
  suggestions.add(method, url);
  return suggestions.all();
}

}  // namespace postern
