#include "policy/content/git.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace postern {
namespace {

bool is_object_id(std::string_view word) {
  return (word.size() == 40 || word.size() == 64) &&
         std::ranges::all_of(word, [](char c) { return hex_value(c) >= 0; });
}

// git-check-ref-format(1), as far as it decides which ref is meant.
bool is_ref_name(std::string_view name) {
  return name.starts_with("refs/") && !name.ends_with('/') && !name.contains("..") && !name.contains("//") &&
         !name.contains("/.") &&
         std::ranges::none_of(name, [](char c) { return is_control(c) || contains("\\*?[~^:", c); });
}

// command = old-id SP new-id SP name
Status check_command(const Permits& permits, std::string_view command) {
  constexpr size_t kLongestShown = 200;
  const std::vector<std::string_view> words = split(command, ' ');
  if (words.size() == 2 && words[0] == "shallow" && is_object_id(words[1])) return Ok{};
  if (command == "push-cert") return Error{"Postern cannot judge a signed push"};
  if (words.size() != 3 || !is_object_id(words[0]) || !is_object_id(words[1]) || !is_ref_name(words[2]))
    return Error{"the push has a malformed command"};

  const std::string shown = printable(words[2].substr(0, kLongestShown));
  if (words[1].find_first_not_of('0') == kNowhere)
    return Error{"no ref may be deleted, and the push deletes " + shown};
  if (permits(words[2])) return Ok{};
  return Error{"it allows no push to " + shown};
}

}  // namespace

std::vector<Pattern> git_endpoints(const Pattern& repository) {
  std::string url = repository.text;
  url.erase(url.find_last_not_of('/') + 1);
  if (!repository.path && !url.ends_with("/**")) url += "/**";
  std::vector<std::string> spellings = {url};
  if (!url.ends_with('*'))
    spellings.push_back(url.ends_with(".git") ? url.substr(0, url.size() - 4) : url + ".git");

  std::vector<Pattern> endpoints;
  for (const std::string& spelling : spellings) {
    for (const std::string& text :
         {fmt::format("GET {}/info/refs", spelling), fmt::format("POST {}/git-upload-pack", spelling),
          fmt::format("POST {}/git-receive-pack", spelling)}) {
      if (Result<Pattern> endpoint = Pattern::parse(text)) endpoints.push_back(std::move(*endpoint));
    }
  }
  return endpoints;
}

// Servers tell the service by the path, the query or the type, so a fetch must be one by all three.
bool may_push(const Request& request) {
  return request.method() == "POST" &&
         (!request.target().str().ends_with("/git-upload-pack") || !request.target().query().empty() ||
          media_type(request.fields()).contains("receive"));
}

// gitprotocol-common(5): four hexadecimal digits give the length, their own included.
Result<std::optional<std::vector<std::string_view>>> read_packets(std::string_view bytes) {
  using Payloads = std::vector<std::string_view>;
  constexpr size_t kDigits = 4;
  for (Payloads payloads; bytes.size() >= kDigits;) {
    size_t length = 0;
    for (const char digit : bytes.substr(0, kDigits)) {
      if (hex_value(digit) < 0) return Error{"the body is not in git's format"};
      length = 16 * length + hex_value(digit);
    }
    if (length == 0) return std::optional(std::move(payloads));
    if (length <= kDigits) return Error{"the body is not in git's format"};
    if (length > bytes.size()) break;
    payloads.push_back(bytes.substr(kDigits, length - kDigits));
    bytes.remove_prefix(length);
  }
  return std::optional<Payloads>();
}

bool lacks_commands(std::string_view start) {
  const auto packets = read_packets(start);
  return packets && !*packets && start.size() < kLongestPushCommands;
}

bool asks_how_to_push(const Request& request) {
  return !request.is_tunnel() && request.target().str().ends_with("/info/refs?service=git-receive-pack");
}

// The capabilities follow the first ref's name, after the only NUL.
std::optional<std::string> with_no_thin(std::string_view advertisement) {
  constexpr std::string_view kCapability = "no-thin ";
  constexpr size_t kDigits = 4;
  constexpr size_t kLongestPacket = 65520;
  const size_t zero = advertisement.find('\0');
  for (size_t at = 0, length = 0; zero != kNowhere && at + kDigits <= zero; at += std::max(length, kDigits)) {
    const std::string_view digits = advertisement.substr(at, kDigits);
    if (std::from_chars(digits.begin(), digits.end(), length, 16).ptr != digits.end()) break;
    if (at + length <= zero) continue;
    if (length + kCapability.size() > kLongestPacket ||
        advertisement.substr(zero, at + length - zero).contains("no-thin"))
      break;
    return fmt::format("{}{:04x}{}{}{}", advertisement.substr(0, at), length + kCapability.size(),
                       advertisement.substr(at + kDigits, zero + 1 - at - kDigits), kCapability,
                       advertisement.substr(zero + 1));
  }
  return std::nullopt;
}

const std::string& read_ref(const yaml::Node& node) {
  if (!node.text().starts_with("refs/")) node.fail("a ref is written in full, as in refs/heads/agent/**");
  node.checked(PathPattern::parse("/" + node.text()));
  return node.text();
}

std::vector<std::string> read_refs(const yaml::Node& node) {
  node.allow_keys({"push"});
  std::vector<std::string> refs;
  if (node.find("push") == nullptr) return refs;
  for (const yaml::Node& ref : node.get("push").items()) refs.push_back(read_ref(ref));
  return refs;
}

Permits permits_refs(const std::vector<std::string>& patterns) {
  std::vector<PathPattern> refs;
  refs.reserve(patterns.size());
  for (const std::string& pattern : patterns) refs.push_back(*PathPattern::parse("/" + pattern));
  return [refs = std::move(refs)](std::string_view name) {
    const Readings readings(std::string("/").append(name));
    return std::ranges::any_of(refs, [&](const PathPattern& ref) { return ref.holds_for(readings); });
  };
}

Status check_push(const Permits& permits, const Request& request, std::string_view start) {
  if (!may_push(request)) return Ok{};
  const auto is_coding = [](const Field& field) { return reads_as(field.name, "Content-Encoding"); };
  if (std::ranges::any_of(request.fields(), is_coding)) return Error{"the push has a content encoding"};
  const auto packets = read_packets(start);
  if (!packets) return packets.error();
  if (!*packets) return Error{"the push's commands have no end within 1 MiB"};
  for (std::string_view line : **packets) {
    if (line.ends_with('\n')) line.remove_suffix(1);
    const size_t zero = std::min(line.find('\0'), line.size());
    // With them, a push can have a forge open and merge a request into any branch.
    if (line.substr(zero).contains("push-options")) return Error{"it allows no push options"};
    if (Status allowed = check_command(permits, line.substr(0, zero)); !allowed) return allowed;
  }
  return Ok{};
}

}  // namespace postern
