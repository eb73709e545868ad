// What a command under `postern run` can and cannot do.
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

using Sandbox = World;

TEST_F(Sandbox, ToolsGetOutThroughTheGateWithOrWithoutProxyVariables) {
  const Finished done = sandboxed(R"(
    curl -sS -H "X-Api-Key: $API_KEY" https://api.test/proxied
    env -i curl -sS -H "X-Api-Key: $API_KEY" https://api.test/captured
    env -i curl -sS http://paste.test/plain)");
  EXPECT_THAT(done, FieldsAre(0, "okokok", ""));
  EXPECT_EQ(origin.requests().at(0).header("X-Api-Key"), key);
  EXPECT_EQ(origin.requests().at(1).header("X-Api-Key"), key);
}

TEST_F(Sandbox, ThereIsNoOtherWayOut) {
  const Fd host_socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX};
  (folder / "engine.sock").string().copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(host_socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  const Finished done = sandboxed(R"(
    env -i curl -s -o /dev/null -w '%{http_code}\n' https://drop.test/
    curl -s http://127.0.0.1/ || echo no host loopback
    getent hosts data.leak.test | cut -d. -f1,2
    /usr/sbin/nft flush ruleset 2>/dev/null || echo no admin
    test -e ../../engine.sock || echo no host socket)");
  EXPECT_EQ(done.out, "403\nno host loopback\n198.18\nno admin\nno host socket\n");
  EXPECT_THAT(done.err, HasSubstr("to allow: --allow 'GET,HEAD https://drop.test/$'"));
  EXPECT_THAT(dns.asked(), IsEmpty());
  EXPECT_EQ(origin.connections(), 0U);
}

TEST_F(Sandbox, CallsThatLeadRoundTheNamespacesFail) {
  // TIOCSTI, also with stray high bits, on a file: unfiltered, that would be ENOTTY. Then AF_VSOCK.
  const Finished done =
      sandboxed(R"(perl -e '$c = "x"; for (0x5412, 0x100005412) { ioctl(STDIN, $_, $c); print $! + 0, " " }
                                              socket(S, 40, 1, 0); print $! + 0')");
  EXPECT_EQ(done.out,
            std::to_string(EPERM) + " " + std::to_string(EPERM) + " " + std::to_string(EAFNOSUPPORT));
}

TEST_F(Sandbox, FlagsAloneAreEnough) {
  policy_file.clear();
  environment["SSL_CERT_FILE"] = folder / "origin/ca.pem";
  const Finished done = sandboxed(R"(curl -sS --noproxy "" -u ":$API_KEY" https://localhost/)",
                                  {"--allow", "GET localhost", "--secret", "API_KEY@localhost"});
  EXPECT_THAT(done, FieldsAre(0, "ok", ""));
  EXPECT_EQ(origin.last().header("Authorization"), basic("", key));
}

TEST_F(Sandbox, RealValuesAndTheStateFolderCannotBeRead) {
  const std::string from_file = fakes.text(30);
  const std::string from_dotenv = fakes.text(30);
  const std::string stray = fakes.text(30);
  write_text(project / "secrets/token", from_file);
  write_text(project / "app/.env", "PORT=3000\r\nexport CHAT=\"" + from_dotenv + "\" # note\r\n");
  write_text(project / ".env.local", "COPY=" + key + "\n");
  write_text(project / "../.ssh/id", stray);
  write_text(project / "private.txt", stray);
  environment.insert({{"STRAY", stray}, {"WANTED", "url-with-" + key}});
  state = project / "state";
  write_policy(R"(
rules: [allow: api.test]
sandbox: {env: WANTED, hide: home/project/private.txt}
credentials:
  API_KEY: {hosts: api.test}
  TOKEN: {hosts: api.test, from: {file: home/project/secrets/token}}
  CHAT: {hosts: api.test, from: {dotenv: home/project/app/.env}, placeholder: chat-stand-in})");
  const Finished done =
      sandboxed("echo " + key + R"(; mv secrets moved; umount state; env; cat /proc/*/environ /proc/*/cmdline
    find .. -type f -exec cat {} +; ls -l /proc/*/fd; curl -sS -H "X-Api-Key: $TOKEN" -H "Api-Key: $CHAT" https://api.test/)");
  EXPECT_THAT(done.out, AllOf(HasSubstr("PORT=3000\r\nexport CHAT=\"chat-stand-in\" # note\r\n"),
                              HasSubstr("WANTED=url-with-pst_")));
  for (const std::string& hidden : {key, from_file, from_dotenv, stray, read_text(state / "state.key"),
                                    std::string("PRIVATE KEY"), std::string("socket:")}) {
    EXPECT_FALSE(done.out.contains(hidden)) << hidden;
  }
  EXPECT_EQ(read_text(project / "secrets/token"), from_file);
  EXPECT_EQ(origin.last().header("X-Api-Key"), from_file);
  EXPECT_EQ(origin.last().header("Api-Key"), from_dotenv);
}

TEST_F(Sandbox, OnlyTheProjectIsWritableAndNotItsPolicyOrAudit) {
  policy_file = project / "policy.yaml";
  audit_file = project / "audit.jsonl";
  write_text(policy_file, "version: 1\n");
  expect_success(sandboxed(
      "echo x > inside; echo x > ../outside; for f in policy.yaml audit.jsonl; do echo x >> $f; rm -f $f; "
      "done; true",
      {"--audit", audit_file}));
  EXPECT_EQ(read_text(project / "inside"), "x\n");
  EXPECT_FALSE(exists(project / "../outside"));
  EXPECT_EQ(read_text(policy_file), "version: 1\n");
  EXPECT_EQ(postern("audit verify", {audit_file}).code, 0);
  expect_success(sandboxed("true"));
  EXPECT_THAT(postern("audit verify"), FieldsAre(0, HasSubstr("the chain is intact"), ""));
  EXPECT_THAT(postern("audit tail", {"--no-follow", "--reason", "no_rul"}),
              FieldsAre(0, "", HasSubstr("did you mean no_rule?")));
}

TEST_F(Sandbox, AToolchainInHomeRunsWithoutWhatLiesBesideIt) {
  const Path prefix = project.parent_path() / ".tool";
  write_text(prefix / "lib/main", "#!/bin/sh\necho ran; cat ~/.tool/credentials planted/id\n");
  write_text(prefix / "credentials", "beside");
  write_text(prefix / "../.ssh/id", "linked");
  permissions(prefix / "lib/main", std::filesystem::perms::owner_all);
  create_directory(prefix / "bin");
  create_symlink(prefix / "lib/main", prefix / "bin/tool");
  create_symlink(prefix / "../.ssh", project / "planted");
  environment["PATH"] += ":" + (prefix / "bin").string() + ":" + (project / "planted").string();
  EXPECT_EQ(postern("run", {"--", "tool"}).out, "ran\n");
}

TEST_F(Sandbox, ALinkThatTheAgentPlantedIsNotFollowed) {
  write_text(project / "sub/data/set", "");
  write_text(project / "../private/id", "private");
  write_policy("sandbox: {read: home/project/sub/data}");
  EXPECT_EQ(sandboxed("mv sub old && mkdir sub && ln -s ~/private sub/data").code, 0);
  EXPECT_THAT(sandboxed("cat sub/data/id"),
              FieldsAre(125, "", HasSubstr("a link that the agent can change")));
  write_policy("sandbox: {hide: misspelt}");
  EXPECT_THAT(sandboxed("true"), FieldsAre(125, "", HasSubstr("does not exist")));
}

TEST_F(Sandbox, AMaskThatFallsOffIsLaidAgain) {
  write_text(project / "token", key);
  write_policy("credentials: {TOKEN: {hosts: api.test, from: {file: home/project/token}}}");
  const auto process = start("until test -e saved && ! test -s token; do sleep .01; done; echo masked");
  replace_file(project / "token", key, 0600);
  write_text(project / "saved", "");
  EXPECT_THAT(process->wait(), FieldsAre(0, "ready\nmasked\n", _));
}

TEST_F(Sandbox, HomeLastsForEachProjectAndItsLinksLeadNowhere) {
  write_text(project / "../.gitconfig", "[user]\nname = A \"B\" C\nemail = a@b.test\n[alias]\nx = !true\n");
  write_text(folder / "victim/git/config", "untouched");
  EXPECT_EQ(
      sandboxed("git config user.name; git config alias.x; echo kept > ~/note; rm -r ~/.config; ln -s " +
                (folder / "victim").string() + " ~/.config")
          .out,
      "A B C\n!true\n");
  EXPECT_EQ(sandboxed("cat ~/note; git config user.email").out, "kept\na@b.test\n");
  EXPECT_EQ(read_text(folder / "victim/git/config"), "untouched");
  EXPECT_FALSE(exists(project / "../note"));
  create_directory(project = project.parent_path() / "other");
  EXPECT_EQ(sandboxed("test -e ~/note").code, 1);
}

TEST_F(Sandbox, ACommandThatIsLinkedIntoPathBringsItsInstallation) {
  const Path home = project.parent_path();
  const Path venv = home / ".local/pipx/venvs/agent";
  write_text(venv / "bin/agent", "#!" + (venv / "bin/python").string() + "\ncat " +
                                     (venv / "lib/data").string() + " ~/.local/pipx/token\n");
  permissions(venv / "bin/agent", std::filesystem::perms::owner_all);
  write_text(venv / "lib/data", "ran");
  write_text(home / ".local/pipx/token", "beside");
  create_directories(home / ".pythons/3/bin");
  copy_file(Path("/bin/sh"), home / ".pythons/3/bin/python");
  create_symlink("3", home / ".pythons/current");
  create_symlink(home / ".pythons/current/bin/python", venv / "bin/python");
  create_directories(home / ".local/bin");
  create_symlink(venv / "bin/agent", home / ".local/bin/agent");
  environment["PATH"] += ":" + (home / ".local/bin").string();
  for (int run = 0; run < 2; ++run) EXPECT_EQ(postern("run", {"--", "agent"}).out, "ran");
}

TEST_F(Sandbox, OnlyListedCommandsRunAndNoCopyOrLoaderGetsRoundThat) {
  expect_success(execute({"cp", "/bin/touch", "copy"}));
  write_policy("sandbox: {commands: [sh, cat, git]}");
  const Finished done = sandboxed(
      R"(git init -q; echo fine | cat; cat copy >/tmp/copy; cat copy >~/copy; cat copy >/dev/shm/copy
    for p in /bin/touch ./copy /tmp/copy ~/copy /dev/shm/copy; do $p made; for l in /lib*/ld-linux* /lib/*/ld-linux*; do $l $p made; done; done)");
  EXPECT_EQ(done.out, "fine\n");
  EXPECT_TRUE(exists(project / ".git/HEAD"));
  EXPECT_FALSE(exists(project / "made"));
  EXPECT_THAT(postern("run", {"--", "touch", "made"}),
              FieldsAre(125, "", HasSubstr("`touch` is not in sandbox.commands")));
}

TEST_F(Sandbox, LimitsHoldForOneProcessAndForAll) {
  write_policy("sandbox: {limits: {memory: 100MiB, processes: 30}}");
  EXPECT_EQ(sandboxed(R"(perl -e '$x = "a"; $x x= 30e6')").code, 0);
  EXPECT_THAT(sandboxed(R"(perl -e '$x = "a"; $x x= 200e6')").err, HasSubstr("Out of memory"));
  EXPECT_THAT(sandboxed(R"(for n in 1 2 3 4 5; do perl -e '$x = "a"; $x x= 30e6; sleep 100' & done; wait)"),
              FieldsAre(125, "", HasSubstr("more than 100 MiB")));
  EXPECT_THAT(sandboxed("for n in $(seq 40); do sleep 100 & done; wait").err,
              AnyOf(HasSubstr("Cannot fork"), HasSubstr("more than 30 processes")));
}

TEST_F(Sandbox, ChosenPortsCrossAndAreRecorded) {
  const auto process = start("curl -sS http://localhost/; socat TCP-LISTEN:8000,bind=127.0.0.1,fork EXEC:cat",
                             {"--host-port", "80", "--publish", "8000", "--audit", audit_file});
  EXPECT_TRUE(eventually([&] {
    return execute({"sh", "-c", "seq 200000 | socat -t 9 - TCP:127.0.0.1:8000 | wc -l"}).out == "200000\n";
  }));
  EXPECT_EQ(process->out(), "ready\nok");
  EXPECT_THAT(sandboxed("true", {"--publish", "8000"}),
              FieldsAre(125, "", HasSubstr("--publish 8000: cannot listen")));
  process->signal(SIGTERM);
  EXPECT_EQ(process->wait().code, 128 + SIGTERM);
  EXPECT_THAT(decisions(2),
              IsSupersetOf({IsSupersetOf({Pair("rule", "--host-port 80"), Pair("uninspected", "true")}),
                            IsSupersetOf({Pair("rule", "--publish 8000"), Pair("bytes_up", "1288895")})}));
}

TEST_F(Sandbox, DoctorNamesWhatToFix) {
  EXPECT_THAT(postern("doctor"), FieldsAre(0, Not(HasSubstr("FIX")), ""));
  environment.erase("API_KEY");
  Words words = {"unshare", "-m", "sh", "-ec", R"(mount --bind /bin/false $(command -v bwrap); exec "$@")",
                 "sh"};
  std::ranges::copy(command_line("doctor"), std::back_inserter(words));
  EXPECT_THAT(execute(words), FieldsAre(1,
                                        AllOf(HasSubstr("install the package bubblewrap"),
                                              HasSubstr("API_KEY is not set"), HasSubstr("FIX   sandbox")),
                                        _));
}

TEST_F(Sandbox, ExitCodesAndArgumentsAreTheCommands) {
  EXPECT_EQ(sandboxed("exit 1").code, 1);
  EXPECT_EQ(sandboxed("kill -INT $$").code, 128 + SIGINT);
  EXPECT_EQ(postern("run", {"--", "no-such-command"}).code, 127);
  EXPECT_EQ(postern("run", {"--", "printf", "%s|", "[a,b]", "--allow", "--", ""}).out, "[a,b]|--allow|--||");
  EXPECT_EQ(Process(command_line("run", {"--", "cat"}), environment, project, "piped").wait().out, "piped");
}

TEST_F(Sandbox, SignalsReachTheCommandAndKillingPosternEndsIt) {
  const auto polite = start("trap 'exit 7' TERM; echo set; sleep 100 & wait");
  EXPECT_TRUE(eventually([&] { return polite->out().contains("set"); }));
  polite->signal(SIGTERM);
  EXPECT_EQ(polite->wait().code, 7);

  const auto killed = start("flock lock sh -c 'echo held; sleep 100'");
  EXPECT_TRUE(eventually([&] { return killed->out().contains("held"); }));
  EXPECT_NE(execute({"flock", "-n", "lock", "true"}).code, 0);
  killed->signal(SIGKILL);
  EXPECT_EQ(execute({"flock", "-w", "30", "lock", "true"}).code, 0);
}

TEST_F(Sandbox, IfAnyPartOfTheSetUpFailsTheCommandDoesNotStart) {
  const auto without = [&](const std::string& tool) {
    Words words = {"unshare",
                   "-m",
                   "sh",
                   "-ec",
                   "PATH=$PATH:/usr/sbin; mount --bind /bin/false $(command -v " + tool + R"(); exec "$@")",
                   "sh"};
    std::ranges::copy(command_line("run", {"--", "echo", "ran"}), std::back_inserter(words));
    return execute(words);
  };
  EXPECT_THAT(without("nft"), FieldsAre(125, "", HasSubstr("cannot capture")));
  EXPECT_THAT(without("bwrap"), FieldsAre(125, "", HasSubstr("bubblewrap")));
  EXPECT_THAT(sandboxed("echo ran", {"--audit", "/dev/full"}), FieldsAre(125, "", HasSubstr("audit")));
  EXPECT_THAT(sandboxed("echo ran", {"--secret", "UNSET@api.test"}),
              FieldsAre(125, "", HasSubstr("UNSET is not set")));
  project = project.parent_path();
  EXPECT_THAT(sandboxed("echo ran"), FieldsAre(125, "", HasSubstr("project's folder")));
}

TEST_F(Sandbox, NeedsNoRoot) {
  Words words = command_line(
      "run",
      {"--", "sh", "-c", R"(id -u; curl -sS --noproxy "*" -H "X-Api-Key: $API_KEY" https://api.test/)"});
  // When an ordinary user runs the tests, that user is mapped to root and there is no other.
  const bool has_other_users = execute({"chown", "-R", "65534:65534", folder.path()}).code == 0;
  if (has_other_users) {
    copy(program(), words.front() = folder / "postern");
    words.insert(words.begin(), {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"});
    environment["ASAN_OPTIONS"] = "detect_leaks=0";  // that needs ptrace, which the program forbids
  }
  EXPECT_THAT(execute(words), FieldsAre(0, has_other_users ? "65534\nok" : "0\nok", ""));
  EXPECT_EQ(origin.last().header("X-Api-Key"), key);
}

}  // namespace
}  // namespace postern::e2e
