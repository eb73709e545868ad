#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/bad_usage.h"
#include "cli/commands.h"

namespace postern::cli {
namespace {

void add_audit(const Flags& parent) {
  const Flags audit = parent.group("audit", "The record of decisions");
  add_audit_tail(audit);
  add_audit_verify(audit);
}

}  // namespace

int dispatch(std::vector<std::string> words) {
  Choice choice;
  if (!words.empty() && (words.front() == "run" || words.front() == "exec" || words.front() == "drill")) {
    const auto separator = std::ranges::find(words, "--");
    if (separator != words.end()) choice.after_dashes.assign(separator + 1, words.end());
    words.erase(separator, words.end());
  }
  CLI::App app("Postern: the only door out of an AI agent's sandbox.", "postern");
  app.footer(
      "Start with:  postern run --allow example.com -- curl https://example.com/\n"
      "Each command has its own --help.");
  app.set_version_flag("--version", kVersion);
  app.require_subcommand(0, 1);
  for (const auto add : {add_run,    add_exec,    add_review,      add_projects, add_serve,  add_init,
                         add_check,  add_explain, add_trust,       add_scan,     add_drill,  add_env,
                         add_doctor, add_ca,      add_audit,       add_usage,    add_learn,  add_approvals,
                         add_marks,  add_token,   add_admin_token, add_revoke,   add_capture})
    add(Flags(app, choice));
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(explain_usage(app, error));
  }
  if (choice.action) return choice.action();
  fmt::print(stderr, "{}", app.help());
  return kBadUsage;
}

}  // namespace postern::cli
