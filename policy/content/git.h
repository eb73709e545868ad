#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "policy/content/kind.h"
#include "policy/rules/pattern.h"

namespace postern {

// Git's smart HTTP, as gitprotocol-http(5) and gitprotocol-pack(5) have it.

// The requests by which git talks to the repository at this URL, with or without its `.git`.
std::vector<Pattern> git_endpoints(const Pattern& repository);
// Whether a request to one of those could be a push.
bool may_push(const Request& request);

// The payloads of the pkt-lines before the first flush. None if that has not come yet.
Result<std::optional<std::vector<std::string_view>>> read_packets(std::string_view bytes);

// Enough for 8,000 refs or more.
constexpr size_t kLongestPushCommands = 1 << 20;
// Whether a push's commands go on past this start of its body.
bool lacks_commands(std::string_view start);

constexpr std::string_view kPushAdvertisementType = "application/x-git-receive-pack-advertisement";
// Whether it asks for that.
bool asks_how_to_push(const Request& request);
// With the capability that has git send whole packs (gitprotocol-capabilities(5)). None if nothing changes.
std::optional<std::string> with_no_thin(std::string_view advertisement);

const std::string& read_ref(const yaml::Node& node);
std::vector<std::string> read_refs(const yaml::Node& node);
Permits permits_refs(const std::vector<std::string>& patterns);
// `start` is that of the body, up to the end of its commands at least.
Status check_push(const Permits& permits, const Request& request, std::string_view start);

inline constexpr ContentKind kGitKind{"git", read_refs, permits_refs, check_push,
                                      [](const Request& request, std::string_view start) {
                                        return may_push(request) && lacks_commands(start);
                                      }};

}  // namespace postern
