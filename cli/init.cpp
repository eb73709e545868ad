#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "proxy/runtime/policy_file.h"
#include "sandbox/home/mirrors.h"

namespace postern::cli {
namespace {

constexpr std::string_view kTemplate =
    R"(# What an agent may reach under `postern run -- COMMAND`. Everything else is refused.
# After a change, `postern check` looks for mistakes and `postern trust` accepts it.
version: 1

# Services that the agent may use, but not publish to. If a service's key is in your environment, the agent
# gets a placeholder for it. `postern check --expand` shows their rules. There are:
# {}
use:{}

# Anything else, as [METHODS ]HOST[:PORT][/PATH]. `deny` beats `allow`, in any order.
rules:
  # - allow: GET,HEAD docs.python.org/3/**
  # - allow: api.example.com/v1/**
  # - deny: api.example.com/v1/admin/**

# A model's provider fetches only the URLs that the rules allow. It may search the web, but not browse it.
models:
  web: search
  # allow: [claude-*, gpt-*]
  # budget: {{tokens: 5M/d}}

# Your other keys. The agent finds a placeholder in the variable, and Postern swaps in the real value at
# these hosts alone.
credentials:
  # EXAMPLE_API_KEY:
  #   hosts: [api.example.com]

# More values that must not leave, in any encoding. `postern scan .` shows what would be stopped.
# inspect:
#   protect:
#     - dotenv: .env

# What `postern check` should confirm.
tests:
  - deny: POST https://example.com/upload
)";

// npm has no built-in host, and asking it takes a moment.
std::string entry_for(const Preset& preset) {
  if (preset.name != "npm") return "\n  - " + preset.name;
  std::string entry = "\n  - npm:\n      registry:";
  for (const Mirror& mirror : preset.mirrors) entry += fmt::format("\n        - \"{}\"", mirror.url);
  return entry;
}

int init(const Locations& options) {
  const PolicyFile file(options);
  if (std::filesystem::exists(std::filesystem::symlink_status(file.path()))) {
    throw SetupError(fmt::format("{} exists already; edit it, or move it away", file.path().string()));
  }
  std::string entries;
  for (const Preset& preset :
       load_presets(nullptr, {options.use, [](std::string_view name) { return find_mirrors(name, {}); }})) {
    // An agent preset brings its provider.
    if (!preset.is_agents || preset.root.find("provider") != nullptr) entries += entry_for(preset);
  }
  const std::string names =
      replaced(fmt::format("{}", fmt::join(preset_names(), ", ")), " github,", "\n# github,");
  const std::string text =
      fmt::format(kTemplate, names, entries.empty() ? "\n  # - claude-code\n  # - github" : entries);
  const StateFolder state(options);
  replace_file(std::filesystem::absolute(file.path()), text, 0644);
  state.accept(file.path(), text);
  fmt::print("Wrote and accepted {}. Next: postern run {}-- COMMAND\n", file.path().string(),
             file.is_named() ? fmt::format("--policy {} ", shell_quoted(options.policy)) : "");
  return 0;
}

}  // namespace

void add_init(const Flags& parent) {
  const auto [flags, options] = parent.add("init", "Write a commented postern.yaml, and accept it", init);
  flags.list("PRESET", options.use, "",
             fmt::format("Services to allow: {}", fmt::join(preset_names(), ", ")));
}

}  // namespace postern::cli
