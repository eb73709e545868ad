// The demo's outside world: an API and a git server on loopback, which take the key in $API_KEY.
// It writes its root certificate and then its port into the folder that it is started in.
#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

#include "tests/rig/fakes.h"
#include "tests/rig/server.h"

int main() try {
  using namespace postern;
  const Path folder = std::filesystem::current_path();
  const std::string key = environment_variable("API_KEY").value();
  const ca::Root root(folder);
  rig::Server server(root, {0});
  server.handle([&, git = rig::git_handler(folder, rig::basic("agent", key))](rig::Call& call) {
    if (call.request.target().starts_with("/app.git/")) return git(call);
    const std::string given = call.request.header("Authorization");
    const bool is_right = given == "Bearer " + key;
    call.reply(fmt::format("{} You sent: {}\n", is_right ? "That is the real key." : "Wrong key.", given),
               is_right ? 200 : 401);
  });
  replace_file(folder / "port", std::to_string(server.port()), 0644);
  pause();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
