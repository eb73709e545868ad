#include "tests/e2e/world.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <csignal>

namespace postern::e2e {
namespace {

namespace json = boost::json;

void flatten(const json::value& value, const std::string& key, Json& out) {
  const std::string prefix = key.empty() ? "" : key + ".";
  if (const json::object* object = value.if_object()) {
    for (const auto& member : *object) flatten(member.value(), prefix + std::string(member.key()), out);
  } else if (const json::array* array = value.if_array()) {
    for (size_t i = 0; i < array->size(); ++i) flatten(array->at(i), prefix + std::to_string(i), out);
  } else {
    out[key] = value.is_string() ? std::string(value.get_string()) : json::serialize(value);
  }
}

Path made(const Path& path) {
  std::filesystem::create_directories(path);
  return path;
}

}  // namespace

Json parse_json(std::string_view text) {
  Json flat;
  flatten(json::parse(text), "", flat);
  return flat;
}

Fields login() {
  return {{"Authorization", std::string("Bearer ") + kPlaceholder}};
}

World::World()
    : environment{
          {"PATH", "/usr/local/bin:/usr/bin:/bin"}, {"HOME", made(project).parent_path()}, {"API_KEY", key}},
      origin_root(made(folder / "origin")),
      origin(origin_root, {80, 443}) {
  write_policy(kUsualPolicy);
}

void World::TearDown() {
  if (!proxy) return;
  const Finished finished = stop();
  EXPECT_EQ(finished.code, 0) << finished.err;
  EXPECT_THAT(finished.err + read_text(audit_file), Not(HasSubstr(key.substr(4))));
}

void expect_success(const Finished& finished, std::source_location caller) {
  if (finished.code != 0) ADD_FAILURE_AT(caller.file_name(), static_cast<int>(caller.line())) << finished;
}

Path World::program() {
  if (const auto path = environment_variable("POSTERN_PROGRAM")) return *path;
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "postern";
}

void World::write_policy(const std::string& body, const std::string& upstream) const {
  write_text(policy_file, "version: 1\n" + body + "\nupstream: {" + upstream + "}\n");
}

Words World::command_line(const std::string& command, const Words& more) const {
  Words words = {program()};
  for (const std::string_view word : split(command, ' ')) words.emplace_back(word);
  if (!policy_file.empty()) words.insert(words.end(), {"--policy", policy_file});
  words.insert(words.end(), {"--state-dir", state});
  words.append_range(more);
  return words;
}

Finished World::execute(const Words& words) const {
  Finished finished = Process(words, environment, project).wait();
  EXPECT_THAT(finished.err, Not(AnyOf(HasSubstr("Sanitizer"), HasSubstr("runtime error:"))));
  return finished;
}

Finished World::sandboxed(const std::string& script, Words flags) const {
  flags.insert(flags.end(), {"--", "sh", "-c", script});
  return postern("run", flags);
}

std::unique_ptr<Process> World::start(const std::string& script, Words flags) const {
  flags.insert(flags.end(), {"--", "sh", "-c", "echo ready; " + script});
  auto process = std::make_unique<Process>(command_line("run", flags), environment, project);
  EXPECT_TRUE(eventually([&] { return process->out().starts_with("ready"); })) << process->err();
  return process;
}

void World::serve(const std::string& policy, const std::string& upstream) {
  TearDown();
  write_policy(policy, upstream);
  proxy.emplace(command_line("serve", {"--admin", "127.0.0.1:9090", "--audit", audit_file, "--workers", "1"}),
                environment, project);
  eventually([&] { return !proxy->is_running() || proxy->err().contains("listening"); });
  if (!proxy->is_running()) throw std::runtime_error("the proxy did not start: " + proxy->err());
}

void World::reload() {
  const size_t before = proxy->err().size();
  proxy->signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return proxy->err().substr(before).contains("policy"); }));
}

Finished World::stop() {
  if (proxy->is_running()) proxy->signal(SIGTERM);
  Finished finished = proxy->wait();
  proxy.reset();
  return finished;
}

Finished World::through_proxy(const std::string& script) const {
  return execute({"sh", "-ec", postern("env").out + script});
}

Wire World::tunnel(const std::string& authority) {
  Wire wire = Wire::to(kProxyPort);
  wire.send(serialize("CONNECT " + authority + " HTTP/1.1", {{"Host", authority}}));
  EXPECT_EQ(wire.read_head().status(), 200);
  return wire;
}

Wire World::connect(const std::string& host) const {
  Wire wire = tunnel(host.contains(':') ? host : host + ":443");
  EXPECT_TRUE(wire.connect_tls(state / "ca.pem", host.substr(0, host.find(':'))));
  return wire;
}

Message World::ask(Wire& wire, const std::string& request, Fields fields, const std::string& body) {
  if (find_field(fields, "Host") == nullptr) fields.insert(fields.begin(), {"Host", "api.test"});
  if (!body.empty() && find_field(fields, "Transfer-Encoding") == nullptr)
    fields.push_back({"Content-Length", std::to_string(body.size())});
  wire.send(serialize(request + " HTTP/1.1", fields) + body);
  return wire.read_response(request.substr(0, request.find(' ')));
}

Message World::ask(const std::string& request, Fields fields, const std::string& body) const {
  const size_t host_at = request.find("://") + 3;
  const size_t path_at = request.find('/', host_at);
  const std::string host = request.substr(host_at, path_at - host_at);
  if (find_field(fields, "Host") == nullptr) fields.insert(fields.begin(), {"Host", host});
  const bool is_tls = request.substr(0, host_at).contains("https");
  Wire wire = is_tls ? connect(host) : Wire::to(kProxyPort);
  return ask(wire, is_tls ? request.substr(0, request.find(' ') + 1) + request.substr(path_at) : request,
             fields, body);
}

Message World::admin(const std::string& path) {
  Wire wire = Wire::to(kAdminPort);
  return ask(wire, "GET " + path);
}

std::vector<Json> World::decisions(size_t count) const {
  std::vector<Json> found;
  EXPECT_TRUE(eventually([&] {
    found.clear();
    const std::string text = read_text(audit_file);
    for (const std::string_view line : split(std::string_view(text).substr(0, text.rfind('\n') + 1), '\n')) {
      if (line.contains("\"decision\":")) found.push_back(parse_json(line));
    }
    return found.size() >= count;
  }));
  found.resize(std::max(found.size(), count));
  return found;
}

Json World::held(size_t count) const {
  Json list;
  EXPECT_TRUE(eventually([&] {
    list = parse_json(postern("approvals list", {"--json"}).out);
    return list.contains(std::to_string(count - 1) + ".id");
  }));
  return list;
}

}  // namespace postern::e2e
