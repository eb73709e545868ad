// Other ways out: tunnels that are not read, a parent proxy, IPv6.
#include <fstream>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Routes : public World {
 protected:
  void start_listener(const std::string& address, const std::string& program) {
    listener.emplace(Words{"socat", "-d", "-d", address + ",fork,reuseaddr", program}, environment, project);
    ASSERT_TRUE(eventually([&] { return listener->err().contains("listening"); })) << listener->err();
  }

  std::string pinned_curl(const std::string& arguments) const {
    return through_proxy("curl -s --cacert " + (folder / "origin/ca.pem").string() + " " + arguments +
                         " || echo failed")
        .out;
  }

  std::optional<Process> listener;
};

TEST_F(Routes, PassthroughKeepsTheOriginsCertificateAndSaysSoInTheAudit) {
  serve("rules: [{allow: pinned.test, passthrough: true}]");
  EXPECT_EQ(pinned_curl("-d " + fakes.github_token() + " https://pinned.test/"), "ok");
  EXPECT_THAT(decisions(1)[0], IsSupersetOf({Pair("decision", "allow"), Pair("uninspected", "true"),
                                             Pair("host", "pinned.test")}));
}

TEST_F(Routes, PassthroughNeedsTheSameNameInTheHandshake) {
  serve("rules: [{allow: '*.pinned.test', passthrough: true}, deny: no.pinned.test]");
  EXPECT_EQ(pinned_curl("--connect-to ::a.pinned.test: https://paste.test/"), "failed\n");
  EXPECT_EQ(pinned_curl("--connect-to ::a.pinned.test: https://192.0.2.1/"), "failed\n");
  EXPECT_THAT(decisions(2), Each(Contains(Pair("reason", "host_mismatch"))));
  EXPECT_EQ(ask("GET https://no.pinned.test/").outcome(), "denied_by_rule");
  EXPECT_EQ(origin.connections(), 0U);
}

TEST_F(Routes, AClientThatRejectsOurCertificateIsNamedInTheLogWithTheFix) {
  serve();
  EXPECT_EQ(pinned_curl("https://api.test/"), "failed\n");
  EXPECT_TRUE(eventually([&] { return proxy->err().contains("for api.test failed"); }));
  connect("paste.test");
  EXPECT_TRUE(eventually([&] { return proxy->err().contains("for paste.test was followed by no request"); }));
  EXPECT_THAT(proxy->err(), HasSubstr("passthrough: true"));
}

TEST_F(Routes, RawTcpLetsTheServerSpeakFirstAndEitherSideCloseItsHalf) {
  start_listener("TCP-LISTEN:22,bind=127.0.0.1", "SYSTEM:echo hello; wc -c");
  const Finished done = sandboxed("head -c 3000000 /dev/zero | socat -t 20 - TCP:git.test:22",
                                  {"--allow", "tcp://git.test:22"});
  EXPECT_THAT(done, FieldsAre(0, "hello\n3000000\n", ""));
}

TEST_F(Routes, AnotherProtocolIsRefusedWithTheRuleThatItNeeds) {
  start_listener("TCP-LISTEN:22,bind=127.0.0.1", "SYSTEM:echo hello");
  const Finished done =
      sandboxed("echo SSH-2.0-client | socat - TCP:api.test:22; socat -T 0.2 -u TCP:db.test:3306 -");
  EXPECT_EQ(done.out, "");
  EXPECT_THAT(done.err, AllOf(HasSubstr("No rule allows CONNECT tcp://api.test:22"),
                              HasSubstr("db.test:3306: it takes a tcp:// rule")));
  EXPECT_THAT(listener->err(), Not(HasSubstr("accepting")));
}

TEST_F(Routes, AnUnusedConnectionToAWebPortIsNoRefusal) {
  EXPECT_THAT(sandboxed("socat -T 0.2 -u TCP:api.test:8443 -", {"--allow", "api.test:8443"}),
              FieldsAre(0, "", ""));
}

TEST_F(Routes, AReloadCutsATunnelThatIsNoLongerAllowed) {
  start_listener("TCP-LISTEN:22,bind=127.0.0.1", "SYSTEM:echo hello; cat");
  serve("rules: [allow: 'tcp://git.test:22']");
  Wire wire = tunnel("git.test:22");
  EXPECT_EQ(wire.read(6), "hello\n");
  write_policy("rules: []");
  reload();
  EXPECT_EQ(wire.read(1), "");
  EXPECT_EQ(decisions(1)[0]["reason"], "no_rule");
}

TEST_F(Routes, AnHttpsUrlNeedsNoConnect) {
  serve();
  Wire wire = Wire::to(kProxyPort);
  EXPECT_EQ(ask(wire, "GET https://api.test/a", login()).outcome(), "200");
  EXPECT_EQ(origin.last().target(), "/a");
  EXPECT_TRUE(origin.saw(key));
}

TEST_F(Routes, Ipv6IsUsedWhereItExistsAndNotMissedElsewhere) {
  const Path disabled = "/proc/sys/net/ipv6/conf/all/disable_ipv6";
  serve("rules: [allow: ['http://[::1]:8086', 'http://localhost']]");
  if (read_text(disabled) == "0\n") {
    start_listener("TCP6-LISTEN:8086,bind=[::1]", "TCP4:127.0.0.1:80");
    EXPECT_EQ(ask("GET http://[::1]:8086/").outcome(), "200");
    EXPECT_EQ(origin.last().header("Host"), "[::1]:8086");
    listener.reset();
    std::ofstream(disabled) << "1";
    reload();
  }
  EXPECT_EQ(ask("GET http://[::1]:8086/").outcome(), "upstream_error");
  EXPECT_EQ(ask("GET http://localhost/").outcome(), "200");
  EXPECT_EQ(sandboxed("curl -sS --noproxy '' http://localhost/").out, "ok");
  std::ofstream(disabled) << "0";
}

// The parent answers by itself, in the name of any origin.
class Parent : public World {
 protected:
  Parent() {
    parent.handle([this](Call& call) {
      if (call.request.header("Proxy-Authorization") != basic("me", password + "@"))
        return call.reply("", 407);
      if (call.request.word(0) != "CONNECT") return call.reply(call.request.all());
      call.wire.send("HTTP/1.1 200 Fine\r\n\r\n");
      parent.accept_tls(call.wire);
    });
  }

  std::string url(const std::string& given) const { return "http://me:" + given + "%40@127.0.0.1:8080"; }
  std::string upstream(const std::string& given) const {
    return std::string(kLocalOrigins) + ", proxy: '" + url(given) + "'";
  }

  std::string password = fakes.text(20);
  Server parent{origin_root, {8080}};
};

TEST_F(Parent, TakesTlsByConnectAndPlainRequestsByUrl) {
  serve(kUsualPolicy, upstream(password));
  ask("GET https://api.test/a", login());
  const std::vector<Message> seen = parent.requests();
  EXPECT_EQ(seen.at(0).start_line, "CONNECT api.test:443 HTTP/1.1");
  EXPECT_EQ(seen.at(1).header("Authorization"), "Bearer " + key);
  EXPECT_EQ(seen.at(1).header("Proxy-Authorization"), "") << "the origin must not get the parent's password";

  const Message echo = ask("GET http://paste.test/b");
  EXPECT_THAT(echo.body, AllOf(HasSubstr("GET http://paste.test/b"), HasSubstr("Basic ****")));
  EXPECT_THAT(dns.asked(), IsEmpty());
  EXPECT_EQ(ask("POST http://paste.test/", {}, password + "@").outcome(), "secret_detected");
}

TEST_F(Parent, AWrongPasswordIsNamedAsTheCause) {
  serve(kUsualPolicy, upstream("wrong"));
  for (const char* request : {"GET https://api.test/", "GET http://api.test/"}) {
    const Message response = ask(request);
    EXPECT_EQ(response.outcome(), "upstream_error");
    EXPECT_THAT(response.body, HasSubstr("password in upstream.proxy"));
  }
}

TEST_F(Parent, IsPassedOverForNoProxy) {
  environment["CORP_PROXY"] = url(password);
  serve("rules: [allow: '*.test']",
        std::string(kLocalOrigins) + ", proxy: {env: CORP_PROXY}, no_proxy: 'other.test, corp.test'");
  EXPECT_EQ(ask("GET https://git.corp.test/").body, "ok");
  EXPECT_EQ(parent.connections(), 0U);
  EXPECT_EQ(ask("GET http://mycorp.test/").outcome(), "200");
  EXPECT_EQ(parent.connections(), 1U);
}

TEST_F(Parent, ItsPasswordIsKeptFromTheAgentAndFromCheck) {
  policy_file = project / "postern.yaml";
  write_policy(kUsualPolicy, "proxy: '" + url(password) + "'");
  EXPECT_THAT(sandboxed("cat postern.yaml").out, HasSubstr("proxy: 'http://127.0.0.1:8080'"));
  write_text(project / ".env", "HTTPS_PROXY=" + url(password) + "\nDB=pg://a:b@db\n");
  EXPECT_EQ(sandboxed("cat .env").out, "HTTPS_PROXY=http://127.0.0.1:8080\nDB=pg://a:b@db\n");
  const Finished checked = postern("check", {"--expand"});
  EXPECT_THAT(checked.out + checked.err,
              AllOf(HasSubstr("only literal addresses"), Not(HasSubstr(password))));
}

}  // namespace
}  // namespace postern::e2e
