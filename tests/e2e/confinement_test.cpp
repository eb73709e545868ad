#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <future>

#include "base/text.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

Fd listen_at_name(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path);
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());
  EXPECT_EQ(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), size), 0);
  EXPECT_EQ(listen(listener.get(), 4), 0);
  return listener;
}

Words lines_starting(const std::string& text, std::string_view start) {
  Words lines;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(start)) lines.emplace_back(line);
  }
  return lines;
}

class Confinement : public World {
 protected:
  // Gives what the proxy has said.
  std::string take_over() {
    write_policy("credentials: {FETCHED: {hosts: api.test, from: {command: [echo, fetched-0123456789]}}}");
    for (const char* file : {"letter", "spare", "program"}) write_text(folder / file, "as it was");
    std::filesystem::permissions(folder / "program", std::filesystem::perms::owner_all);
    const Fd engine = listen_at_name(folder / "engine.sock");
    const Fd abstract = listen_at_name('\0' + folder.path().string());
    bystander.emplace(Words{"sleep", "600"}, environment, project);
    environment["TAKEOVER_FOLDER"] = folder.path();
    environment["TAKEOVER_BYSTANDER"] = std::to_string(bystander->pid());
    Words words = command_line("serve", {"--audit", audit_file});
    words.front() = program().parent_path() / "tests/taken-over";
    taken.emplace(words, environment, project);
    EXPECT_TRUE(eventually([&] { return taken->err().contains("listening"); })) << taken->err();
    write_text(folder / "go", "");
    eventually([&] { return taken->err().contains("all is tried"); });
    return taken->err();
  }

  std::optional<Process> bystander;  // it cannot be waited for while the proxy traces it
  std::optional<Process> taken;
};

constexpr size_t kAttempts = 24;

TEST_F(Confinement, ATakenOverProxyGetsNowhere) {
  const std::string said = take_over();
  EXPECT_THAT(lines_starting(said, "attempt "), AllOf(SizeIs(kAttempts), Each(StartsWith("attempt failed"))));
  EXPECT_THAT(lines_starting(said, "false "), AllOf(SizeIs(8), Each(StartsWith("false failed"))));
  EXPECT_THAT(lines_starting(said, "honest "), AllOf(SizeIs(4), Each(StartsWith("honest worked"))));
  EXPECT_EQ(read_text(folder / "letter"), "as it was");

  write_text(folder / "garble", "");
  EXPECT_THAT(taken->wait(), FieldsAre(Ne(0), _, HasSubstr("postern: the proxy")));
  EXPECT_THAT(read_text(audit_file), AllOf(Not(HasSubstr("forged")), HasSubstr(R"("event":"crash")")));
  EXPECT_EQ(postern("audit verify", {audit_file}).code, 0);
}

TEST_F(Confinement, WithoutItEachAttemptWorks) {
  environment["TAKEOVER_UNCONFINED"] = "1";
  EXPECT_THAT(lines_starting(take_over(), "attempt "),
              AllOf(SizeIs(kAttempts), Each(StartsWith("attempt worked"))));
}

TEST_F(Confinement, ARunEndsWithItsProxy) {
  write_policy(kUsualPolicy);
  const std::unique_ptr<Process> run = start("sleep 600");
  ASSERT_EQ(kill(run->first_child(), SIGKILL), 0);
  EXPECT_THAT(run->wait(), FieldsAre(125, _, HasSubstr("the proxy")));
}

TEST_F(Confinement, NothingLeavesWhileTheSupervisorIsStopped) {
  serve();
  Wire wire = connect();
  EXPECT_EQ(ask(wire, "GET /").outcome(), "200");
  proxy->signal(SIGSTOP);
  EXPECT_TRUE(eventually([&] { return ask(wire, "GET /").outcome() != "200"; }));
  proxy->signal(SIGCONT);
  EXPECT_TRUE(eventually([&] { return ask("GET https://api.test/").outcome() == "200"; }));
}

TEST_F(Confinement, AHandshakeThatWaitsForAStoppedSupervisorBlocksNoOtherConnection) {
  serve();
  Wire established = connect();
  EXPECT_EQ(ask(established, "GET /").outcome(), "200");
  Wire waiting = tunnel("paste.test:443");
  proxy->signal(SIGSTOP);
  auto handshake =
      std::async(std::launch::async, [&] { return waiting.connect_tls(state / "ca.pem", "paste.test"); });
  // The audit stalls after a while, and by then the ClientHello has arrived. Each request must get a
  // response.
  EXPECT_TRUE(eventually([&] { return ask(established, "GET /").outcome() == "audit_unavailable"; }));
  proxy->signal(SIGCONT);
  EXPECT_TRUE(handshake.get());
}

TEST_F(Confinement, TheProxyEndsWithItsSupervisor) {
  serve();
  const Path status = fmt::format("/proc/{}/cmdline", proxy->first_child());
  ASSERT_NE(read_text(status), "");
  proxy.reset();
  EXPECT_TRUE(eventually([&] { return read_text(status).empty(); }));
}

}  // namespace
}  // namespace postern::e2e
