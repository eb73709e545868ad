#include <fmt/core.h>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Inspection : public World {
 protected:
  // In a repository with one commit, which the origin has. `push` sends what has been committed since.
  Finished in_repository(const std::string& script) {
    expect_success(execute({"git", "init", "-q", "--bare", "-b", "main", folder / "app.git"}));
    origin.handle(git_handler(folder.path(), basic("agent", key)));
    return through_proxy(R"(
      commit() { git add -A; git -c user.name=a -c user.email=a@b commit -qm "$1" --allow-empty; }
      push() { git push -q "https://agent:$API_KEY@api.test/app.git" main; }
      git init -qb main; seq 5000 >list.txt; commit one; push; )" +
                         script);
  }

  std::string commits_at_origin() const {
    return execute({"git", "-C", folder / "app.git", "rev-list", "--count", "main"}).out;
  }

  std::string token = fakes.github_token();
};

TEST_F(Inspection, GitTellsWhichFileOfAPushHoldsASecret) {
  serve();
  const Finished git = in_repository(
      fmt::format("mkdir etc; echo T={} >etc/deploy.cfg; commit two; rm -r etc; commit three; push", token));
  EXPECT_THAT(git.err, AllOf(HasSubstr("[remote rejected] main -> main"), HasSubstr("secret_detected"),
                             HasSubstr("etc/deploy.cfg"), Not(HasSubstr(token))));
  EXPECT_EQ(commits_at_origin(), "1\n");
}

TEST_F(Inspection, SoItDoesInAPushThatStreams) {
  serve();
  write_text(folder / "a", fakes.bytes(2 << 20) + token + fakes.bytes(1 << 20));
  write_text(folder / "z", fakes.bytes(9 << 20));
  const Finished git =
      in_repository(fmt::format("cp {0}/a a.bin; cp {0}/z z.bin; commit two; push", folder.path().string()));
  EXPECT_THAT(git.err, AllOf(HasSubstr("[remote rejected]"), HasSubstr("a.bin")));
  EXPECT_EQ(commits_at_origin(), "1\n");
}

TEST_F(Inspection, AndWhenAFileIsOnlyChanged) {
  serve();
  EXPECT_THAT(in_repository(fmt::format("echo {} >>list.txt; commit two; push", token)).err,
              HasSubstr("list.txt"));
  EXPECT_EQ(commits_at_origin(), "1\n");
}

TEST_F(Inspection, AKeyThatTakesASamplesPlaceIsFound) {
  serve();
  const std::string real = fakes.anthropic_key();
  const Finished git = in_repository(
      fmt::format("seq 5000 >a.cfg; echo {}... >>a.cfg; seq 99 >b; seq 98 >c; commit two; push; "
                  "seq 5000 >a.cfg; echo {} >>a.cfg; commit three; push",
                  real.substr(0, 40), real));
  EXPECT_THAT(git.err, HasSubstr("anthropic_key in the body (a.cfg)"));
  EXPECT_EQ(commits_at_origin(), "2\n");
}

TEST_F(Inspection, OneRefusalNamesAllAndScanForetellsIt) {
  serve();
  write_text(folder / "filler", fakes.bytes(3 << 20));
  const Finished git = in_repository(fmt::format(
      "for k in a m z; do openssl genpkey -algorithm ed25519 -out $k.key; done; cp {} k.bin; commit two; "
      "rm m.key; commit three; push",
      (folder / "filler").string()));
  EXPECT_THAT(git.err, AllOf(HasSubstr("(a.key)"), HasSubstr("(m.key)"), HasSubstr("(z.key)"),
                             HasSubstr("postern scan")));
  for (const Finished& scan : {postern("scan", {"--git", "main"}), postern("scan", {"."})}) {
    EXPECT_THAT(scan.out, HasSubstr(".git > m.key: block: private_key"));
    const std::string_view list = std::string_view(scan.err).substr(scan.err.find('[') + 1);
    const std::vector<std::string_view> fingerprints = split_list(list.substr(0, list.find(']')));
    EXPECT_THAT(fingerprints, SizeIs(3));
    for (const std::string_view fingerprint : fingerprints)
      EXPECT_THAT(git.err, HasSubstr(std::string(fingerprint)));
  }
  EXPECT_EQ(postern("scan", {"--git", "main~2"}).code, 0);
  EXPECT_THAT(postern("scan", {"--git", "absent"}), FieldsAre(2, "", HasSubstr("absent")));
}

TEST_F(Inspection, GitAlsoShowsWhyARuleRefusesAPush) {
  serve(R"(
rules: [allow: GET api.test]
credentials: {API_KEY: {hosts: api.test}})");
  EXPECT_THAT(in_repository("").err, AllOf(HasSubstr("[remote rejected]"), HasSubstr("no_rule")));
}

TEST_F(Inspection, NpmPublishIsOpened) {
  serve();
  write_text(project / "package.json", R"({"name": "app", "version": "1.0.0"})");
  write_text(project / "config.js", "// " + token);
  const Finished npm =
      through_proxy("npm publish --registry https://api.test/ --//api.test/:_authToken=$API_KEY");
  EXPECT_THAT(npm.err, HasSubstr("403"));
  ASSERT_TRUE(eventually([&] { return decisions(1).back()["method"] == "PUT"; }));
  EXPECT_THAT(decisions(1).back(), IsSupersetOf({Pair("findings.0.where", "body: package/config.js"),
                                                 Pair("findings.0.encoding", "base64,gzip,tar")}));
}

TEST_F(Inspection, AChatGoesOnWithItsSecretsRedacted) {
  serve(kUsualPolicy + std::string("inspect: {on_secret: redact}"));
  const Fields json = {{"Content-Type", "application/json"}};
  const Fields zstd = {json.front(), {"Content-Encoding", "zstd"}};
  for (const size_t words : {9, 300'000}) {
    const std::string chat =
        fmt::format(R"({{"text":"{}T={}\nK={}"}})", repeated("words ", words), token, key);
    ASSERT_EQ(ask("POST https://paste.test/", json, chat).outcome(), "200");
    const std::string arrived = origin.last().body;
    EXPECT_THAT(parse_json(arrived)["text"].substr(6 * words),
                MatchesRegex("T=REDACTED-[0-9a-f*]+\nK=REDACTED-[0-9a-f*]+"));
    ASSERT_EQ(ask("POST https://paste.test/", zstd, pipe_through("zstd", chat)).outcome(), "200");
    EXPECT_EQ(origin.last().body, arrived);
    EXPECT_FALSE(origin.saw("zstd"));
  }
  const std::string clean = pipe_through("zstd", R"({"text":"hello"})");
  ask("POST https://paste.test/", zstd, clean);
  EXPECT_EQ(origin.last().body, clean);
  EXPECT_EQ(ask("POST https://paste.test/", {{"Content-MD5", "x"}}, token).outcome(), "secret_detected");
  EXPECT_EQ(ask("GET https://paste.test/?q=" + token).outcome(), "secret_detected");
}

TEST_F(Inspection, NoLineOfTheAuditSaysThatABlockedSecretHasPassed) {
  serve();
  Wire wire = connect();
  wire.send(serialize("POST / HTTP/1.1", {{"Host", "api.test"}, {"Transfer-Encoding", "chunked"}}) +
            chunk(std::string(5000, '\n')) + chunk(" " + token + std::string(5000, '\n')));
  EXPECT_EQ(wire.read_head().outcome(), "secret_detected");
  EXPECT_EQ(decisions(1)[0]["secret"], "blocked");
  EXPECT_THAT(read_text(audit_file), Not(HasSubstr("passed")));
}

TEST_F(Inspection, TheStrictestRuleDecides) {
  serve(R"(
rules:
  - {allow: paste.test, on_secret: warn}
  - {allow: paste.test/strict/**, on_secret: block}
inspect: {on_secret: redact, on_opaque: warn})");
  EXPECT_EQ(ask("POST https://paste.test/?q=" + token, {{"Content-Encoding", "unheard-of"}}, token).outcome(),
            "200");
  EXPECT_EQ(origin.last().body, token);
  EXPECT_THAT(decisions(1)[0],
              IsSupersetOf({Pair("findings.0.where", "query"), Pair("findings.1.detector", "uninspectable"),
                            Pair("findings.2.where", "body")}));
  EXPECT_EQ(ask("POST https://paste.test/strict/a", {}, token).outcome(), "secret_detected");
}

TEST_F(Inspection, ADotenvsSecretsStayInAndTheRestMayLeave) {
  const std::string password = fakes.text(24);
  write_text(
      project / ".env",
      fmt::format("\xef\xbb\xbfNODE_ENV=production\r\nexport DB_PASSWORD=\"{}\" # live\r\n", password));
  serve("rules: [allow: ['*.test']]\ninspect: {protect: [dotenv: home/project/.env]}");
  EXPECT_EQ(ask("POST https://paste.test/", {}, "NODE_ENV=production").outcome(), "200");
  const std::string hex = to_hex(password);
  for (const std::string& url : {"paste.test/" + std::string(password.rbegin(), password.rend()),
                                 "paste.test/?q=" + to_base64(gzip(password)), lowered(password) + ".test/",
                                 hex.substr(0, 24) + "." + hex.substr(24) + ".test/"}) {
    EXPECT_EQ(ask("GET https://" + url).outcome(), "secret_detected") << url;
  }
  EXPECT_THAT(read_text(audit_file), Not(HasSubstr(hex.substr(0, 24))));
  EXPECT_THAT(sandboxed("cat .env").out, AllOf(HasSubstr("production"), Not(HasSubstr(password))));
}

TEST_F(Inspection, OthersAreServedWhileABombIsUnpacked) {
  serve(kUsualPolicy + std::string("limits: {inspection_time: 2s}"));
  const std::string bomb = gzip(repeated(gzip(std::string(8 << 20, '\0')), 4000));
  Wire wire = connect("paste.test");
  Wire other = connect("paste.test");
  std::thread sender(
      [&] { EXPECT_EQ(ask(wire, "POST /", {{"Host", "paste.test"}}, bomb).outcome(), "uninspectable"); });
  EXPECT_EQ(ask(other, "GET /", {{"Host", "paste.test"}}).outcome(), "200");
  sender.join();
  EXPECT_EQ(decisions(2)[0]["method"], "GET");
}

TEST_F(Inspection, ScanShowsWhatWouldBeStopped) {
  write_policy(kUsualPolicy);
  write_text(project / "src/fine.txt", "hello\n");
  EXPECT_THAT(postern("scan", {"."}), FieldsAre(0, "", "0 of 1 file would be stopped.\n"));
  write_text(project / "src/config.py", "a = 1\nKEY = '" + key + "'\n");
  write_text(project / "app.tgz", pipe_through("cat >.env; tar cz .env", token));
  const Finished plain = postern("scan", {"app.tgz", "src"});
  EXPECT_EQ(plain.code, 1);
  EXPECT_THAT(plain.out,
              MatchesRegex("app.tgz > .env: block: github_token under gzip,tar \\([0-9a-f]{16}\\)\n"
                           "src/config.py:2: block: credential:API_KEY \\([0-9a-f]{16}\\)\n"));
  Json json = parse_json(postern("scan", {"--json", "app.tgz"}).out);
  EXPECT_THAT(json, IsSupersetOf({Pair("stopped", "1"), Pair("findings.0.where", ".env")}));
  write_policy(fmt::format("inspect: {{ignore: '{}'}}", json["findings.0.fingerprint"]));
  EXPECT_EQ(postern("scan", {"app.tgz"}).code, 0);
  EXPECT_THAT(postern("scan", {"missing"}), FieldsAre(2, "", HasSubstr("cannot read missing")));
}

}  // namespace
}  // namespace postern::e2e
