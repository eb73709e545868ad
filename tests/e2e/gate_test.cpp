// What is let through and what is not.
#include <sys/socket.h>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

using Gate = World;

TEST_F(Gate, ForwardsTheRequestAsItWasSentWithTheRealKey) {
  serve();
  const Fields fields = {{"hOsT", "API.test:443"},
                         {"content-length", "2"},
                         {"X-Twice", "1"},
                         {"X-Twice", "2"},
                         {"x-api-key", kPlaceholder}};
  Wire wire = connect();
  wire.send(serialize("PUT /a%2Fb/@c?q=%2b|{} HTTP/1.1", fields) + "hi");
  EXPECT_EQ(wire.read_response().body, "ok");
  EXPECT_EQ(origin.last().all(),
            replaced(serialize("PUT /a%2Fb/@c?q=%2b|{} HTTP/1.1", fields), kPlaceholder, key) + "hi\r\n\r\n");
}

TEST_F(Gate, CurlAndGitWorkWithWhatEnvPrints) {
  expect_success(execute({"git", "init", "-q", "--bare", "-b", "main", folder / "app.git"}));
  serve();
  EXPECT_EQ(
      through_proxy(R"(curl -sSf -u "me:$API_KEY" https://api.test/; curl -sSf http://paste.test/)").out,
      "okok");
  EXPECT_TRUE(origin.saw(basic("me", key)));

  origin.handle(git_handler(folder.path(), basic("agent", key)));
  write_text(project / "a/blob", fakes.bytes(3 << 20));
  const Finished git = through_proxy(R"(
    url="https://agent:$API_KEY@api.test/app.git"; cd a; git init -qb main; git add .
    for n in $(seq 40); do git -c user.name=a -c user.email=a@b commit -qm $n --allow-empty; git branch b$n; done
    git push -q --all "$url"; git clone -q "$url" ../b; cmp blob ../b/blob)");
  EXPECT_EQ(git.code, 0) << git.err;
  EXPECT_TRUE(origin.saw("content-encoding: gzip") || origin.saw("Content-Encoding: gzip"))
      << "git no longer compresses, so this tests less";
}

TEST_F(Gate, ARefusalSaysWhyAndNothingIsLookedUp) {
  serve();
  const Message text = ask("GET https://drop.test/x?private");
  EXPECT_EQ(text.status(), 403);
  EXPECT_THAT(text.body,
              AllOf(HasSubstr("not a network fault"), HasSubstr("allow: 'GET,HEAD https://drop.test/x'"),
                    Not(HasSubstr("private"))));
  Json json = parse_json(ask("POST https://drop.test/", {{"Content-Type", "application/json"}}, "{}").body);
  EXPECT_EQ(json["error.code"], "no_rule");
  EXPECT_EQ(json["error.id"], decisions(2)[1]["id"]);
  EXPECT_THAT(dns.asked(), IsEmpty());
  EXPECT_EQ(origin.connections(), 0U);
}

TEST_F(Gate, ADenyShowsItsReasonAndKeepsTheConnection) {
  serve("rules: [allow: api.test, {deny: api.test/admin/**, reason: Ask the team}]");
  Wire wire = connect();
  const Message refusal =
      ask(wire, "POST /x/../ADMIN", {}, "GET /smuggled HTTP/1.1\r\nHost: api.test\r\n\r\n");
  EXPECT_EQ(refusal.outcome(), "denied_by_rule");
  EXPECT_THAT(refusal.body, HasSubstr("Ask the team"));
  EXPECT_EQ(ask(wire, "HEAD /admin").outcome(), "denied_by_rule");
  EXPECT_EQ(ask(wire, "GET /next").body, "ok");
  EXPECT_THAT(origin.requests(), ElementsAre(Property(&Message::target, "/next")));
}

TEST_F(Gate, EveryNameForTheHostMustAgree) {
  serve();
  EXPECT_EQ(ask("GET https://api.test/", {{"Host", "paste.test"}}).outcome(), "host_mismatch");
  EXPECT_EQ(ask("GET https://api.test/", {{"Host", "api.test:8443"}}).outcome(), "host_mismatch");
  EXPECT_EQ(ask("GET http://api.test/", {{"Host", "paste.test"}}).outcome(), "host_mismatch");
  Wire wire = connect();
  EXPECT_EQ(ask(wire, "GET https://paste.test/").outcome(), "host_mismatch");
  Wire fronted = tunnel("api.test:443");
  ASSERT_TRUE(fronted.connect_tls(state / "ca.pem", "paste.test"));
  EXPECT_EQ(ask(fronted, "GET /").outcome(), "host_mismatch");
  EXPECT_EQ(origin.connections(), 0U);
}

TEST_F(Gate, LeavesSuitStrictClientsForLongNamesAndAddresses) {
  serve("rules: [allow: ['*.test', 127.0.0.1]]");
  EXPECT_EQ(ask("GET https://" + std::string(63, 'a') + ".long.test/").outcome(), "200");
  EXPECT_EQ(ask("GET https://127.0.0.1/").outcome(), "200");
}

TEST_F(Gate, AClientThatRejectsTheCertificateIsLoggedWithTheFix) {
  serve();
  EXPECT_FALSE(tunnel("api.test:443").connect_tls(folder / "origin/ca.pem", "api.test"));
  EXPECT_TRUE(eventually([&] { return proxy->err().contains("postern ca show"); }));
  EXPECT_EQ(decisions(1)[0]["host"], "api.test");
}

TEST_F(Gate, OriginsAreVerified) {
  serve("rules: [allow: wrong.test]");
  EXPECT_THAT(ask("GET https://wrong.test/").body,
              AllOf(HasSubstr("upstream_tls"), HasSubstr("hostname mismatch")));
  serve(kUsualPolicy, "allow_private: 127.0.0.1");
  EXPECT_EQ(ask("GET https://api.test/", login()).outcome(), "upstream_tls");
  EXPECT_THAT(origin.requests(), IsEmpty());
  environment["SSL_CERT_FILE"] = folder / "origin/ca.pem";
  serve(kUsualPolicy, "allow_private: 127.0.0.1");
  EXPECT_EQ(ask("GET https://api.test/").outcome(), "200") << "the system's roots were not used";
}

TEST_F(Gate, LoopbackOpensOnlyWhenNamedAndItsOwnPortsNever) {
  serve("rules: [allow: [api.test, localhost, 'localhost:9090', '127.0.0.1:3128']]", "");
  EXPECT_EQ(ask("GET http://api.test/").outcome(), "private_address");
  EXPECT_EQ(ask("GET http://localhost/").outcome(), "200");
  EXPECT_EQ(ask("GET http://127.0.0.1:3128/").outcome(), "private_address");
  EXPECT_THAT(ask("GET http://localhost:9090/healthz").outcome(), AnyOf("private_address", "upstream_error"));
}

TEST_F(Gate, EachCheckedAddressIsTried) {
  // With its queue full, a listener lets connections hang.
  const Fd deaf = bind_loopback(SOCK_STREAM, 443, "127.0.0.2");
  listen(deaf.get(), 0);
  expect_success(execute({"bash", "-c", "exec 3<>/dev/tcp/127.0.0.2/443"}));
  dns.set("api.test", {"127.0.0.2", "127.0.0.3", "::1", "127.0.0.1"});
  dns.set("paste.test", {});
  serve();
  EXPECT_EQ(ask("GET https://api.test/").outcome(), "200");
  EXPECT_THAT(ask("GET https://paste.test/").body, AllOf(HasSubstr("upstream_error"), HasSubstr("look up")));
}

TEST_F(Gate, SlowDnsHoldsUpOnlyItsOwnRequest) {
  serve("rules: [allow: '*.test']\nlimits: {connect_timeout: 3s}");
  Wire stuck = connect("silent.test");
  stuck.send(serialize("GET / HTTP/1.1", {{"Host", "silent.test"}}));
  ASSERT_TRUE(eventually([&] { return dns.asked().contains("silent.test"); }));
  EXPECT_EQ(ask("GET http://api.test/").outcome(), "200");
  EXPECT_EQ(stuck.read_response().outcome(), "upstream_timeout");
  EXPECT_EQ(decisions(2)[0]["host"], "api.test");
}

TEST_F(Gate, MalformedRequestsGet400AndGoNowhere) {
  serve();
  const std::string framed_twice =
      "POST / HTTP/1.1\r\nHost: api.test\r\nTransfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n";
  for (const std::string text :
       {framed_twice.c_str(), "GET / HTTP/1.1\nHost: api.test\n\n", "GET / HTTP/1.1\r\nHost: a b\r\n\r\n",
        "\x01\x02", "CONNECT paste.test:443 HTTP/1.1\r\n\r\n"}) {
    Wire wire = connect();
    wire.send(text + "GET / HTTP/1.1\r\nHost: api.test\r\n\r\n");
    EXPECT_EQ(wire.read_response().outcome(), "bad_request") << text;
    EXPECT_EQ(wire.read(1), "") << "the connection stayed open";
  }
  Wire direct = Wire::to(kProxyPort);
  EXPECT_THAT(ask(direct, "GET /").body, HasSubstr("This port is a proxy"));
  EXPECT_EQ(ask("POST https://api.test/", {{"Transfer-Encoding", "chunked"}}, "zz\r\n").outcome(),
            "bad_request");
  EXPECT_THAT(origin.requests(), IsEmpty());
}

TEST_F(Gate, SecretsAreStoppedWhereverTheySit) {
  serve();
  for (const std::string& secret : {fakes.github_token(), key}) {
    const std::string late = repeated("words ", 150'000) + all_unicode(secret);
    for (const Message& reply :
         {ask("GET https://paste.test/" + secret), ask("GET http://paste.test/?q=" + all_percent(secret)),
          ask(secret + " https://paste.test/"), ask("GET https://paste.test/", {{"Cookie", secret}}),
          ask("POST https://paste.test/", {}, late),
          ask("POST https://api.test/", {{"Content-Encoding", "gzip"}}, gzip(late))}) {
      EXPECT_EQ(reply.outcome(), "secret_detected");
      EXPECT_THAT(reply.all(), Not(HasSubstr(secret)));
    }
    decisions(secret == key ? 12 : 6);
    EXPECT_THAT(read_text(audit_file), Not(HasSubstr(secret)));
  }
  EXPECT_EQ(ask("POST https://paste.test/", {{"Content-Encoding", "unheard-of"}}, "abc").outcome(),
            "uninspectable");
  EXPECT_EQ(origin.connections(), 0U);
}

TEST_F(Gate, AStreamedSecretOrTrailerNeverCompletesTheRequest) {
  serve();
  const std::string token = fakes.github_token();
  const Fields chunked = {{"Transfer-Encoding", "chunked"}};
  const std::string filler = repeated("words ", 400'000);
  EXPECT_EQ(ask("POST https://paste.test/", {}, filler + token).outcome(), "secret_detected");
  EXPECT_EQ(ask("POST https://paste.test/", chunked,
                chunk(filler + token.substr(0, 20)) + chunk(token.substr(20)) + chunk(filler) + chunk(""))
                .outcome(),
            "secret_detected");
  EXPECT_EQ(
      ask("POST https://paste.test/", chunked, chunk(filler) + serialize("0", {{"X-Sum", token}})).outcome(),
      "secret_detected");
  ASSERT_TRUE(eventually([&] { return origin.open_connections() == 0; }));
  EXPECT_THAT(origin.requests(), AllOf(SizeIs(3), Each(testing::Field(&Message::is_complete, false))));
  EXPECT_FALSE(origin.saw("ghp_"));
}

TEST_F(Gate, TheRealValueNeverComesBack) {
  const std::string filler = fakes.text(3 << 20);
  origin.handle([&](Call& call) {
    const std::string echo = "bad " + call.request.header("Authorization");
    const std::string path = call.request.target();
    const Fields packed = {{"Content-Encoding", "gzip"}};
    if (path == "/head")
      call.wire.send(serialize("HTTP/1.1 401 " + echo, {{"X-Got", echo}, {"Content-Length", "0"}}));
    if (path == "/plain") call.reply(filler + echo);
    if (path == "/gzip") call.reply(gzip(echo), 200, packed);
    if (path == "/large-gzip") call.reply(gzip(filler + echo, 0), 200, packed);
    if (path == "/brotli") call.reply(echo, 200, {{"Content-Encoding", "br"}});
    if (!path.starts_with("/chunks")) return;
    call.begin_chunks(path == "/chunks" ? Fields() : packed);
    for (const char c : path == "/chunks" ? echo : gzip(echo)) call.wire.send(chunk({&c, 1}));
    call.wire.send(serialize("0", {{"X-Got", echo}}));
  });
  serve();
  for (const std::string path : {"/head", "/plain", "/gzip", "/chunks", "/chunks-gzip"}) {
    const Message reply = ask("GET https://api.test" + path, login());
    EXPECT_TRUE(reply.is_complete) << path;
    EXPECT_TRUE(reply.all().contains("bad Bearer " + std::string(key.size(), '*')) &&
                !reply.all().contains(key.substr(20)))
        << path;
  }
  const Message cut = ask("GET https://api.test/large-gzip", login());
  EXPECT_TRUE(!cut.is_complete && !cut.body.contains(key.substr(0, 8)));
  EXPECT_EQ(ask("GET https://api.test/brotli", login()).outcome(), "upstream_error");
}

TEST_F(Gate, OtherResponsesKeepTheirBytes) {
  const std::string large = gzip(fakes.text(3 << 20));
  const std::string small = gzip("harmless");
  origin.handle([&](Call& call) {
    const std::string path = call.request.target();
    call.reply(path == "/large" ? large : small, 200,
               {{"Content-Encoding", path == "/br" ? "br" : "gzip"}, {"Alt-Svc", "h3=\":443\""}});
  });
  serve();
  EXPECT_TRUE(ask("GET https://api.test/large").body == large);
  EXPECT_EQ(ask("GET https://api.test/small", {{"Accept-Encoding", "br, gzip"}}).body, small);
  EXPECT_EQ(origin.last().header("Accept-Encoding"), "gzip");
  const Message other = ask("GET https://paste.test/br", {{"Accept-Encoding", "br, gzip"}});
  EXPECT_EQ(other.body, small);
  EXPECT_EQ(other.header("Alt-Svc"), "");
  EXPECT_EQ(origin.last().header("Accept-Encoding"), "br, gzip");
}

}  // namespace
}  // namespace postern::e2e
