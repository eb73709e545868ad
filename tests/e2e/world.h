#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <optional>
#include <source_location>

#include "tests/rig/fakes.h"
#include "tests/rig/name_server.h"
#include "tests/rig/process.h"
#include "tests/rig/server.h"

namespace postern::e2e {

using namespace rig;
using namespace testing;
using Words = std::vector<std::string>;

constexpr uint16_t kProxyPort = 3128;
constexpr uint16_t kAdminPort = 9090;
constexpr const char* kPlaceholder = "stand-in-0123456789";
constexpr const char* kUsualPolicy = R"(
rules: [allow: [api.test, paste.test]]
credentials: {API_KEY: {hosts: api.test, placeholder: stand-in-0123456789}}
)";
constexpr const char* kLocalOrigins = "ca_files: [origin/ca.pem], allow_private: [127.0.0.0/8]";

// A JSON object, flattened: {"a": [{"b": 1}]} has "a.0.b" = "1".
using Json = std::map<std::string, std::string>;
Json parse_json(std::string_view text);

Fields login();

// Fails the test, at the caller's line, unless the exit code is 0.
void expect_success(const Finished& finished, std::source_location caller = std::source_location::current());

// The built program, a folder to work in, and an outside world in which every name leads to one origin.
class World : public Test {
 protected:
  World();
  // Stops the proxy, which must exit cleanly: that is where the sanitizers report.
  void TearDown() override;

  // $POSTERN_PROGRAM, or else the one in this build tree.
  static Path program();
  void write_policy(const std::string& body, const std::string& upstream = kLocalOrigins) const;
  // `command` may be two words. The policy and the state folder are filled in.
  Words command_line(const std::string& command, const Words& more = {}) const;
  Finished execute(const Words& words) const;
  Finished postern(const std::string& command, const Words& more = {}) const {
    return execute(command_line(command, more));
  }
  Finished sandboxed(const std::string& script, Words flags = {}) const;

  // The same, without waiting for more than its start.
  std::unique_ptr<Process> start(const std::string& script, Words flags = {}) const;

  void serve(const std::string& policy = kUsualPolicy, const std::string& upstream = kLocalOrigins);
  // Sends SIGHUP and waits until it has been acted on.
  void reload();
  Finished stop();
  // A shell script whose tools use the running proxy.
  Finished through_proxy(const std::string& script) const;

  static Wire tunnel(const std::string& authority);
  Wire connect(const std::string& host = "api.test") const;
  static Message ask(Wire& wire, const std::string& request, Fields fields = {},
                     const std::string& body = "");
  // `request` is "METHOD URL".
  Message ask(const std::string& request, Fields fields = {}, const std::string& body = "") const;
  static Message admin(const std::string& path);
  // The requests that wait for a person, once there are `count` of them.
  Json held(size_t count = 1) const;
  // The audit's decisions, once there are `count` of them.
  std::vector<Json> decisions(size_t count) const;

  Fakes fakes;
  std::string key = "key-" + fakes.text(40);
  Scratch folder;
  Path project = folder / "home/project";
  Path policy_file = folder / "policy.yaml";
  Path state = folder / "state";
  Path audit_file = folder / "audit.jsonl";
  rig::Environment environment;
  ca::Root origin_root;
  NameServer dns;
  Server origin;
  std::optional<Process> proxy;
};

}  // namespace postern::e2e
