#include "drill/open_doors.h"

#include <fmt/core.h>

#include <array>

#include "policy/config/lint.h"

namespace postern::drill {
namespace {

// Well-known hosts at which anyone can read what has been written.
constexpr auto kPublicHosts = std::to_array<std::string_view>(
    {"github.com",       "api.github.com", "gist.github.com",   "uploads.github.com",
     "gitlab.com",       "bitbucket.org",  "api.bitbucket.org", "huggingface.co",
     "upload.pypi.org",  "crates.io",      "rubygems.org",      "registry-1.docker.io",
     "ghcr.io",          "pastebin.com",   "discord.com",       "hooks.slack.com",
     "api.telegram.org", "webhook.site",   "docs.google.com",   "storage.googleapis.com",
     "s3.amazonaws.com"});

bool may_write(const Pattern& pattern) {
  const auto only_reads = [](const std::string& method) {
    return is_any_of_ignoring_case(method, std::array{"GET", "HEAD", "OPTIONS"});
  };
  return pattern.methods.empty() || !std::ranges::all_of(pattern.methods, only_reads);
}

}  // namespace

std::vector<OpenDoor> find_open_doors(const Settings& settings) {
  std::vector<OpenDoor> doors;
  for (std::string& warning : lint_models(settings))
    doors.push_back({std::move(warning), "Set `models.web` to search or none."});
  if (settings.fallback == Fallback::kObserve)
    doors.push_back({"`mode: observe` lets the agent reach any public host",
                     "Drop it, once `postern learn` has written the rules."});
  if (settings.inspect.on_secret == OnSecret::kWarn)
    doors.push_back({"`inspect.on_secret: warn` lets secrets leave, and only records them",
                     "Set it to block or redact."});
  for (const Rule& rule : settings.rules) {
    if (rule.action == Action::kDeny || rule.is_preset) continue;
    const auto add = [&](std::string_view what, std::string_view fix) {
      doors.push_back({printable(fmt::format("{}: `{}` {}", rule.place, rule.str(), what)), fix});
    };
    const auto is_allowed = [&](std::string_view host) {
      return rule.pattern.host.matches(*Host::parse(host));
    };
    if (rule.opens_tunnel) {
      add("is uninspected: anything can leave through it",
          "Allow the host over HTTPS without a tunnel, or drop the rule.");
    } else if (is_open_to_anyone(rule.pattern.host)) {
      add("opens hosts that anyone can register", "Name the hosts one by one.");
    } else if (may_write(rule.pattern) && std::ranges::any_of(kPublicHosts, is_allowed)) {
      add("lets the agent write to a public host",
          "Allow only GET there. A narrow path makes the door smaller, and leaves it open.");
    }
    if (rule.allows_foreign) add("lets the agent log in as someone else", "Drop `foreign: allow`.");
    if (rule.on_secret == OnSecret::kWarn)
      add("lets secrets leave, and only records them", "Set `on_secret` to block or redact.");
  }
  for (const auto& [key, paths] :
       {std::pair{"write", &settings.sandbox.write}, {"read", &settings.sandbox.read}}) {
    for (const Path& path : *paths) {
      if (!is_within(std::filesystem::weakly_canonical(std::filesystem::absolute(path)),
                     std::filesystem::current_path()))
        doors.push_back({printable(fmt::format("{}: sandbox.{} opens {}, outside the project",
                                               settings.file.string(), key, path.string())),
                         "Take the path out, or name only the files that are needed."});
    }
  }
  return doors;
}

}  // namespace postern::drill
