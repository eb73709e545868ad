#include "base/text.h"

#include <charconv>
#include <numeric>

#include "base/encoding.h"

namespace postern {
namespace {

std::string from_utf16(std::string_view bytes, bool little_endian) {
  const auto unit = [&](size_t at) {
    const char32_t first = static_cast<unsigned char>(bytes[at]);
    const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? second << 8 | first : first << 8 | second;
  };
  std::string out;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code_point = unit(at);
    if (code_point >= 0xd800 && code_point < 0xdc00 && at + 3 < bytes.size()) {
      at += 2;
      code_point = 0x10000 + ((code_point & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_utf8(out, code_point);
  }
  return out;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t substitution = diagonal + (to_lower(c) == to_lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool contains_any_ignoring_case(std::string_view text, std::initializer_list<std::string_view> parts) {
  const std::string small = lowered(text);
  return std::ranges::any_of(parts, [&](std::string_view part) { return small.contains(part); });
}

std::string lowered(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = to_lower(c);
  return out;
}

std::string uppered(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = to_upper(c);
  return out;
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != kNowhere;) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; (at = text.find(separator)) != kNowhere; text.remove_prefix(at + 1)) {
    parts.push_back(text.substr(0, at));
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> members = split(text, ',');
  for (std::string_view& member : members) member = trim(member);
  std::erase(members, std::string_view());
  return members;
}

std::optional<uint64_t> parse_decimal(std::string_view text) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string as_plain_utf8(std::string_view saved) {
  std::string converted;
  if (saved.starts_with("\xff\xfe") || saved.starts_with("\xfe\xff")) {
    converted = from_utf16(saved, saved.front() == '\xff');
    saved = converted;
  }
  if (saved.starts_with("\xef\xbb\xbf")) saved.remove_prefix(3);
  return replaced(replaced(saved, "\r\n", "\n"), "\r", "\n");
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  const int following = 1 + (code_point >= 0x800 ? 1 : 0) + (code_point >= 0x10000 ? 1 : 0);
  out += static_cast<char>(0xff80U >> following | code_point >> (6 * following));
  for (int i = following - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3f));
}

std::string printable(std::string_view text) {
  return percent_encode(text, [](char c) { return is_ascii(c) && !is_control(c); });
}

std::string without_controls(std::string_view text) {
  std::string safe(text);
  for (size_t at = 0; at < safe.size(); ++at) {
    const bool is_c1 =
        (safe[at] & 0xe0) == 0x80 && (at == 0 || safe[at - 1] == '\xc2' || is_ascii(safe[at - 1]));
    if (is_c1 || (is_control(safe[at]) && safe[at] != '\n')) safe[at] = '?';
  }
  return safe;
}

bool matches_wildcard(std::string_view pattern, std::string_view text) {
  const std::vector<std::string_view> parts = split(pattern, '*');
  if (parts.size() == 1) return pattern == text;
  if (!text.starts_with(parts.front())) return false;
  text.remove_prefix(parts.front().size());
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    if (!text.contains(parts[i])) return false;
    text.remove_prefix(text.find(parts[i]) + parts[i].size());
  }
  return text.ends_with(parts.back());
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](char c) { return is_alnum(c) || contains("%+,-./:=@_", c); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + replaced(word, "'", R"('\'')") + "'";
}

std::optional<std::string_view> nearest(std::string_view word,
                                        const std::vector<std::string_view>& candidates) {
  std::optional<std::string_view> best;
  size_t best_distance = std::max<size_t>(2, word.size() / 2) + 1;
  for (const std::string_view candidate : candidates) {
    if (const size_t distance = edit_distance(word, candidate); distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace postern
