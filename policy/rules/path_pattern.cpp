#include "policy/rules/path_pattern.h"

#include <span>

#include "base/text.h"

namespace postern {
namespace {

using Segments = std::vector<std::string_view>;

// Wildcard matching with one point of return, which is enough and never exponential.
template <class Pattern, class Items, class IsStar, class Same>
bool match_wildcards(const Pattern& pattern, const Items& items, IsStar is_star, Same same) {
  size_t p = 0;
  size_t after_star = kNowhere;
  size_t swallowed_to = 0;
  for (size_t i = 0; i < items.size();) {
    if (p < pattern.size() && is_star(pattern[p])) {
      after_star = ++p;
      swallowed_to = i;
    } else if (p < pattern.size() && same(pattern[p], items[i])) {
      ++p;
      ++i;
    } else if (after_star != kNowhere) {
      p = after_star;
      i = ++swallowed_to;
    } else {
      return false;
    }
  }
  return std::all_of(pattern.begin() + p, pattern.end(), is_star);
}

bool is_star(char c) {
  return c == '*';
}

bool is_double_star(std::string_view segment) {
  return segment == "**";
}

// `/files/*` must not open `/files/`, which many servers read as `/files`.
bool same_segment(std::string_view pattern, std::string_view segment) {
  return segment.empty() ? pattern.empty() : match_wildcards(pattern, segment, is_star, std::equal_to<>());
}

bool similar_segment(std::string_view pattern, std::string_view segment) {
  return match_wildcards(pattern, segment, is_star,
                         [](char a, char b) { return to_lower(a) == to_lower(b); });
}

Segments segments_of(std::string_view path) {
  return split(path.substr(1), '/');
}

template <class T>
std::span<const T> without_trailing_slash(const std::vector<T>& segments) {
  return std::span(segments).first(segments.size() - (segments.back().empty() ? 1 : 0));
}

}  // namespace

Result<PathPattern> PathPattern::parse(std::string_view text) {
  for (const std::string_view segment : segments_of(text)) {
    if (segment == "." || segment == "..") return Error{"write the path without . and .. segments"};
    if (segment.contains("**") && !is_double_star(segment)) {
      return Error{"** must be a whole segment, as in /docs/** or /**/*.md"};
    }
  }
  // An escaped star would turn into a wildcard in the decoded readings.
  if (lowered(text).contains("%2a")) return Error{"a path cannot name a literal star; use * to match one"};
  const Readings readings(text);
  if (!readings.complete()) return Error{"servers could read this path in too many ways"};
  PathPattern pattern;
  for (const std::string& reading : readings.all()) {
    const Segments segments = segments_of(reading);
    pattern.globs_.emplace_back(segments.begin(), segments.end());
  }
  return pattern;
}

bool PathPattern::holds_for(const Readings& paths) const {
  const auto matches = [](std::span<const Glob> globs, std::string_view path) {
    const Segments segments = segments_of(path);
    return std::ranges::any_of(globs, [&](const Glob& glob) {
      return match_wildcards(glob, segments, is_double_star, same_segment);
    });
  };
  const std::vector<std::string>& all = paths.all();
  return paths.complete() && matches(std::span(globs_).first(1), all.front()) &&
         std::all_of(all.begin() + 1, all.end(),
                     [&](const std::string& path) { return matches(globs_, path); });
}

bool PathPattern::touches(const Readings& paths) const {
  return !paths.complete() || std::ranges::any_of(paths.all(), [&](const std::string& path) {
    const Segments segments = segments_of(path);
    return std::ranges::any_of(globs_, [&](const Glob& glob) {
      return match_wildcards(glob, segments, is_double_star, similar_segment) ||
             match_wildcards(without_trailing_slash(glob), without_trailing_slash(segments), is_double_star,
                             similar_segment);
    });
  });
}

std::vector<std::vector<std::string>> PathPattern::keys() const {
  std::vector<std::vector<std::string>> all;
  for (const Glob& glob : globs_) {
    std::vector<std::string>& keys = all.emplace_back(1);
    bool is_past_wildcard = false;
    for (const std::string& segment : without_trailing_slash(glob)) {
      const bool is_wild = segment.contains('*');
      is_past_wildcard = is_past_wildcard || is_wild;
      if (!is_past_wildcard) keys.front().append(lowered(segment)).append("/");
      if (is_past_wildcard && !is_wild) keys.push_back('*' + lowered(segment));
    }
  }
  return all;
}

std::vector<std::string> PathPattern::keys_of(std::string_view path, size_t longest) {
  std::vector<std::string> keys(1);
  std::string start;
  for (const std::string_view segment : segments_of(path)) {
    if (start.size() <= longest) start.append(lowered(segment)).append("/");
    if (start.size() <= longest) keys.push_back(start);
    if (segment.size() < longest) keys.push_back('*' + lowered(segment));
  }
  return keys;
}

std::vector<std::string_view> PathPattern::literal_segments() const {
  std::vector<std::string_view> literals;
  for (const std::string& segment : globs_.front()) {
    if (!segment.contains('*')) literals.push_back(segment);
  }
  return literals;
}

bool PathPattern::covers(const PathPattern& other) const {
  return match_wildcards(globs_.front(), other.globs_.front(), is_double_star,
                         [](std::string_view mine, std::string_view theirs) {
                           return !is_double_star(theirs) && same_segment(mine, theirs);
                         });
}

}  // namespace postern
