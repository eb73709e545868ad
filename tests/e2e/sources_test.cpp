#include <fmt/core.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "base/encoding.h"
#include "base/json.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

namespace fs = std::filesystem;

std::string policy_with(const std::string& options) {
  return "rules: [allow: api.test]\ncredentials: {API_KEY: {hosts: api.test, placeholder: "
         "stand-in-0123456789, " +
         options + "}}";
}

class Sources : public World {
 protected:
  // The token with which a request arrives, or else why it is refused.
  std::string token_sent() {
    const Message answer = ask("GET https://api.test/", login());
    if (answer.status() != 200) return answer.outcome();
    // A renewal may have reached the origin since.
    std::vector<Message> requests = origin.requests();
    std::erase_if(requests, [](const Message& one) { return one.header("Host") != "api.test"; });
    return requests.back().header("Authorization").substr(7);
  }

  // An issuer at /token whose refresh tokens work once.
  void issue_tokens(int seconds) {
    origin.handle([this, seconds](Call& call) {
      if (call.request.target() != "/token") return call.reply("ok");
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      const std::lock_guard lock(mutex);
      const Fields form = parse_form(call.request.body);
      const Field* given = find_field(form, "refresh_token");
      if (given != nullptr && given->value != refresh_token)
        return call.reply(R"({"error": "invalid_grant"})", 400);
      refresh_token = fakes.text(40);
      issued.push_back(fakes.text(40));
      const std::string id_token = "eyJhbGciOiJSUzI1NiJ9." +
                                   to_base64url(JsonObject().add("n", issued.size()).str()) + "." +
                                   fakes.text(86);
      JsonObject reply;
      reply.add("access_token", issued.back())
          .add("refresh_token", refresh_token)
          .add("id_token", id_token)
          .add("expires_in", seconds);
      call.reply(gzip_if_asked(call, reply.str()), 200, fields_for(call, issued.back()));
    });
  }

  std::vector<std::string> tokens() {
    const std::lock_guard lock(mutex);
    return issued;
  }

  Json sign_in(const std::string& form, Fields fields = {}) {
    fields.push_back({"Content-Type", std::string(kFormType)});
    const Message answer = ask("POST https://api.test/token", fields, form);
    EXPECT_THAT(answer.all(), Not(HasSubstr(tokens().back())));
    return parse_json(answer.body);
  }

  static std::string gzip_if_asked(const Call& call, const std::string& body) {
    return call.request.header("X-Gzip").empty() ? body : gzip(body);
  }
  static Fields fields_for(const Call& call, const std::string& token) {
    return {{"X-Token", token},
            {"Content-Encoding", call.request.header("X-Gzip").empty() ? "identity" : "gzip"}};
  }

  std::mutex mutex;
  std::string refresh_token = key;
  std::vector<std::string> issued;
};

constexpr const char* kCapture =
    "capture: {url: 'https://api.test/token', fields: [access_token, refresh_token, id_token]}";

TEST_F(Sources, AFileIsFollowedThroughSwappedLinksAndItsOldValueStaysProtected) {
  const std::string fresh = fakes.github_token();
  write_text(folder / "v1/key", key + "\n");
  write_text(folder / "v2/key", fresh);
  fs::create_symlink("v1", folder / "..data");
  fs::create_symlink("..data/key", folder / "key");
  serve("rules: [allow: api.test]\ncredentials: {API_KEY: {hosts: api.test, from: {file: key}}}");
  const Fields held = {{"X-Api-Key", parse_json(postern("env", {"--json"}).out)["API_KEY"]}};
  const auto arrives = [&](const std::string& value) {
    return ask("GET https://api.test/", held).status() == 200 && origin.last().header("X-Api-Key") == value;
  };
  EXPECT_TRUE(arrives(key));

  fs::create_symlink("v2", folder / "next");
  fs::rename(folder / "next", folder / "..data");
  EXPECT_TRUE(eventually([&] { return arrives(fresh); }));
  EXPECT_EQ(ask("POST https://api.test/", {}, key).outcome(), "secret_detected");

  fs::remove(folder / "v2/key");
  EXPECT_TRUE(
      eventually([&] { return ask("GET https://api.test/", held).outcome() == "credential_unavailable"; }));
  write_text(folder / "v2/key", key);
  EXPECT_TRUE(eventually([&] { return arrives(key); }));
}

TEST_F(Sources, ACommandIsRunAgainAndItsFailureStopsOnlyItsOwnRequests) {
  serve(policy_with("from: {command: [sh, -c, 'echo $API_KEY >&2; cat token'], ttl: 300ms}"));
  EXPECT_THAT(ask("GET https://api.test/", login()).body,
              AllOf(HasSubstr("credential_unavailable"), HasSubstr("exited with 1")));
  EXPECT_EQ(ask("GET https://api.test/").status(), 200);
  for (const std::string& value : {key, fakes.text(40)}) {
    replace_file(folder / "token", value + "\n", 0600);
    EXPECT_TRUE(eventually([&] { return token_sent() == value; }));
  }
}

TEST_F(Sources, ACommandThatHangsIsKilled) {
  serve(policy_with("from: {command: [sh, -c, 'echo $$ >pid; exec sleep 600'], timeout: 500ms}"));
  EXPECT_THAT(ask("GET https://api.test/", login()).body, HasSubstr("outlasted its `timeout`"));
  EXPECT_FALSE(fs::exists("/proc/" + std::string(trim(read_text(folder / "pid")))));
}

TEST_F(Sources, TheSandboxHasNoSayInACommand) {
  write_text(project / "token.sh", "echo planted");
  for (const char* command : {"[sh, home/project/token.sh]", "[sh, -c, 'sh ~/project/later.sh | cat']"}) {
    write_policy(policy_with(fmt::format("from: {{command: {}}}", command)));
    EXPECT_THAT(sandboxed("true").err, HasSubstr("which the sandbox can write"));
  }
  const std::string token = fakes.github_token();
  write_text(folder / "token", token);
  write_text(project / "bin/head", "#!/bin/sh\necho planted-value");
  fs::permissions(project / "bin/head", fs::perms::owner_all);
  environment["PATH"] = (project / "bin").string() + ":" + environment["PATH"];
  write_policy(
      "rules: [allow: api.test]\ncredentials: {T: {hosts: api.test, from: {command: [head, token]}}}");
  EXPECT_THAT(sandboxed("echo $T; curl -s -H \"X-Api-Key: $T\" https://api.test/").out,
              AllOf(StartsWith("ghp_"), Not(HasSubstr(token))));
  EXPECT_EQ(origin.last().header("X-Api-Key"), token);
}

TEST_F(Sources, OneOAuthTokenServesABurstAndAReload) {
  issue_tokens(3600);
  serve(
      policy_with("from: {oauth2: {token_url: 'https://login.test/token', client_id: app, client_secret: "
                  "{env: API_KEY}, scopes: [a, b]}}"));
  std::vector<std::jthread> burst(6);
  for (std::jthread& client : burst)
    client = std::jthread([&] { EXPECT_EQ(ask("GET https://api.test/", login()).status(), 200); });
  burst.clear();
  reload();
  const std::string sent = token_sent();
  EXPECT_THAT(tokens(), ElementsAre(sent));
  EXPECT_EQ(origin.requests().front().body, "grant_type=client_credentials&scope=a%20b");
  EXPECT_EQ(origin.requests().front().header("Authorization"), basic("app", key));
  for (const std::string& value : {sent, key})
    EXPECT_EQ(ask("POST https://api.test/", {}, value).outcome(), "secret_detected");
}

TEST_F(Sources, ARotatedRefreshTokenOutlivesACrash) {
  const std::string policy = policy_with(
      "from: {oauth2: {token_url: 'https://login.test/token', client_id: app, refresh_token: {env: "
      "API_KEY}}}");
  issue_tokens(2);
  serve(policy);
  token_sent();
  // No request waits for this one.
  EXPECT_TRUE(eventually([&] {
    const std::string audit = read_text(audit_file);
    return audit.find("\"fetch\"") != audit.rfind("\"fetch\"");
  }));
  proxy.reset();
  serve(policy);
  EXPECT_TRUE(eventually([&] { return token_sent() == tokens().back() && tokens().size() > 2; }));
  for (const std::string& token : tokens())
    EXPECT_THAT(read_text(state / "state.db") + read_text(state / "state.db-wal"), Not(HasSubstr(token)));
}

TEST_F(Sources, CredentialsThatShareARefreshTokenKeepTheirOwnScopes) {
  issue_tokens(3600);
  const std::string from =
      "from: {oauth2: {token_url: 'https://login.test/token', client_id: app, refresh_token: {env: API_KEY}, "
      "scopes: ";
  serve(policy_with(from + "admin}}"));
  const std::string wide = token_sent();
  serve(policy_with(from + "read}}"));
  const std::string narrow = token_sent();
  EXPECT_THAT(tokens(), ElementsAre(wide, narrow));
}

TEST_F(Sources, ARefreshThatIsAnsweredLateIsStillKept) {
  issue_tokens(3600);
  serve(
      policy_with("from: {oauth2: {token_url: 'https://login.test/token', client_id: app, refresh_token: "
                  "{env: API_KEY}, timeout: 1ms}}"));
  std::unique_lock slow(mutex);
  EXPECT_EQ(token_sent(), "credential_unavailable");
  slow.unlock();
  EXPECT_TRUE(eventually([&] { return token_sent() != "credential_unavailable"; }));
  EXPECT_THAT(tokens(), ElementsAre(token_sent()));
}

TEST_F(Sources, TheFileWithWhichASourceLogsInIsFollowed) {
  issue_tokens(3600);
  write_text(folder / "secret", key);
  serve(
      policy_with("from: {oauth2: {token_url: 'https://login.test/token', client_id: app, client_secret: "
                  "{file: secret}}}"));
  const std::string first = token_sent();
  const std::string next = Fakes(2).text(40);
  write_text(folder / "secret", next);
  EXPECT_TRUE(
      eventually([&] { return ask("POST https://api.test/", {}, next).outcome() == "secret_detected"; }));
  EXPECT_THAT(token_sent(), AllOf(Ne(first), SizeIs(40)));
  EXPECT_TRUE(origin.saw(basic("app", next)));
}

TEST_F(Sources, ARelativeCommandStartsAtThePolicy) {
  policy_file = project / "policy.yaml";
  write_text(folder / "key", key);
  write_policy(policy_with("from: {command: [cat, ../../key]}"),
               "ca_files: ../../origin/ca.pem, allow_private: 127.0.0.1");
  EXPECT_EQ(sandboxed(R"(curl -s -H "X-Api-Key: $API_KEY" https://api.test/)").out, "ok");
  EXPECT_TRUE(origin.saw(key));
}

TEST_F(Sources, AnIssuerThatRefusesIsNotHammered) {
  origin.handle([](Call& call) {
    call.reply(R"({"error": "invalid_client", "error_description": ")" + call.request.body + "\"}", 401);
  });
  serve(
      policy_with("from: {oauth2: {token_url: 'https://login.test/token', client_id: app, client_secret: "
                  "{env: API_KEY}, client_auth: body}}"));
  for (int i = 0; i < 20; ++i)
    EXPECT_THAT(ask("GET https://api.test/", login()).body,
                AllOf(HasSubstr("(invalid_client)"), Not(HasSubstr(key))));
  EXPECT_LT(origin.requests().size(), 8);
}

TEST_F(Sources, AGithubAppAsksForANarrowedToken) {
  expect_success(execute({"openssl", "genrsa", "-traditional", "-out", folder / "app.pem", "2048"}));
  origin.handle([&](Call& call) {
    call.reply(JsonObject().add("token", key).add("expires_at", "2100-01-01T00:00:00Z").str(),
               call.request.body.empty() ? 200 : 201);
  });
  serve(
      policy_with("from: {github_app: {app_id: 7, installation_id: 42, private_key: {file: app.pem}, "
                  "repositories: acme/app, permissions: {contents: read}}}"));
  EXPECT_EQ(token_sent(), key);

  const Message asked = origin.requests().front();
  EXPECT_EQ(asked.header("Host") + asked.target(), "api.github.com/app/installations/42/access_tokens");
  EXPECT_EQ(asked.body, R"({"repositories":["app"],"permissions":{"contents":"read"}})");
  const std::string jwt = asked.header("Authorization").substr(7);
  Json claims = parse_json(*from_base64(split(jwt, '.')[1]));
  EXPECT_EQ(claims["iss"], "7");
  EXPECT_EQ(std::stoll(claims["exp"]) - std::stoll(claims["iat"]), 600);
  write_text(folder / "signature", *from_base64(split(jwt, '.')[2]));
  write_text(folder / "signed", jwt.substr(0, jwt.rfind('.')));
  EXPECT_EQ(execute({"openssl", "dgst", "-sha256", "-prverify", folder / "app.pem", "-signature",
                     folder / "signature", folder / "signed"})
                .code,
            0);
  EXPECT_EQ(
      ask("POST https://api.test/", {}, split(read_text(folder / "app.pem"), '\n').at(9).data()).outcome(),
      "secret_detected");
}

TEST_F(Sources, ASignInIsCapturedRefreshedInTurnAndKept) {
  issue_tokens(3600);
  serve(policy_with(kCapture));
  Json given = sign_in("code=1", {{"X-Gzip", "yes"}});
  const Fields held = {{"Authorization", "Bearer " + given["access_token"]}};
  EXPECT_EQ(from_base64(split(given["id_token"], '.').at(1)), R"({"n":1})");

  std::vector<std::jthread> holders(3);
  for (std::jthread& holder : holders) {
    holder = std::jthread([&, form = "refresh_token=" + given["refresh_token"]] {
      EXPECT_EQ(sign_in(form)["expires_in"], "3600");
    });
  }
  holders.clear();
  // A second sign-in leaves the first alone.
  EXPECT_NE(sign_in("code=2")["access_token"], given["access_token"]);
  proxy.reset();
  serve(policy_with(kCapture));
  EXPECT_EQ(ask("POST https://api.test/", held, given["refresh_token"]).status(), 200);
  EXPECT_EQ(origin.last().header("Authorization"), "Bearer " + tokens().at(3));
  EXPECT_EQ(origin.last().body, given["refresh_token"]);
  EXPECT_EQ(ask("POST https://api.test/", {}, tokens().at(3)).outcome(), "secret_detected");
}

TEST_F(Sources, ARefreshIsKeptThoughItsClientLeaves) {
  issue_tokens(3600);
  serve(policy_with(kCapture));
  const std::string form = "refresh_token=" + sign_in("code=1")["refresh_token"];
  {
    Wire wire = connect();
    wire.send(serialize("POST /token HTTP/1.1",
                        {{"Host", "api.test"}, {"Content-Length", std::to_string(form.size())}}) +
              form);
    EXPECT_TRUE(eventually([&] { return origin.requests().size() == 2; }));
  }
  EXPECT_EQ(sign_in(form)["expires_in"], "3600");
}

TEST_F(Sources, ThePresetsSignInWithinOneProject) {
  origin.handle([&](Call& call) {
    call.reply(call.request.target().ends_with("/token") ? JsonObject().add("access_token", key).str()
                                                         : "ok");
  });
  const std::string built_in = "client_secret=GOCSPX-" + fakes.text(28);
  write_policy("use: [anthropic, openai, gemini]");
  for (const auto& [issuer, form, api] :
       {std::tuple{"platform.claude.com/v1/oauth/token", "code=1", "api.anthropic.com/v1/messages"},
        {"auth.openai.com/oauth/token", "code=1", "chatgpt.com/backend-api/codex/responses"},
        {"oauth2.googleapis.com/token", built_in.c_str(),
         "cloudcode-pa.googleapis.com/v1internal:generateContent"}}) {
    const std::string given =
        parse_json(sandboxed(fmt::format("curl -s -d {} https://{}", form, issuer)).out)["access_token"];
    const std::string use =
        fmt::format("curl -s -d '{{}}' -H 'Authorization: Bearer {}' https://{}", given, api);
    EXPECT_NE(given, key);
    EXPECT_EQ(sandboxed(use).out, "ok");
    EXPECT_EQ(origin.last().header("Authorization"), "Bearer " + key);
    project += "-next";
    fs::create_directory(project);
    EXPECT_THAT(sandboxed(use).out, HasSubstr("foreign_credential"));
  }
}

TEST_F(Sources, OtherPlacesAreEncodedToSuitAndKeepTheirLength) {
  const std::string value = environment["API_KEY"] = key + "+/&\":";
  serve(policy_with("in: [query, path, body]"));
  const std::string filler = repeated("word ", 500'000);
  const std::string json = fmt::format(R"(["{}", "{}"])", filler, kPlaceholder);
  const Field type{"Content-Type", "application/json"};
  for (const auto& [body, field] :
       {std::pair{json, Field{"Accept", "*/*"}},
        {gzip(json), {"Content-Encoding", "gzip"}},
        {chunk(json.substr(0, json.size() - 9)) + chunk(json.substr(json.size() - 9)) + chunk(""),
         {"Transfer-Encoding", "chunked"}}}) {
    EXPECT_EQ(ask(fmt::format("POST https://api.test/bot{0}/send?k={0}", kPlaceholder), {field, type}, body)
                  .status(),
              200);
    EXPECT_EQ(origin.last().target(), fmt::format("/bot{0}%2B%2F%26%22:/send?k={0}%2B%2F%26%22%3A", key));
    EXPECT_EQ(parse_json(origin.last().body)["1"], value);
  }
  EXPECT_EQ(decisions(1)[0]["credentials.0"], "API_KEY");
}

TEST_F(Sources, TheSwapFindsItsHeaderAfterOthersAreDropped) {
  serve(std::string(kUsualPolicy) + "inspect: {on_secret: redact}");
  const Fields fields = {{"Content-Encoding", "gzip"}, login().front(), {"X-Note", "plain"}};
  EXPECT_EQ(ask("POST https://api.test/", fields, gzip("see " + fakes.github_token())).status(), 200);
  EXPECT_EQ(origin.last().header("Authorization"), "Bearer " + key);
  EXPECT_EQ(origin.last().header("X-Note"), "plain");
}

}  // namespace

}  // namespace postern::e2e
