#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/json_value.h"
#include "cli/flags.h"
#include "proxy/supervisor/state_folder.h"

namespace postern::cli {

struct AdminOptions : Locations {
  std::string admin_url;
};

// A command that has --admin-url.
template <class Options>
std::pair<Flags, Options&> add_remote(const Flags& parent, const std::string& name, const std::string& what,
                                      int (*action)(const Options&)) {
  const std::pair<Flags, Options&> command = parent.add(name, what, action);
  command.first.text("--admin-url", command.second.admin_url, "URL",
                     "Ask this admin port, with $POSTERN_ADMIN_TOKEN or admin.token");
  return command;
}

// One that has --json too.
template <class Options>
void add_listing(const Flags& parent, const std::string& name, const std::string& what,
                 int (*action)(const Options&)) {
  const auto [flags, options] = add_remote(parent, name, what, action);
  flags.toggle("--json", options.json, "Print a JSON array");
}

// The start of a body, which says who asks. A person's token overrules it.
JsonObject signed_by_user();

// The admin API: that of the process at --admin-url, or else this one's own on the state.
class AdminClient {
 public:
  // These throw SetupError, with the API's own words if it has any.
  explicit AdminClient(const AdminOptions& options);
  JsonValue ask(const std::string& method, const std::string& path,
                const JsonObject& body = signed_by_user());

 private:
  Locations locations_;
  std::unique_ptr<state::Store> store_;
  std::optional<Url> url_;
  std::string token_;
};

}  // namespace postern::cli
