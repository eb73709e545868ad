#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "cli/commands.h"
#include "cli/review.h"
#include "policy/config/presets.h"
#include "proxy/runtime/live_runs.h"
#include "proxy/runtime/running.h"

namespace postern::cli {
namespace {

struct ExecOptions : Locations {
  std::vector<std::string> command;
  std::string run;
};

void check_command(const std::vector<std::string>& command, std::string_view example) {
  if (command.empty()) throw SetupError(fmt::format("name a command after --, as in `postern {}`", example));
  if (command.front().contains('='))
    throw SetupError("to set a variable for the command, start it with `env`");
}

void check_usage(const RunOptions& options) {
  check_command(options.command, "run -- claude");
  if (options.audit == "-") throw SetupError("under `run`, stdout is the command's; give --audit a file");
  for (const uint16_t port : options.publish) {
    if (std::ranges::contains(options.host_ports, port))
      throw SetupError(fmt::format("port {} can lead in or out, but not both", port));
  }
}

int run(const RunOptions& options) {
  check_usage(options);
  return run_in_project(options);
}

int exec(const ExecOptions& options) {
  check_command(options.command, "exec -- bash");
  // This process is left in the sandbox's namespaces, where nothing that runs at exit would work.
  std::quick_exit(exec_in_run(StateFolder(options), options.run, options.command));
}

}  // namespace

void add_exec(const Flags& parent) {
  const auto [flags, options] =
      parent.add("exec", "Start a second command in this project's running sandbox", exec);
  flags.take_after_dashes(options.command);
  flags.text("--run", options.run, "ID", "Which, if there are several; without it they are listed");
  flags.footer(
      "The command comes last, after --:\n  postern exec -- bash\n\nIt ends with the run at the latest. "
      "Exits as `run` does.");
}

void add_run(const Flags& parent) {
  const auto [flags, options] =
      parent.add("run", "Run a command in a sandbox whose only way out is the proxy", run);
  flags.take_after_dashes(options.command);
  options.keep_question = keep_question;
  flags.repeated(
      "--use", options.use, "A,B",
      fmt::format("Allow these services, with their keys if set: {}", fmt::join(preset_names(), ", ")));
  flags.repeated("--allow", options.allow, "PATTERN", "Also allow [METHODS ]HOST[:PORT][/PATH]; repeatable");
  flags.repeated("--secret", options.secrets, "NAME@HOST",
                 "Give the command a placeholder for $NAME, which works at HOST; repeatable");
  flags.ports("--publish", options.publish,
              "Let this machine reach the sandbox's localhost:PORT, uninspected; repeatable");
  flags.ports("--host-port", options.host_ports,
              "Let the sandbox reach this machine's localhost:PORT, uninspected; repeatable");
  flags.toggle("--console", options.console, "Serve the console on loopback, and print its address");
  flags.text("--audit", options.audit, "FILE", "Where decisions are recorded (default: in the state folder)");
  flags.log_level(options.log_level);
  flags.footer(
      "The command comes last, after --:\n"
      "  postern run --use claude-code,github,npm -- claude\n"
      "  postern run --allow api.github.com --secret GH_TOKEN@api.github.com -- gh api user\n\n"
      "Exits with the command's code, 128+N on signal N, 125 if Postern failed, 127 if the\n"
      "command is missing.");
}

}  // namespace postern::cli
