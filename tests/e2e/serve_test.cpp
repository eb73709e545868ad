// The life of `postern serve`: its record, reloading and stopping.
#include <sys/mount.h>

#include <csignal>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Serve : public World {
 protected:
  // A response that has begun, and ends when the client has sent its one chunk and the last.
  Wire open_stream(const std::string& host) {
    origin.handle_early([](Call& call) {
      call.begin_chunks();
      call.wire.read_body(call.request, false);
      call.wire.send(chunk(call.request.body) + chunk(""));
    });
    Wire wire = connect(host);
    wire.send(serialize("POST / HTTP/1.1", {{"Host", host}, {"Transfer-Encoding", "chunked"}}));
    EXPECT_EQ(wire.read_head().status(), 200);
    return wire;
  }

  static std::string finish(Wire& wire) {
    wire.send(chunk("done") + chunk(""));
    return wire.read_chunk();
  }
};

TEST_F(Serve, TheAuditAndMetricsTellWhatHappened) {
  serve();
  ask("POST https://api.test/a?private-words", login(), "12345");
  ask("POST https://paste.test/\"b\xff", {}, fakes.github_token());
  std::vector<Json> lines = decisions(2);
  EXPECT_THAT(lines[0], IsSupersetOf(Json{{"method", "POST"},
                                          {"host", "api.test"},
                                          {"port", "443"},
                                          {"path", "/a"},
                                          {"decision", "allow"},
                                          {"reason", "allowed"},
                                          {"rule", "allow: api.test"},
                                          {"status", "200"},
                                          {"credentials.0", "API_KEY"},
                                          {"bytes_up", "5"},
                                          {"bytes_down", "2"}}));
  EXPECT_THAT(lines[0]["time"], MatchesRegex("20..-..-..T..:..:......Z"));
  EXPECT_THAT(lines[1], IsSupersetOf(Json{{"path", "/\"b%FF"},
                                          {"decision", "deny"},
                                          {"status", "403"},
                                          {"findings.0.detector", "github_token"},
                                          {"findings.0.where", "body"}}));
  EXPECT_THAT(admin("/metrics").body,
              HasSubstr(R"(postern_requests_total{decision="deny",reason="secret_detected"} 1)"));
  EXPECT_EQ(admin("/healthz").status(), 200);
  EXPECT_EQ(admin("/readyz").status(), 200);
  EXPECT_EQ(admin("/other").status(), 404);

  EXPECT_THAT(postern("audit verify", {audit_file}).out, HasSubstr("no closing record"));
  EXPECT_EQ(stop().code, 0);
  EXPECT_THAT(postern("audit verify", {audit_file}), FieldsAre(0, Not(HasSubstr("no closing")), ""));
  EXPECT_THAT(read_text(audit_file), Not(HasSubstr("private-words")));
  write_text(audit_file, replaced(read_text(audit_file), "paste.test", "pasta.test"));
  EXPECT_THAT(postern("audit verify", {audit_file}), FieldsAre(1, HasSubstr("line 3"), ""));
}

TEST_F(Serve, ACrashCannotEraseALongExchange) {
  serve();
  const Wire wire = open_stream("api.test");
  EXPECT_TRUE(eventually([&] { return read_text(audit_file).contains(R"("event":"open")"); }));
  proxy.reset();
  serve();
  expect_success(stop());
  EXPECT_THAT(postern("audit verify", {audit_file}), FieldsAre(0, HasSubstr("no closing record: 1"), ""));
}

TEST_F(Serve, NothingPassesWhileTheAuditCannotBeWritten) {
  const Path disk = folder / "disk";
  std::filesystem::create_directory(disk);
  ASSERT_EQ(mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=256k"), 0);
  audit_file = disk / "audit.jsonl";
  serve();
  write_text(disk / "filler", std::string(1 << 20, 'x'));
  size_t asked = 0;
  const auto answers = [&](const std::string& outcome) {
    return ++asked > 0 && ask("GET http://paste.test/").outcome() == outcome;
  };
  EXPECT_TRUE(eventually([&] { return answers("audit_unavailable"); }));
  EXPECT_EQ(admin("/readyz").status(), 503);
  std::filesystem::remove(disk / "filler");
  EXPECT_TRUE(eventually([&] { return answers("200"); }));
  expect_success(stop());
  EXPECT_THAT(decisions(asked), SizeIs(asked));
  EXPECT_EQ(postern("audit verify", {audit_file}).code, 0);
  umount(disk.c_str());
}

TEST_F(Serve, AChangedFileIsPickedUpAndABadOneIsNot) {
  serve();
  Wire wire = connect();
  write_policy("rules: [alow: x.test]");
  reload();
  EXPECT_THAT(proxy->err(), HasSubstr("policy.yaml:2"));
  EXPECT_EQ(ask(wire, "GET /").outcome(), "200");
  write_policy("rules: [allow: paste.test]");
  // A reload that lands within a response cuts it, and its connection. So these go on connections of their
  // own.
  EXPECT_TRUE(eventually([&] { return ask("GET https://api.test/").outcome() == "no_rule"; }));
  EXPECT_EQ(ask(wire, "GET /").outcome(), "no_rule");
  EXPECT_EQ(ask("POST https://paste.test/", {}, key).outcome(), "secret_detected")
      << "the old value lost its protection";
  EXPECT_TRUE(eventually([&] { return read_text(audit_file).contains(R"("event":"reload")"); }));
}

TEST_F(Serve, AReloadDecidesOpenStreamsAgain) {
  serve();
  Wire kept = open_stream("paste.test");
  Wire cut = open_stream("api.test");
  write_policy("rules: [allow: paste.test]");
  reload();
  EXPECT_EQ(decisions(1)[0]["reason"], "no_rule");
  EXPECT_EQ(finish(cut), "");
  EXPECT_EQ(finish(kept), "done");
}

TEST_F(Serve, AReloadReadsSourcesAgainAndForgetsOldTrust) {
  write_text(folder / "key", "first-" + key + "\r\n");
  const std::string policy = replaced(kUsualPolicy, "hosts:", "from: {file: key}, hosts:");
  serve(policy);
  EXPECT_EQ(ask("GET https://api.test/", login()).status(), 200);
  EXPECT_EQ(origin.last().header("Authorization"), "Bearer first-" + key);
  write_text(folder / "key", "second-" + key);
  reload();
  EXPECT_TRUE(eventually(
      [&] { return ask("GET https://api.test/", login()).status() == 200 && origin.saw("second-"); }));
  write_policy(policy, "allow_private: 127.0.0.1");
  EXPECT_TRUE(eventually([&] { return ask("GET https://api.test/").outcome() == "upstream_tls"; }));
}

TEST_F(Serve, StoppingFinishesOpenRequestsAndClosesTheRest) {
  serve();
  Wire idle = connect();
  ask(idle, "GET /");
  Wire busy = open_stream("api.test");
  proxy->signal(SIGTERM);
  EXPECT_EQ(idle.read(1), "");
  EXPECT_FALSE(Wire::to(kProxyPort).is_open());
  EXPECT_EQ(admin("/readyz").status(), 503);
  EXPECT_EQ(finish(busy), "done");
  EXPECT_EQ(proxy->wait().code, 0);
}

TEST_F(Serve, StoppingCutsWhatOutlastsTheDrainAndRecordsIt) {
  serve(std::string(kUsualPolicy) + "limits: {drain: 200ms}");
  const Wire busy = open_stream("api.test");
  EXPECT_EQ(stop().code, 0);
  EXPECT_EQ(decisions(1)[0]["reason"], "shutdown");
}

TEST_F(Serve, SeveralWorkersAnswerTheRightClients) {
  origin.handle([](Call& call) { call.reply(call.request.target()); });
  proxy.emplace(command_line("serve", {"--workers", "3", "--audit", "-"}), environment, project);
  ASSERT_TRUE(eventually([&] { return proxy->err().contains("listening"); }));
  std::vector<std::jthread> clients;
  for (const std::string name : {"/a", "/b", "/c", "/d", "/e", "/f"}) {
    clients.emplace_back([this, name] {
      Wire wire = connect();
      for (int i = 0; i < 30; ++i)
        EXPECT_EQ(ask(wire, "GET " + name + std::to_string(i), login()).body, name + std::to_string(i));
    });
  }
  clients.clear();
  write_text(audit_file, stop().out);
  EXPECT_THAT(postern("audit verify", {audit_file}).out, HasSubstr("182 lines"));
}

TEST_F(Serve, RefusesToStartUnsafely) {
  EXPECT_THAT(postern("serve", {"--listen", "0.0.0.0:3128"}), FieldsAre(2, "", HasSubstr("auth: none")));
  EXPECT_THAT(postern("serve", {"--audit", "/dev/full"}),
              FieldsAre(2, "", HasSubstr("cannot write the audit")));
  EXPECT_THAT(postern("serve", {"--listen", "127.0.0.1:443"}), FieldsAre(2, "", HasSubstr("cannot listen")));
  environment.erase("API_KEY");
  EXPECT_THAT(postern("serve"),
              FieldsAre(2, "", HasSubstr("policy.yaml:4: API_KEY: the variable API_KEY is not set")));
}

TEST_F(Serve, StopsAndClosesTheAuditWhileNobodyReadsStderr) {
  write_policy(kUsualPolicy);
  // Postern itself holds the FIFO's read end, and dd has filled it.
  Words argv = {"sh", "-c",
                R"(mkfifo log; exec 3<>log; dd if=/dev/zero of=log oflag=nonblock bs=1; exec "$@" 2>&3)",
                "sh"};
  argv.append_range(command_line("serve", {"--admin", "127.0.0.1:9090", "--audit", audit_file}));
  Process server(argv, environment, project);
  ASSERT_TRUE(eventually([&] { return execute({"curl", "-sf", "http://127.0.0.1:9090/readyz"}).code == 0; }));
  server.signal(SIGTERM);
  ASSERT_TRUE(eventually([&] { return !server.is_running(); }));
  expect_success(server.wait());
  EXPECT_THAT(read_text(audit_file), HasSubstr(R"("event":"close")"));
}

}  // namespace
}  // namespace postern::e2e
