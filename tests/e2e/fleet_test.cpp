#include <fmt/core.h>

#include <filesystem>
#include <future>
#include <optional>
#include <string>
#include <utility>

#include "base/crypto.h"
#include "base/encoding.h"
#include "tests/e2e/world.h"
#include "tests/rig/redis.h"

namespace postern::e2e {
namespace {

constexpr uint16_t kOtherPort = 3129;
constexpr const char* kFleet = R"(
rules: [{allow: paste.test, limit: {requests: 3/h}}, ask: ask.test]
credentials: {API_KEY: {hosts: api.test, placeholder: stand-in-0123456789}}
agents:
  auth: token
  profiles:
    coder: {rules: [allow: api.test], credentials: API_KEY}
    reader: {rules: [allow: GET api.test]}
)";

class Fleet : public World {
 protected:
  std::string password(const std::string& agent, const std::string& profile = "coder") const {
    return basic("agent", trim(postern("token", {agent, "--profile", profile}).out));
  }

  static Message send(Wire& wire, const std::string& password, const std::string& host, Fields fields = {}) {
    fields.insert(fields.end(), {{"Host", host}, {"Proxy-Authorization", password}});
    return ask(wire, "GET https://" + host + "/", fields);
  }

  static std::string outcome(const std::string& password, const std::string& host, uint16_t port = kProxyPort,
                             Fields fields = {}) {
    Wire wire = Wire::to(port);
    return send(wire, password, host, std::move(fields)).outcome();
  }

  void openssl(const std::string& script) const {
    ASSERT_EQ(
        execute(
            {"sh", "-ec",
             "cd " + folder.path().string() +
                 "; cert() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
                 "-noenc -subj /CN=$name -keyout $name.key -out $name.pem \"$@\"; }; " +
                 script})
            .code,
        0);
  }

  // With a state folder of its own.
  void start_replica() {
    replica.emplace(Words{program(), "serve", "--policy", policy_file, "--state-dir", folder / "other",
                          "--listen", "127.0.0.1:3129"},
                    environment, project);
    eventually([&] { return !replica->is_running() || replica->err().contains("listening"); });
  }

  void serve_two(const std::string& redis_url, const std::string& more = "") {
    openssl(
        "use='-addext keyUsage=keyCertSign'; cert root $use; cert middle $use -CA root.pem -CAkey root.key;"
        "openssl rand -hex 32 > keys");
    serve(fmt::format(
        "{}keys: {{file: keys}}\nca: {{cert: middle.pem, key: middle.key}}\nstate: {{redis: '{}'}}\n{}",
        kFleet, redis_url, more));
    start_replica();
    ASSERT_TRUE(replica->is_running()) << replica->err();
  }

  std::optional<Process> replica;
};

TEST_F(Fleet, AProfileHasOnlyItsOwnRulesAndCredentials) {
  serve(kFleet);
  Wire wire = Wire::to(kProxyPort);
  EXPECT_EQ(send(wire, basic("a", "b"), "api.test").header("Proxy-Authenticate"), R"(Basic realm="Postern")");
  EXPECT_EQ(send(wire, password("r1", "reader"), "api.test", login()).outcome(), "credential_scope");
  EXPECT_EQ(send(wire, password("c1"), "api.test", login()).outcome(), "200");
  EXPECT_TRUE(origin.saw(key));
  EXPECT_FALSE(origin.saw("Proxy-Authorization"));
  EXPECT_EQ(outcome(password("c1"), "api.test", kProxyPort, {{"X-Note", password("c1")}}), "secret_detected");
  EXPECT_THAT(decisions(3)[2], IsSupersetOf(Json{{"agent", "c1"}, {"profile", "coder"}}));
  EXPECT_THAT(postern("token", {"c1", "--profile", "root"}), FieldsAre(2, "", HasSubstr("coder, reader")));
}

TEST_F(Fleet, OneAgentCannotTakeEveryConnection) {
  serve(std::string(kFleet) + "limits: {agent_connections: 1}");
  const std::string greedy = password("c1");
  std::optional<Wire> first = Wire::to(kProxyPort);
  EXPECT_EQ(send(*first, greedy, "api.test").outcome(), "200");
  EXPECT_EQ(outcome(greedy, "api.test"), "overloaded");
  EXPECT_EQ(outcome(password("c2"), "api.test"), "200");
  first.reset();
  EXPECT_TRUE(eventually([&] { return outcome(greedy, "api.test") == "200"; }));
}

TEST_F(Fleet, NorEveryRequest) {
  serve(std::string(kFleet) + "limits: {agent_requests: 1}");
  const std::string greedy = password("c1");
  std::future<std::string> first = std::async([&] { return outcome(greedy, "ask.test"); });
  const std::string id = held()["0.id"];
  EXPECT_EQ(outcome(greedy, "api.test"), "overloaded");
  EXPECT_EQ(outcome(password("c2"), "api.test"), "200");
  expect_success(postern("approvals allow", {id}));
  EXPECT_EQ(first.get(), "200");
}

TEST_F(Fleet, ReplicasShareLimitsQuestionsAndRevocations) {
  const Redis redis;
  serve_two("redis://" + redis.address());
  const std::string agent = password("c1");
  for (const uint16_t port : {kProxyPort, kOtherPort, kProxyPort})
    EXPECT_EQ(outcome(agent, "paste.test", port), "200");
  EXPECT_EQ(outcome(agent, "paste.test", kOtherPort), "limit_exceeded");

  auto waiting = std::async(std::launch::async, [&] { return outcome(agent, "ask.test", kOtherPort); });
  EXPECT_EQ(
      postern("approvals allow", {held()["0.id"], "--for", "session", "--admin-url", "127.0.0.1:9090"}).code,
      0);
  EXPECT_EQ(waiting.get(), "200");
  EXPECT_EQ(outcome(agent, "ask.test"), "200");

  origin.handle([](Call& call) {
    call.begin_chunks();
    call.wire.read(1);
  });
  Wire stream = Wire::to(kOtherPort);
  stream.send(
      serialize("GET https://api.test/ HTTP/1.1", {{"Host", "api.test"}, {"Proxy-Authorization", agent}}));
  EXPECT_EQ(stream.read_head().status(), 200);
  EXPECT_EQ(postern("revoke", {"c1"}).code, 0);
  EXPECT_EQ(stream.read(1), "");
  EXPECT_EQ(outcome(agent, "api.test", kOtherPort), "revoked");
  policy_file.clear();
  EXPECT_THAT(postern("revoke", {"c2"}), FieldsAre(2, "", HasSubstr("add --policy")));
}

TEST_F(Fleet, WhileTheStoreIsAwayOnlyWhatNeedsItIsRefused) {
  Redis redis;
  serve_two("redis://" + redis.address());
  const std::string agent = password("c1");
  const std::string revoked = password("c2");
  expect_success(postern("revoke", {"c2"}));
  ASSERT_TRUE(eventually([&] { return outcome(revoked, "api.test") == "revoked"; }));
  EXPECT_EQ(outcome(agent, "api.test", kProxyPort, login()), "200");

  redis.kill();
  EXPECT_TRUE(eventually([&] { return admin("/readyz").status() == 503; }));
  EXPECT_EQ(outcome(agent, "paste.test"), "state_unavailable");
  EXPECT_EQ(outcome(agent, "api.test"), "200");

  redis.start();
  EXPECT_TRUE(
      eventually([&] { return admin("/readyz").status() == 200 && outcome(agent, "paste.test") == "200"; }));
  EXPECT_TRUE(eventually([&] { return redis.run("HKEYS {postern}:1:revocations") == "c2\n"; }));
}

TEST_F(Fleet, OnceTheGraceIsOverNothingPassesWithoutTheStore) {
  Redis redis;
  serve_two("redis://" + redis.address(), "limits: {state_grace: 1s}");
  const std::string agent = password("c1");
  redis.kill();
  EXPECT_TRUE(eventually([&] { return outcome(agent, "api.test") == "state_unavailable"; }));
}

TEST_F(Fleet, MarksOutliveAStoreThatForgets) {
  const Redis redis;
  serve(
      "rules: [{allow: api.test, marks: private}, allow: paste.test, {deny: paste.test, when: "
      "private}]\nstate: {redis: 'redis://" +
      redis.address() + "'}");
  ask("GET https://api.test/");
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "denied_by_rule");
  redis.run("FLUSHALL");
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "denied_by_rule");
  EXPECT_TRUE(eventually([&] { return postern("marks list").out.contains("private"); }));

  // Only the table is evicted, and a new replica gives it another epoch.
  const std::string script =
      "redis.call('DEL', KEYS[1]); redis.call('HSET', KEYS[1], 'epoch', 'new'); redis.call('HSET', KEYS[2], "
      "'marks', '0123456789abcdef epoch' .. string.char(10) .. redis.call('HGET', KEYS[2], 'marks'))";
  redis.run("EVAL \"" + script + "\" 2 {postern}:1:marks {postern}:1:revisions");
  EXPECT_TRUE(eventually([&] { return postern("marks list").out.contains("private"); }));
  EXPECT_EQ(redis.run("HGET {postern}:1:marks epoch"), "new\n");
}

TEST_F(Fleet, ATunnelDoesNotOutliveItsTokenForLong) {
  serve("rules: [allow: 'tcp://raw.test:80']\nagents: {auth: token}\nlimits: {stream_timeout: 2s}");
  const std::string token(trim(postern("token", {"c1", "--ttl", "3s"}).out));
  Wire wire = Wire::to(kProxyPort);
  wire.send(serialize("CONNECT raw.test:80 HTTP/1.1", {{"Proxy-Authorization", "Bearer " + token}}));
  ASSERT_EQ(wire.read_head().status(), 200);
  EXPECT_TRUE(eventually([&] { return ask(wire, "GET /").status() != 200; }));
  EXPECT_EQ(decisions(1)[0]["reason"], "proxy_auth");
}

TEST_F(Fleet, RedisTakesAPasswordAndTls) {
  openssl("cert redis -addext subjectAltName=IP:127.0.0.1");
  const Redis redis({"--port", "0", "--tls-port", "{port}", "--tls-cert-file", folder / "redis.pem",
                     "--tls-key-file", folder / "redis.key", "--tls-auth-clients", "no", "--requirepass",
                     key});
  environment["REDIS_URL"] = "rediss://:" + key + "@" + redis.address();
  const std::string policy = std::string(kFleet) + "state: {redis: {env: REDIS_URL}}";
  serve(policy);
  EXPECT_EQ(outcome(password("c1"), "paste.test"), "state_unavailable");
  serve(policy, "ca_files: [origin/ca.pem, redis.pem], allow_private: 127.0.0.1");
  EXPECT_EQ(outcome(password("c1"), "paste.test"), "200");
}

TEST_F(Fleet, AnIntermediateSignsAndAReplicaWithOtherKeysCannotJoin) {
  const Redis redis;
  serve_two("redis://" + redis.address());
  Wire wire = Wire::to(kOtherPort);
  wire.send(serialize("CONNECT api.test:443 HTTP/1.1", {{"Proxy-Authorization", password("c1")}}));
  EXPECT_EQ(wire.read_head().status(), 200);
  EXPECT_TRUE(wire.connect_tls(folder / "root.pem", "api.test"));
  write_text(folder / "keys", fakes.text(64));
  start_replica();
  EXPECT_THAT(replica->wait(), FieldsAre(2, "", HasSubstr("their `keys`")));
}

TEST_F(Fleet, ADroppedKeyIsNoLongerTheFleets) {
  const Redis redis;
  openssl("cert root -addext keyUsage=keyCertSign");
  const std::string old_key = fakes.text(48) + "\n";
  const std::string new_key = fakes.text(48) + "\n";
  write_text(folder / "keys", new_key + old_key);
  serve(fmt::format(
      "{}keys: {{list: keys}}\nca: {{cert: root.pem, key: root.key}}\nstate: {{redis: 'redis://{}'}}", kFleet,
      redis.address()));
  write_text(folder / "stale", old_key);
  write_text(folder / "stale.yaml", replaced(read_text(policy_file), "list: keys", "list: stale"));
  const Words token = {program(),     "token",         "a", "--policy", folder / "stale.yaml",
                       "--state-dir", folder / "other"};
  EXPECT_THAT(execute(token), FieldsAre(0, StartsWith("pat1."), ""));
  write_text(folder / "keys", new_key);
  EXPECT_TRUE(eventually([&] { return execute(token).err.contains("no replica has"); }));
}

TEST_F(Fleet, TheListenerSpeaksTls) {
  openssl("cert gw -addext subjectAltName=IP:127.0.0.1");
  serve(std::string(kFleet) + "listen_tls: {cert: gw.pem, key: gw.key}\nlimits: {head_timeout: 1h}");
  const std::string variables = postern("env", {"--agent", "c1", "--profile", "coder"}).out;
  EXPECT_EQ(execute({"sh", "-c",
                     variables + "curl -sS --proxy-cacert ../../gw.pem https://api.test/ http://api.test/"})
                .out,
            "okok");
  constexpr int kTimedOut = 28;
  EXPECT_THAT(execute({"curl", "-m", "20", "-x", "http://127.0.0.1:3128", "http://api.test/"}).code,
              Not(AnyOf(0, kTimedOut)));
}

TEST_F(Fleet, BothRootsAreTrustedUntilTheNewOneTakesOver) {
  serve();
  std::filesystem::copy(state / "ca.pem", folder / "old.pem");
  const auto is_trusted = [](const Path& roots) {
    return tunnel("api.test:443").connect_tls(roots, "api.test");
  };
  EXPECT_EQ(postern("ca rotate").code, 0);
  ASSERT_TRUE(eventually([&] { return proxy->err().contains("read again"); }));
  EXPECT_TRUE(is_trusted(folder / "old.pem") && is_trusted(state / "ca.pem"));
  EXPECT_EQ(postern("ca rotate", {"--overlap", "0"}).code, 0);
  EXPECT_TRUE(eventually([&] { return !is_trusted(folder / "old.pem"); }));
  EXPECT_TRUE(is_trusted(state / "ca.pem"));
}

// tests/samples holds what each format's first release wrote. This must pass unchanged for ever.
TEST_F(Fleet, TablesOfFormat1StillOpen) {
  const Path samples = get_source_path("tests/samples/v1");
  const Redis redis;
  redis.run(read_text(samples / "redis.txt"));
  std::filesystem::copy(samples / "state", state);
  std::filesystem::copy(samples / "state.db", state);
  write_text(folder / "keys", to_hex(sha256("sample")));
  // A token is made here, so that none is kept in the repository.
  const std::string claims = "pat1." + to_base64url(trim(read_text(samples / "token-claims.json")));
  const std::string gone =
      "Bearer " + claims + "." +
      to_base64url(Hmac(derive_key(to_hex(sha256("sample")), "agent token")).of({claims}));
  for (const std::string& store : {std::string(), "state: {redis: 'redis://" + redis.address() + "'}"}) {
    serve(std::string(kFleet) + "keys: {file: keys}\n" + store);
    EXPECT_EQ(outcome(gone, "api.test"), "revoked");
    EXPECT_THAT(postern("approvals grants").out, HasSubstr("allow GET https://ask.test/"));
    EXPECT_THAT(postern("marks list").out, HasSubstr("private"));
  }
  expect_success(stop());
}

}  // namespace
}  // namespace postern::e2e
