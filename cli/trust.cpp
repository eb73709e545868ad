#include <fmt/core.h>

#include "cli/commands.h"
#include "policy/config/lint.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

int trust(const Locations& options) {
  const PolicyFile file(options);
  const std::string text = file.text();
  const Settings settings = file.parse(text);
  for (const std::string& warning : lint(settings)) fmt::print(stderr, "warning: {}\n", warning);
  StateFolder(options).accept(file.path(), text, settings);
  fmt::print("{} is accepted until it changes\n", file.path().string());
  return 0;
}

}  // namespace

void add_trust(const Flags& parent) {
  const Flags flags = parent.add("trust", "Accept the postern.yaml in this folder as it is now", trust).first;
  flags.footer(
      "A policy decides where keys go, and a cloned repository or the agent may have written it.\n"
      "So read it first. One that is named with --policy needs no acceptance.");
}

}  // namespace postern::cli
