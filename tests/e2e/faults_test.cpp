#include <poll.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

// Whatever breaks, the proxy records a cause and serves the next request.
class Faults : public World {
 protected:
  static void reset_on_close(const Wire& wire) {
    const linger at_once{1, 0};
    setsockopt(wire.socket(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  }

  static void expect_close(Wire& wire) {
    wire.read(SIZE_MAX);
    pollfd ended{wire.socket(), POLLRDHUP, 0};
    EXPECT_EQ(poll(&ended, 1, 10'000), 1);
  }

  void expect_recovery() {
    origin.handle([](Call& call) { call.reply("ok"); });
    EXPECT_TRUE(eventually([&] { return ask("GET https://api.test/", login()).status() == 200; }));
    EXPECT_TRUE(eventually([&] { return admin("/metrics").body.contains("\npostern_connections 0"); }));
  }
};

constexpr const char* kImpatient = R"(
rules: [allow: [api.test, "api.test:8443"]]
credentials: {API_KEY: {hosts: api.test, placeholder: stand-in-0123456789}}
limits: {head_timeout: 500ms, connect_timeout: 500ms, stream_timeout: 1s, idle_timeout: 500ms, pool_timeout: 300ms})";

TEST_F(Faults, AClientResetsOrStallsAtEveryStage) {
  serve(kImpatient);
  const std::string request =
      "POST / HTTP/1.1\r\nHost: api.test\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\nA: "
      "b\r\n\r\n";
  const auto after = [](Wire wire, std::string_view bytes) {
    wire.send(bytes);
    return wire;
  };
  for (const bool resets : {true, false}) {
    std::vector<Wire> clients;
    clients.push_back(Wire::to(kProxyPort));
    clients.push_back(after(Wire::to(kProxyPort), "CONNECT api.te"));
    clients.push_back(tunnel("api.test:443"));
    clients.push_back(after(tunnel("api.test:443"), "\x16\x03\x01"));
    for (const char* place : {"POST", "Host", "5\r", "llo", "0\r", "b\r"})
      clients.push_back(after(connect(), request.substr(0, request.find(place))));
    for (Wire& client : clients) {
      if (resets) reset_on_close(client);
      if (!resets) expect_close(client);
    }
  }
  // Of each kind, four had sent a whole head.
  for (const char* reason : {"client_closed", "client_timeout"}) {
    EXPECT_TRUE(eventually([&] {
      return std::ranges::count(decisions(1), reason, [](Json line) { return line["reason"]; }) >= 4;
    })) << reason;
  }
  for (const Message& seen : origin.requests()) EXPECT_FALSE(seen.is_complete);
  expect_recovery();
}

TEST_F(Faults, AnOriginResetsOrStallsAtEveryStage) {
  serve(kImpatient);
  const std::string response = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n";
  size_t count = 0;
  for (const bool resets : {true, false}) {
    for (const char* place : {"HTTP", "Transfer", "llo", "0\r"}) {
      origin.handle([resets, start = response.substr(0, response.find(place))](Call& call) {
        call.wire.send(start);
        if (!resets) call.wire.read(1);
        reset_on_close(call.wire);
        shutdown(call.wire.socket(), SHUT_RD);
      });
      const Message answer = ask("POST https://api.test/");
      EXPECT_FALSE(answer.status() == 200 && answer.is_complete) << place;
      EXPECT_EQ(decisions(++count).back()["reason"], resets ? "upstream_error" : "upstream_timeout") << place;
    }
  }
  EXPECT_EQ(ask("GET https://api.test:8443/").outcome(), "upstream_error");
  const Fd silent = bind_loopback(SOCK_STREAM, 8443);
  listen(silent.get(), 1);
  EXPECT_EQ(ask("GET https://api.test:8443/").outcome(), "upstream_timeout");
  expect_recovery();
}

TEST_F(Faults, IdleConnectionsAreClosedOnBothSides) {
  serve(kImpatient);
  Wire wire = connect();
  EXPECT_EQ(ask(wire, "GET /").status(), 200);
  EXPECT_EQ(wire.read(1), "");
  EXPECT_TRUE(eventually([&] { return origin.open_connections() == 0; }));
}

TEST_F(Faults, NoDescriptorsAreLeft) {
  serve();
  // The sanitizers need descriptors of their own to look at a type for the first time.
  ask("GET https://api.test/", login());
  Wire early = connect("paste.test");
  rlimit usual{};
  ASSERT_EQ(prlimit(proxy->first_child(), RLIMIT_NOFILE, nullptr, &usual), 0);
  const rlimit none{0, usual.rlim_max};
  ASSERT_EQ(prlimit(proxy->first_child(), RLIMIT_NOFILE, &none, nullptr), 0);
  Wire late = Wire::to(kProxyPort);
  EXPECT_EQ(ask(early, "GET /", {{"Host", "paste.test"}}).outcome(), "upstream_error");
  ASSERT_EQ(prlimit(proxy->first_child(), RLIMIT_NOFILE, &usual, nullptr), 0);
  EXPECT_EQ(ask(late, "GET http://api.test/").outcome(), "200");
  EXPECT_EQ(ask(early, "GET /", {{"Host", "paste.test"}}).outcome(), "200");
}

TEST_F(Faults, TheStatesDiskIsFull) {
  const Path disk = folder / "disk";
  std::filesystem::create_directory(disk);
  ASSERT_EQ(mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=1m"), 0);
  state = disk / "state";
  serve("rules: [allow: api.test, {allow: paste.test, limit: {requests: 1000/h}}]");
  write_text(disk / "filler", std::string(2 << 20, 'x'));
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "state_unavailable");
  EXPECT_EQ(ask("GET https://api.test/").outcome(), "200");
  std::filesystem::remove(disk / "filler");
  EXPECT_EQ(ask("GET https://paste.test/").outcome(), "200");
  TearDown();
  umount(disk.c_str());
}

TEST_F(Faults, KillsDuringWritesNeitherBreakTheChainNorRefundALimit) {
  const std::string policy = "rules: [{allow: api.test, limit: {requests: 300/h}}]";
  const auto client = [] {
    Wire wire = Wire::to(kProxyPort);
    while (ask(wire, "GET http://api.test/").status() == 200) continue;
  };
  for (size_t round = 1; round <= 4; ++round) {
    serve(policy);
    const std::array clients = {std::jthread(client), std::jthread(client)};
    EXPECT_TRUE(eventually([&] { return origin.requests().size() >= 20 * round; }));
    proxy.reset();
  }
  serve(policy);
  client();
  EXPECT_THAT(origin.requests().size(), AllOf(Le(300), Ge(300 - 2 * 4)));
  expect_success(stop());
  EXPECT_EQ(postern("audit verify", {audit_file}).code, 0);
}

TEST_F(Faults, ReloadsAndRotationsUnderLoadLoseNoRequest) {
  write_text(folder / "key", key);
  write_policy(replaced(kUsualPolicy, "hosts:", "from: {file: key}, hosts:"));
  proxy.emplace(command_line("serve", {"--workers", "3", "--audit", audit_file}), environment, project);
  ASSERT_TRUE(eventually([&] { return proxy->err().contains("listening"); }));
  origin.handle(
      [](Call& call) { call.reply(call.request.target() + " " + call.request.header("Authorization")); });
  std::atomic<size_t> sent = 0;
  std::vector<std::jthread> clients(4);
  for (std::jthread& client : clients) {
    client = std::jthread([&, wire = connect()](const std::stop_token& stop) mutable {
      while (!stop.stop_requested()) {
        const std::string path = "/" + std::to_string(++sent);
        ASSERT_THAT(ask(wire, "GET " + path, login()).body, MatchesRegex(path + " Bearer [*]+"));
      }
    });
  }
  for (int round = 0; round < 3; ++round) {
    const std::string next = fakes.text(40);
    replace_file(folder / "key", next, 0600);
    EXPECT_EQ(postern("ca rotate", {"--overlap", "0"}).code, 0);
    reload();
    EXPECT_TRUE(eventually([&] { return tunnel("api.test:443").connect_tls(state / "ca.pem", "api.test"); }));
    EXPECT_TRUE(eventually([&] { return origin.last().header("Authorization") == "Bearer " + next; }));
  }
  clients.clear();
  expect_success(stop());
  EXPECT_EQ(std::ranges::count(decisions(sent), "allowed", [](Json line) { return line["reason"]; }),
            sent.load());
}

}  // namespace
}  // namespace postern::e2e
