#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "base/text.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Teams : public World {
 protected:
  Teams() {
    environment["OTHER_KEY"] = other_key;
    std::filesystem::create_directory(folder / "teams");
    for (const char* team : {"search", "billing"})
      write_team(team, "rules: [{allow: api.test, limit: {requests: 2/h}}, ask: ask.test]");
    write_text(folder / "keys", first_key + "\n");
    serve(R"(
keys: {list: keys}
credentials:
  API_KEY: {hosts: api.test, variable: THE_KEY, profiles: [search]}
  OTHER_KEY: {hosts: api.test, variable: THE_KEY, profiles: [billing]}
agents: {auth: token, profiles_from: teams/*.yaml}
)");
  }

  void write_team(const std::string& name, const std::string& text) const {
    write_text(folder / "teams" / (name + ".yaml"), text);
  }

  std::string printed(const std::string& command, const Words& more) const {
    const Finished done = postern(command, more);
    EXPECT_EQ(done.code, 0) << done;
    return std::string(trim(done.out));
  }
  std::string token(const std::string& team) const { return printed("token", {"build", "--profile", team}); }
  std::string placeholder(const std::string& team) const {
    return parse_json(printed("env", {"--json", "--agent", "build", "--profile", team}))["THE_KEY"];
  }

  static std::string outcome(const std::string& token, const std::string& host, Fields fields = {}) {
    Wire wire = Wire::to(kProxyPort);
    fields.insert(fields.end(), {{"Host", host}, {"Proxy-Authorization", basic("agent", token)}});
    return ask(wire, "GET https://" + host + "/", fields).outcome();
  }

  static Message api(const std::string& token, const std::string& request, const std::string& body = "") {
    Wire wire = Wire::to(kAdminPort);
    return ask(
        wire, request,
        {{"Host", "localhost"}, {"Authorization", "Bearer " + token}, {"Content-Type", "application/json"}},
        body);
  }

  std::string other_key = "key-" + fakes.text(40);
  std::string first_key = fakes.text(48);

  Wire tunnel_with(const std::string& token) {
    Wire wire = Wire::to(kProxyPort);
    wire.send(serialize("CONNECT api.test:443 HTTP/1.1", {{"Proxy-Authorization", basic("agent", token)}}));
    EXPECT_EQ(wire.read_head().status(), 200);
    EXPECT_TRUE(wire.connect_tls(state / "ca.pem", "api.test"));
    return wire;
  }
};

TEST_F(Teams, AgentsOfOneNameShareNoKeyAndNoLimit) {
  const Fields searchs = {{"Authorization", "Bearer " + placeholder("search")}};
  EXPECT_EQ(outcome(token("search"), "api.test", searchs), "200");
  EXPECT_NE(outcome(token("billing"), "api.test", searchs), "200");
  EXPECT_EQ(outcome(token("search"), "api.test"), "200");
  EXPECT_EQ(outcome(token("search"), "api.test"), "limit_exceeded");
  EXPECT_EQ(outcome(token("billing"), "api.test", {{"Authorization", "Bearer " + placeholder("billing")}}),
            "200");
  const std::vector<Json> lines = decisions(5);
  EXPECT_THAT(lines[0], Contains(Pair(StartsWith("credential"), "API_KEY")));
  EXPECT_THAT(lines[4], Contains(Pair(StartsWith("credential"), "OTHER_KEY")));
}

TEST_F(Teams, ATypoHoldsUpNobodyElseAndSurvivesARestart) {
  const std::string search = token("search");
  write_team("search", "rules: [alow: api.test]");
  write_team("billing", "rules: [allow: paste.test]");
  const std::string billing = token("billing");
  EXPECT_TRUE(eventually([&] { return outcome(billing, "paste.test") == "200"; }));
  EXPECT_EQ(outcome(search, "api.test"), "200");
  EXPECT_THAT(postern("check", {"--json"}), FieldsAre(2, HasSubstr("search.yaml:1"), _));
  EXPECT_EQ(stop().code, 0);
  proxy.emplace(command_line("serve", {"--audit", audit_file}), environment, project);
  ASSERT_TRUE(eventually([&] { return proxy->err().contains("listening"); })) << proxy->err();
  EXPECT_EQ(outcome(search, "api.test"), "200");
}

TEST_F(Teams, ATeamsFileOpensNoPrivateAddress) {
  write_team("search", "rules: [allow: 10.1.2.3]");
  EXPECT_THAT(postern("explain", {"GET", "https://10.1.2.3/", "--profile", "search"}),
              FieldsAre(1, HasSubstr("private_address"), _));
}

TEST_F(Teams, ARefusalsMessageTakesNoSecretToTheAudit) {
  serve("rules: [{allow: api.test, mcp: {tools: [read]}}]");
  const std::string token = fakes.github_token();
  for (const std::string& tool : {token, fakes.text(40) + "-" + token, std::string("write")}) {
    const std::string call =
        fmt::format(R"({{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{}"}}}})", tool);
    ask("POST https://api.test/mcp", {{"Content-Type", "application/json"}}, call);
  }
  EXPECT_THAT(decisions(3)[2]["message"], HasSubstr("write"));
  EXPECT_THAT(read_text(audit_file), Not(HasSubstr(token.substr(4, 12))));
}

TEST_F(Teams, ATokenWorksUntilItsKeyIsDropped) {
  write_team("search", "rules: [allow: api.test]");
  const std::string old_token = token("search");
  const std::string second_key = fakes.text(48);
  write_text(folder / "keys", second_key + "\r\n" + first_key + "\r\n");
  const std::string new_token = token("search");
  EXPECT_TRUE(eventually([&] { return outcome(new_token, "api.test") == "200"; }));
  EXPECT_EQ(outcome(old_token, "api.test"), "200");
  EXPECT_EQ(postern("audit verify", {audit_file}).code, 0);
  Wire open = tunnel_with(old_token);
  EXPECT_EQ(ask(open, "GET /", {{"Host", "api.test"}}).outcome(), "200");
  write_text(folder / "keys", second_key);
  EXPECT_TRUE(eventually([&] { return outcome(old_token, "api.test") != "200"; }));
  EXPECT_THAT(ask(open, "GET /", {{"Host", "api.test"}}).body, HasSubstr("has been dropped"));
  EXPECT_EQ(outcome(new_token, "api.test"), "200");
}

TEST_F(Teams, AnIssuersKeysFollowItsRotationAndOutlastItsOutage) {
  // A line for each of three keys, and then for a token of each.
  const std::string made = execute({"node", "-e", R"js(
const crypto = require("crypto");
const text = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const pairs = ["a", "b", "c"].map((kid) => ({kid, ...crypto.generateKeyPairSync("ed25519")}));
for (const {kid, publicKey} of pairs) console.log(JSON.stringify({kid, ...publicKey.export({format: "jwk"})}));
for (const {kid, privateKey} of pairs) {
  const start = text({alg: "EdDSA", kid}) + "." + text({iss: "https://issuer.test", aud: "gate", sub: "ci", exp: 8e9});
  console.log(start + "." + crypto.sign(null, Buffer.from(start), privateKey).toString("base64url"));
})js"})
                               .out;
  const std::vector<std::string_view> lines = split(trim(made), '\n');
  ASSERT_THAT(lines, SizeIs(6));
  const Words tokens(lines.begin() + 3, lines.end());
  const auto publish = [&](const std::string& keys, int status = 200) {
    origin.handle([=](Call& call) {
      if (call.request.target().contains("/.well-known/"))
        return call.reply(R"({"issuer":"https://issuer.test","jwks_uri":"https://issuer.test/keys"})",
                          status);
      call.reply(R"({"keys":[)" + keys + "]}");
    });
  };
  const auto fetches = [&] {
    return std::ranges::count_if(origin.requests(),
                                 [](const Message& one) { return one.target().contains("/.well-known/"); });
  };
  publish(std::string(lines[0]));
  serve(R"(
rules: [allow: api.test]
agents: {auth: token, oidc: [{issuer: "https://issuer.test", audience: gate, claims: {sub: ci}}]}
)");
  EXPECT_EQ(outcome(tokens[0], "api.test"), "200");
  publish(fmt::format("{},{}", lines[0], lines[1]));
  EXPECT_TRUE(eventually([&] { return outcome(tokens[1], "api.test") == "200"; }));
  publish("", 503);
  for (int tries = 0; tries < 40; ++tries) EXPECT_EQ(outcome(tokens[2], "api.test"), "proxy_auth");
  EXPECT_EQ(outcome(tokens[0], "api.test") + outcome(tokens[1], "api.test"), "200200");
  EXPECT_LT(fetches(), 10);

  Wire open = tunnel_with(tokens[0]);
  write_text(policy_file, replaced(read_text(policy_file), "sub: ci", "sub: [ci, cd]"));
  reload();
  EXPECT_EQ(ask(open, "GET /", {{"Host", "api.test"}}).outcome(), "200");
  const std::string wide = read_text(policy_file);
  const std::string earlier_entry =
      R"(profiles: {locked: {rules: [deny: api.test]}}, oidc: [{issuer: "https://issuer.test", audience: gate, claims: {sub: "c*"}, profile: locked}, )";
  for (const std::string& narrow :
       {replaced(wide, "[ci, cd]", "cd"), replaced(wide, "oidc: [", earlier_entry)}) {
    write_text(policy_file, wide);
    reload();
    Wire before = tunnel_with(tokens[0]);
    EXPECT_EQ(ask(before, "GET /", {{"Host", "api.test"}}).outcome(), "200");
    write_text(policy_file, narrow);
    reload();
    EXPECT_THAT(ask(before, "GET /", {{"Host", "api.test"}}).body, HasSubstr("has been dropped"));
  }
}

TEST_F(Teams, AuditKeepDeletesOnlyOldAuditsThatNobodyWrites) {
  const Path audits = state / "audit";
  for (const char* name : {"old.jsonl", "in-use.jsonl", "new.jsonl", "notes.txt"})
    write_text(audits / name, "{}\n");
  expect_success(execute(
      {"touch", "-d", "3 days ago", audits / "old.jsonl", audits / "in-use.jsonl", audits / "notes.txt"}));
  const Fd writer(open((audits / "in-use.jsonl").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(flock(writer.get(), LOCK_EX), 0);
  serve("audit: {keep: 2d}");
  EXPECT_TRUE(eventually([&] { return !exists(audits / "old.jsonl"); }));
  expect_success(stop());
  EXPECT_EQ(execute({"ls", audits}).out, "in-use.jsonl\nnew.jsonl\nnotes.txt\n");
}

TEST_F(Teams, APersonSeesAndDoesOnlyWhatTheirTokenSays) {
  const std::string search = token("search");
  const std::string billing = token("billing");
  for (const std::string& one : {search, billing}) EXPECT_EQ(outcome(one, "api.test"), "200");
  decisions(2);
  const std::string viewer = printed("admin-token", {"watch", "--role", "viewer"});
  const std::string lead = printed("admin-token", {"lead", "--role", "admin", "--profile", "search"});
  for (const char* route : {"GET /api/search", "GET /api/totals"}) {
    EXPECT_THAT(api(viewer, route).body, AllOf(HasSubstr("search"), HasSubstr("billing")));
    EXPECT_THAT(api(lead, route).body, AllOf(HasSubstr("search"), Not(HasSubstr("billing"))));
  }
  EXPECT_THAT(api(viewer, "POST /api/revocations/build").body, HasSubstr("takes the role admin"));
  EXPECT_THAT(api(lead, "POST /api/revocations/build", R"({"profile":"billing"})").body,
              HasSubstr("only within"));
  EXPECT_EQ(api(lead, "POST /api/revocations/build", R"({"profile":"search"})").body, "{}");
  EXPECT_TRUE(eventually([&] { return outcome(search, "none.test") != "no_rule"; }));
  EXPECT_EQ(outcome(billing, "api.test"), "200");
  printed("admin-token", {"lead", "--revoke"});
  EXPECT_TRUE(eventually([&] { return api(lead, "GET /api/me").outcome() != "200"; }));
  EXPECT_TRUE(eventually([&] { return read_text(audit_file).contains(R"("person":"lead")"); }));
  EXPECT_THAT(read_text(audit_file), HasSubstr(R"("event":"revoke","by":"lead")"));
}

}  // namespace
}  // namespace postern::e2e
