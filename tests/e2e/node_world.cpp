#include "tests/e2e/node_world.h"

namespace postern::e2e {

NodeWorld::NodeWorld() {
  // Node may have been installed anywhere.
  environment["PATH"] += ":" + environment_variable("PATH").value_or("");
  write_node_policy(kRpcPolicy);
}

void NodeWorld::write_node_policy(const std::string& body) const {
  write_policy(body + "\nsandbox: {read: '" + get_source_path("tests/clients").string() + "'}");
}

void NodeWorld::start_server(const std::string& script, const std::string& argument) {
  const ca::Key leaf_key = ca::make_key();
  const ca::Certificate leaf =
      origin_root.issue(*Host::parse("rpc.test"), leaf_key.get(), std::chrono::system_clock::now());
  write_text(folder / "leaf.pem", ca::to_pem(leaf.get()));
  write_text(folder / "leaf.key", ca::to_pem(leaf_key.get()));
  server.emplace(Words{"env", "node", get_source_path("tests/clients") / script, argument}, environment,
                 folder.path());
  ASSERT_TRUE(server_says("ready")) << server->err();
}

bool NodeWorld::server_says(const std::string& text) const {
  return eventually([&] { return server->out().contains(text); });
}

Words NodeWorld::client_line(const std::string& script, const Words& arguments) const {
  Words words = {"--audit", audit_file, "--", "node", get_source_path("tests/clients") / script};
  words.append_range(arguments);
  return command_line("run", words);
}

Finished NodeWorld::client(const std::string& script, const Words& arguments) const {
  return execute(client_line(script, arguments));
}

}  // namespace postern::e2e
