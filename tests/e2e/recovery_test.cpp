// Faults that pass, and origins that are not perfect.
#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <future>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Recovery : public World {
 protected:
  void put(const Path& file, const std::string& text) const {
    write_text(folder / "draft", text);
    rename(folder / "draft", file);
  }

  static bool has_unapplied(int count) {
    return eventually([&] {
      return admin("/metrics").body.contains(fmt::format("\npostern_unapplied_files {}\n", count));
    });
  }

  static Wire signed_in(const std::string& token) {
    Wire wire = Wire::to(kProxyPort);
    wire.send(serialize("CONNECT api.test:443 HTTP/1.1",
                        {{"Host", "api.test"}, {"Proxy-Authorization", basic("agent", trim(token))}}));
    wire.read_head();
    return wire;
  }

  std::string from_file = replaced(kUsualPolicy, "hosts:", "from: {file: key}, hosts:");
};

// Not by a shortage of descriptors, which the sanitizers do not survive.
TEST_F(Recovery, APolicyThatCouldNotBeAppliedIsTriedAgainUntouched) {
  serve();
  write_policy("rules: [allow: api.test]", "ca_files: [roots.pem], allow_private: [127.0.0.0/8]");
  EXPECT_TRUE(has_unapplied(1));
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "200");
  put(folder / "roots.pem", read_text(folder / "origin/ca.pem"));
  EXPECT_TRUE(has_unapplied(0));
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "no_rule");
  EXPECT_THAT(admin("/metrics").body, HasSubstr("postern_reloads_total{result=\"failed\"} 1\n"));
}

TEST_F(Recovery, AMissingKeyFailsAloneAndHoldsNoRuleBack) {
  put(folder / "key", key);
  put(folder / "guarded", fakes.text(30));
  const std::string policy = from_file + "inspect: {protect: [{file: guarded}]}";
  serve(policy);
  remove(folder / "key");
  remove(folder / "guarded");
  write_policy(replaced(policy, ", paste.test]", "], deny: paste.test"));
  EXPECT_TRUE(eventually([&] { return ask("GET https://paste.test/").outcome() == "denied_by_rule"; }));
  EXPECT_EQ(ask("GET https://api.test/", login()).outcome(), "credential_unavailable");
  EXPECT_TRUE(has_unapplied(2));
  put(folder / "key", key);
  EXPECT_TRUE(eventually([&] { return ask("GET https://api.test/", login()).status() == 200; }));
  EXPECT_TRUE(has_unapplied(1));
}

TEST_F(Recovery, NewValuesAreTakenUpThoughTheRootsFileHasGone) {
  copy(folder / "origin/ca.pem", folder / "roots.pem");
  put(folder / "parent", "http://user:first-password@127.0.0.1:9");
  put(folder / "key", key);
  serve(from_file,
        "ca_files: [roots.pem], allow_private: [127.0.0.0/8], proxy: {file: parent}, no_proxy: [api.test]");
  remove(folder / "roots.pem");
  put(folder / "parent", "http://user:second-password@127.0.0.1:9");
  put(folder / "key", "second-" + key);
  EXPECT_TRUE(eventually(
      [&] { return ask("GET https://api.test/", login()).status() == 200 && origin.saw("second-"); }));
  EXPECT_TRUE(eventually(
      [&] { return ask("POST https://api.test/", {}, "second-password").outcome() == "secret_detected"; }));
  EXPECT_TRUE(has_unapplied(0));
}

TEST_F(Recovery, ARevocationHoldsAfterTheDatabaseHasBeenDeleted) {
  serve("rules: [allow: api.test]\nagents: {auth: token}");
  for (const char* files : {"state.db*", "state.db"}) {
    const std::string name = fakes.text(8);
    Wire wire = signed_in(postern("token", {name}).out);
    ASSERT_TRUE(wire.connect_tls(state / "ca.pem", "api.test"));
    EXPECT_EQ(ask(wire, "GET /").outcome(), "200");
    expect_success(execute({"sh", "-c", fmt::format("rm {}/{}", state.string(), files)}));
    EXPECT_TRUE(eventually([&] { return postern("revoke", {name}).code == 0; }));
    EXPECT_TRUE(eventually([&] { return ask(wire, "GET /").outcome() != "200"; })) << files;
  }
}

TEST_F(Recovery, AConnectionThatIsSignedInServesOneClientAlone) {
  std::mutex mutex;
  std::set<const Wire*> signed_wires;
  origin.handle([&](Call& call) {
    const std::lock_guard lock(mutex);
    if (call.request.header("Authorization").ends_with(" last")) signed_wires.insert(&call.wire);
    call.reply("", signed_wires.contains(&call.wire) ? 200 : 401);
  });
  serve("rules: [allow: api.test]");
  for (const std::string scheme : {"NTLM", "negotiate"}) {
    Wire first = connect();
    EXPECT_EQ(ask(first, "GET /", {{"Authorization", scheme + " first"}}).status(), 401);
    EXPECT_EQ(ask(first, "GET /", {{"Authorization", scheme + " last"}}).status(), 200);
    EXPECT_EQ(ask("GET https://api.test/").status(), 401);
    EXPECT_EQ(ask(first, "GET /").status(), 200);
  }
  origin.handle([](Call& call) { call.reply("ok"); });
}

TEST_F(Recovery, MemoryIsTakenFromTheLargestHolder) {
  // A frame that asks for a window of 128 MiB, and never ends.
  const std::string frame(
      "\x28\xb5\x2f\xfd\x00\x88\x0a\x00\x00"
      "a",
      10);
  serve("rules: [allow: api.test]\nlimits: {memory: 1GiB}");
  std::vector<Wire> holders;
  for (int i = 0; i < 8; ++i) {
    holders.push_back(connect());
    holders.back().send(
        serialize("POST / HTTP/1.1",
                  {{"Host", "api.test"}, {"Transfer-Encoding", "chunked"}, {"Content-Encoding", "zstd"}}) +
        chunk(frame));
  }
  EXPECT_EQ(decisions(1)[0]["reason"], "overloaded");
  EXPECT_EQ(ask("POST https://api.test/", {}, "an ordinary request").status(), 200);
}

TEST_F(Recovery, WhatMayHaveChangedSomethingIsOnRecordBeforeItsAnswer) {
  std::promise<void> answer;
  origin.handle([released = answer.get_future().share()](Call& /*call*/) { released.wait(); });
  serve();
  Wire wire = connect();
  wire.send(serialize("DELETE /all HTTP/1.1", {{"Host", "api.test"}}));
  EXPECT_TRUE(eventually([&] { return read_text(audit_file).contains(R"("event":"open")"); }));
  proxy.reset();
  answer.set_value();
  EXPECT_THAT(read_text(audit_file), HasSubstr(R"("path":"/all")"));
}

TEST_F(Recovery, AnApprovalReleasesNothingOnceTheAuditIsFull) {
  serve("rules: [ask: api.test]");
  Wire wire = connect();
  wire.send(serialize("DELETE /all HTTP/1.1", {{"Host", "api.test"}}));
  const std::string id = held()["0.id"];
  EXPECT_TRUE(eventually([&] { return read_text(audit_file).contains(R"("event":"open")"); }));
  rlimit before{};
  ASSERT_EQ(prlimit(proxy->pid(), RLIMIT_FSIZE, nullptr, &before), 0);
  const rlimit full{file_size(audit_file), before.rlim_max};
  ASSERT_EQ(prlimit(proxy->pid(), RLIMIT_FSIZE, &full, nullptr), 0);
  expect_success(postern("approvals allow", {id}));
  EXPECT_THAT(wire.read_response().outcome(), AnyOf("audit_unavailable", "state_unavailable"));
  EXPECT_THAT(origin.requests(), IsEmpty());
  ASSERT_EQ(prlimit(proxy->pid(), RLIMIT_FSIZE, &before, nullptr), 0);
}

TEST_F(Recovery, SloppyResponsesAreFramedAfresh) {
  serve();
  for (const char* rest :
       {"Transfer-Encoding: identity\r\nNot a name: a\r\nX-Note : a\r\nContent-Length\t: 2\r\n\r\nok",
        "Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"}) {
    origin.handle([&](Call& call) { call.wire.send(std::string("HTTP/1.1 200 OK\r\n") + rest); });
    const Message response = ask("GET https://api.test/");
    EXPECT_EQ(response.body, "ok");
    EXPECT_TRUE(response.header("Content-Length").empty() || response.header("Transfer-Encoding").empty());
    EXPECT_TRUE(eventually([&] { return origin.open_connections() == 0; }));
  }
}

TEST_F(Recovery, AnOriginMayRenegotiate) {
  const Finished made = execute({"sh", "-ec",
                                 "cd ../..; openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=api.test "
                                 "-addext subjectAltName=DNS:api.test -keyout old.key -out old.pem"});
  ASSERT_EQ(made.code, 0) << made;
  const Process server({"openssl", "s_server", "-accept", "127.0.0.1:8444", "-cert", "old.pem", "-key",
                        "old.key", "-tls1_2", "-www"},
                       environment, folder.path());
  ASSERT_TRUE(eventually([] { return Wire::to(8444).is_open(); }));
  serve("rules: [allow: 'api.test:8444']", "ca_files: [old.pem], allow_private: [127.0.0.0/8]");
  EXPECT_EQ(ask("GET https://api.test:8444/reneg").status(), 200);
}

}  // namespace
}  // namespace postern::e2e
