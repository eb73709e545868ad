#include <fmt/core.h>
#include "cli/commands.h"
#include "cli/listen_address.h"
#include "proxy/runtime/serving.h"

namespace postern::cli {
namespace {

struct ServeOptions : Locations {
  std::string listen = kDefaultListen;
  std::string admin;
  std::string transparent;
  std::string export_folder;
  std::string advertise;
  std::string audit;
  std::string log_level;
  std::vector<std::string> balancers;
  size_t workers = 0;
};

int serve(const ServeOptions& options) {
  const auto if_given = [](std::string_view flag, const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(parse_listen(flag, text));
  };
  std::vector<IpRange> balancers;
  for (const std::string& text : options.balancers) {
    for (const std::string_view one : split(text, ',')) {
      const Result<IpRange> range = IpRange::parse(trim(one));
      if (!range) throw SetupError("--proxy-protocol-from: " + range.error().message);
      balancers.push_back(*range);
    }
  }
  const Locations& locations = options;
  serve_until_stopped({locations, parse_listen("--listen", options.listen),
                       if_given("--transparent", options.transparent), if_given("--admin", options.admin),
                       options.workers, options.audit, options.export_folder, options.advertise,
                       options.log_level, balancers});
  return 0;
}

}  // namespace

void add_serve(const Flags& parent) {
  constexpr size_t kMostWorkers = 1024;
  const auto [flags, options] =
      parent.add("serve", "Run the proxy alone, for agents that are sandboxed by other means", serve);
  flags.text("--listen", options.listen, "HOST:PORT",
             fmt::format("The proxy's port (default: {})", kDefaultListen));
  flags.text("--admin", options.admin, "HOST:PORT", "Serve health, metrics, the console and its API here");
  flags.text("--transparent", options.transparent, "HOST:PORT",
             "Also take the TCP and DNS that `postern capture` redirects");
  flags.text("--export", options.export_folder, "DIR",
             "Write the trust bundle and the variables for an agent's container");
  flags.text("--advertise", options.advertise, "HOST:PORT",
             "Where those variables say that the proxy is (default: --listen)");
  flags.number("--workers", options.workers, "N", "Threads that move traffic (default: one a core)", 1,
               kMostWorkers);
  flags.text("--audit", options.audit, "FILE",
             "Where decisions are recorded; - is stdout (default: in the state folder)");
  flags.repeated("--proxy-protocol-from", options.balancers, "CIDR",
                 "Take the client's address from the PROXY header of these balancers; repeatable");
  flags.log_level(options.log_level);
  flags.footer(
      "A changed policy, or SIGHUP, reloads it. SIGTERM lets open requests finish.\n"
      "`postern env` prints the variables that a client needs.");
}

}  // namespace postern::cli
