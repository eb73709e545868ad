#include <fmt/core.h>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/admin_client.h"
#include "cli/commands.h"

namespace postern::cli {
namespace {

struct MarksOptions : AdminOptions {
  std::string agent;
  std::string profile;
  bool json = false;
};

int marks_list(const MarksOptions& options) {
  const JsonValue all = AdminClient(options).ask("GET", "/api/marks");
  if (options.json) {
    fmt::print("{}\n", all.str());
    return 0;
  }
  for (const JsonValue& entry : all.children())
    fmt::print("{}: {}\n", printable(entry["bearer"].text()), printable(entry["marks"].str()));
  return 0;
}

int marks_clear(const MarksOptions& options) {
  AdminClient api(options);
  const JsonValue all = api.ask("GET", "/api/marks");
  bool has_cleared = false;
  for (const JsonValue& entry : all.children()) {
    if (entry["agent"].text() != options.agent) continue;
    if (!options.profile.empty() && entry["profile"].text() != options.profile) continue;
    api.ask("DELETE", "/api/marks/" + percent_encode(entry["bearer"].text()));
    has_cleared = true;
  }
  if (!has_cleared)
    throw SetupError("no agent or session of that name has a mark; `postern marks list` shows those that do");
  return 0;
}

}  // namespace

void add_marks(const Flags& parent) {
  const Flags marks = parent.group("marks", "The labels that rules have given to agents");
  add_listing(marks, "list", "Show them", marks_list);
  const auto [flags, options] = add_remote(marks, "clear", "Take an agent's away", marks_clear);
  flags.text("AGENT", options.agent, "", "Its name, or a run's session").required();
  flags.text("--profile", options.profile, "P", "Only of this team's agent (default: of all of that name)");
}

}  // namespace postern::cli
