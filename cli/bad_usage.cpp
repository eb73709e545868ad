#include "cli/bad_usage.h"

#include <fmt/core.h>

#include "base/text.h"

namespace postern::cli {

std::string explain_usage(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* command = &app;
  std::string name = "postern";
  for (; !command->get_subcommands().empty(); name += " " + command->get_name())
    command = command->get_subcommands().front();

  std::vector<std::string_view> known;
  for (const CLI::App* sub : command->get_subcommands({})) known.emplace_back(sub->get_name());
  for (const CLI::Option* option : command->get_options()) known.append_range(option->get_lnames());
  const std::vector<std::string> extra = command->remaining();
  if (extra.empty()) return fmt::format("{}; see `{} --help`", error.what(), name);

  // Only a flag's name is repeated: the rest of a command line may hold a secret.
  const std::string word = extra.front().substr(0, extra.front().find('='));
  const bool is_flag = word.starts_with("--");
  if (!word.starts_with('-') && command->get_subcommands({}).empty()) {
    return command->get_name() == "run" ? "put -- before the command, as in `postern run -- claude`"
                                        : fmt::format("too many arguments; see `{} --help`", name);
  }
  const auto likely = nearest(word.substr(is_flag ? 2 : 0), known);
  const bool is_command =
      likely && std::ranges::contains(command->get_subcommands({}), *likely, &CLI::App::get_name);
  return fmt::format("`{}` does not know `{}`; {}", name, printable(word),
                     likely ? fmt::format("did you mean `{}{}`?", is_command ? "" : "--", *likely)
                            : fmt::format("see `{} --help`", name));
}

}  // namespace postern::cli
