// The store rejects writes or loses data, and revocations are undone.
#include <fmt/core.h>
#include <sys/mount.h>

#include <filesystem>
#include <string>

#include "tests/e2e/world.h"
#include "tests/rig/redis.h"

namespace postern::e2e {
namespace {

constexpr const char* kStorePolicy = R"(
rules:
  - allow: [api.anthropic.com, paste.test, other.test]
  - {allow: api.test, marks: private}
  - {deny: trap.test, marks: private}
  - {deny: paste.test, when: private}
models: {budget: {tokens: 2k/h}}
agents: {auth: token, profiles: {search: {}, ads: {}}}
)";

class StoreFaults : public World {
 protected:
  void serve_with_redis(const Redis& redis) {
    serve(fmt::format("{}state: {{redis: 'redis://{}'}}", kStorePolicy, redis.address()));
  }

  std::string create_token(const std::string& agent) const {
    return std::string(trim(postern("token", {agent}).out));
  }

  static std::string get_outcome(const std::string& token, const std::string& host) {
    Wire wire = Wire::to(kProxyPort);
    return ask(wire, "GET https://" + host + "/",
               {{"Host", host}, {"Proxy-Authorization", basic("agent", token)}})
        .outcome();
  }

  static bool wait_for_outcome(const std::string& token, const std::string& host,
                               const std::string& expected) {
    return eventually([&] { return get_outcome(token, host) == expected; });
  }

  static Message call_model(const std::string& token) {
    Wire wire = Wire::to(kProxyPort);
    return ask(wire, "POST https://api.anthropic.com/v1/messages",
               {{"Host", "api.anthropic.com"},
                {"Proxy-Authorization", basic("agent", token)},
                {"Content-Type", "application/json"}},
               R"({"model":"m"})");
  }

  Message call_api(const std::string& request, const std::string& body = "") const {
    Wire wire = Wire::to(kAdminPort);
    const std::string token(trim(read_text(state / "admin.token")));
    return ask(wire, request, {{"Host", "localhost"}, {"Authorization", "Bearer " + token}}, body);
  }

  static bool wait_for_readiness(bool is_ready) {
    return eventually([&] {
      return admin("/readyz").status() == (is_ready ? 200 : 503) &&
             admin("/metrics").body.contains(fmt::format("\npostern_state_up {:d}\n", is_ready));
    });
  }

  // The fault begins while the origin has a request, so that its charge cannot be written.
  void expect_writes_to_be_retried(const std::function<void()>& begin_fault,
                                   const std::function<void()>& end_fault) {
    const std::string token = create_token("agent");
    const std::string rogue_token = create_token("rogue");
    origin.handle([&](Call& call) {
      begin_fault();
      call.reply(R"({"usage":{"input_tokens":2000,"output_tokens":0}})");
    });
    EXPECT_EQ(call_model(token).status(), 200);
    origin.handle([](Call& call) { call.reply("ok"); });
    EXPECT_TRUE(eventually([&] { return proxy->err().contains("a charge of 2000 tokens is pending"); }));
    EXPECT_TRUE(wait_for_readiness(false));
    EXPECT_THAT(proxy->err(), HasSubstr("error: the state is unavailable"));
    EXPECT_EQ(call_model(token).outcome(), "state_unavailable");
    EXPECT_EQ(get_outcome(token, "trap.test"), "denied_by_rule");
    EXPECT_EQ(get_outcome(token, "paste.test"), "state_unavailable");
    EXPECT_EQ(postern("revoke", {"rogue"}).code, 2);
    EXPECT_EQ(call_api("POST /api/revocations/rogue").status(), 503);
    EXPECT_EQ(get_outcome(rogue_token, "other.test"), "revoked");

    end_fault();
    EXPECT_TRUE(wait_for_readiness(true));
    EXPECT_THAT(call_model(token).body, HasSubstr("has used 2000 tokens"));
    EXPECT_EQ(get_outcome(token, "paste.test"), "denied_by_rule");
    EXPECT_THAT(call_api("GET /api/agent?agent=rogue").body, HasSubstr(R"("oidc_revoked":true)"));
  }
};

TEST_F(StoreFaults, WritesAreRetriedWhileRedisIsOutOfMemory) {
  const Redis redis;
  serve_with_redis(redis);
  expect_writes_to_be_retried([&] { redis.run("CONFIG SET maxmemory 1"); },
                              [&] { redis.run("CONFIG SET maxmemory 0"); });
}

TEST_F(StoreFaults, WritesAreRetriedWhileRedisIsReadOnly) {
  const Redis redis;
  serve_with_redis(redis);
  expect_writes_to_be_retried([&] { redis.run("REPLICAOF 127.0.0.1 9"); },
                              [&] { redis.run("REPLICAOF NO ONE"); });
}

TEST_F(StoreFaults, WritesAreRetriedWhileTheDiskIsFull) {
  const Path disk = folder / "disk";
  std::filesystem::create_directory(disk);
  ASSERT_EQ(mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=1m"), 0);
  state = disk / "state";
  serve(kStorePolicy);
  const auto fill_disk = [&] { write_text(disk / "filler", std::string(2 << 20, 'x')); };
  expect_writes_to_be_retried(fill_disk, [&] { std::filesystem::remove(disk / "filler"); });
  TearDown();
  umount(disk.c_str());
}

TEST_F(StoreFaults, AnIdleReplicaReportsAReadOnlyRedis) {
  const Redis redis;
  serve_with_redis(redis);
  const std::string token = create_token("agent");
  redis.run("REPLICAOF 127.0.0.1 9");
  EXPECT_TRUE(wait_for_readiness(false));
  EXPECT_EQ(get_outcome(token, "other.test"), "200");
}

TEST_F(StoreFaults, ARestartFromASnapshotLosesNoMarkAndRevivesNone) {
  Redis redis;
  serve_with_redis(redis);
  const std::string cleared_token = create_token("cleared");
  const std::string marked_token = create_token("marked");
  EXPECT_EQ(get_outcome(cleared_token, "api.test"), "200");
  redis.run("SAVE");
  EXPECT_EQ(postern("marks clear", {"cleared"}).code, 0);
  EXPECT_EQ(get_outcome(marked_token, "api.test"), "200");
  redis.kill();
  redis.start();
  EXPECT_TRUE(wait_for_outcome(marked_token, "paste.test", "denied_by_rule"));
  EXPECT_EQ(get_outcome(cleared_token, "paste.test"), "200");
  EXPECT_EQ(postern("marks list").out, "agent marked: [\"private\"]\n");
  EXPECT_THAT(proxy->err(), HasSubstr("warning: the store has lost data"));
}

TEST_F(StoreFaults, AnEvictedTableIsRestored) {
  const Redis redis;
  serve_with_redis(redis);
  const std::string token = create_token("agent");
  EXPECT_EQ(postern("revoke", {"agent"}).code, 0);
  ASSERT_TRUE(wait_for_outcome(token, "other.test", "revoked"));
  redis.run("DEL {postern}:1:revocations");
  EXPECT_TRUE(eventually([&] { return redis.run("HKEYS {postern}:1:revocations") == "agent\n"; }));
}

TEST_F(StoreFaults, AReplicaWarnsOfAnEmptyStore) {
  constexpr const char* kWarning = "warning: the store is empty";
  const Redis redis;
  serve_with_redis(redis);
  EXPECT_THAT(proxy->err(), HasSubstr(kWarning));
  serve_with_redis(redis);
  EXPECT_THAT(proxy->err(), Not(HasSubstr(kWarning)));
  redis.run("FLUSHALL");
  EXPECT_TRUE(eventually([&] { return proxy->err().contains(kWarning); }));
}

TEST_F(StoreFaults, RevokeRejectsAnUnknownProfile) {
  serve(kStorePolicy);
  EXPECT_THAT(postern("revoke", {"agent", "--profile", "serach"}),
              FieldsAre(2, "", HasSubstr("no profile `serach`")));
  EXPECT_THAT(postern("revoke", {"search/agent"}), FieldsAre(2, "", HasSubstr("--profile search")));
  for (const char* body : {R"({"profile":"serach"})", R"({"profile":["search"]})", "[]"})
    EXPECT_EQ(call_api("POST /api/revocations/agent", body).status(), 400) << body;
  EXPECT_EQ(get_outcome(create_token("agent"), "other.test"), "200");
}

TEST_F(StoreFaults, RevokeFailsIfItsAuditEventCannotBeStored) {
  const Redis redis;
  serve_with_redis(redis);
  redis.run("SET {postern}:1:events wrong-type");
  EXPECT_THAT(postern("revoke", {"agent"}),
              FieldsAre(2, "", HasSubstr("its audit event could not be stored")));
}

TEST_F(StoreFaults, AnOidcAgentStaysRevokedUntilThatIsUndone) {
  // Writes the key set, and prints a token that is issued 50 s from now, within the allowed clock skew.
  const Finished issuer = execute({"node", "-e", R"js(
const crypto = require("crypto");
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const {publicKey, privateKey} = crypto.generateKeyPairSync("ed25519");
require("fs").writeFileSync(process.argv[1], JSON.stringify({keys: [{kid: "a", ...publicKey.export({format: "jwk"})}]}));
const claims = {iss: "https://issuer.test", aud: "gate", sub: "pod", exp: 8e9, iat: Math.floor(Date.now() / 1000) + 50};
const input = encode({alg: "EdDSA", kid: "a"}) + "." + encode(claims);
console.log(input + "." + crypto.sign(null, Buffer.from(input), privateKey).toString("base64url"));
)js",
                                   folder / "jwks.json"});
  const std::string jwt(trim(issuer.out));
  serve(replaced(
      kStorePolicy, "auth: token,",
      R"(auth: token, oidc: [{issuer: "https://issuer.test", jwks: {file: jwks.json}, audience: gate, claims: {sub: pod}, profile: search}],)"));
  const std::string own_token = create_token("pod");
  EXPECT_EQ(get_outcome(jwt, "other.test"), "200");
  EXPECT_THAT(postern("revoke", {"pod", "--undo"}), FieldsAre(2, "", HasSubstr("is not revoked")));

  EXPECT_EQ(postern("revoke", {"pod", "--profile", "search"}).code, 0);
  EXPECT_TRUE(wait_for_outcome(jwt, "other.test", "revoked"));
  EXPECT_EQ(postern("revoke", {"pod", "--undo", "--profile", "ads"}).code, 2);
  EXPECT_EQ(postern("revoke", {"pod"}).code, 0);
  EXPECT_THAT(postern("revoke", {"pod", "--undo", "--profile", "search"}),
              FieldsAre(2, "", HasSubstr("in every profile")));

  EXPECT_EQ(postern("revoke", {"pod", "--undo", "--admin-url", "127.0.0.1:9090"}).code, 0);
  EXPECT_TRUE(wait_for_outcome(jwt, "other.test", "200"));
  EXPECT_EQ(get_outcome(own_token, "other.test"), "revoked");
  EXPECT_TRUE(eventually(
      [&] { return read_text(audit_file).contains(R"("undo":true,"agent":"pod","profile":"search")"); }));

  EXPECT_EQ(postern("revoke", {"pod"}).code, 0);
  EXPECT_TRUE(wait_for_outcome(jwt, "other.test", "revoked"));
}

}  // namespace
}  // namespace postern::e2e
