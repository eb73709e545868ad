// What `postern run` does about tool settings, and `postern review`.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "tests/e2e/desk.h"

namespace postern::e2e {
namespace {

using Project = Desk;

TEST_F(Project, TrackedSettingsAreOrdinaryFilesAndOnlyNewContentIsNamed) {
  on_host(
      "mkdir -p .vscode .husky a1/.idea; echo 1 | tee .vscode/tasks.json .husky/pre-commit a1/.idea/x "
      ">.mcp.json");
  make_repository(
      "git switch -qc feat; echo 2 >.vscode/tasks.json; git rm -q .mcp.json; git commit -qam two; git switch "
      "-q main");
  EXPECT_THAT(sandboxed("git switch -q feat && git switch -q main && git merge -q feat"),
              FieldsAre(0, "", ""));
  const Finished done = sandboxed(
      "echo 3 >.husky/pre-commit; git rm -rq a1; echo 3 >.envrc; git add -A; git commit -qm three; git "
      "branch old; git checkout -q feat~ .vscode");
  EXPECT_THAT(done.err, EndsWith("before your tools do:\n  .envrc\n  .husky/pre-commit\n  a1/.idea/x\n"));
  EXPECT_EQ(on_host("git status -s; cat .envrc"), "M  .vscode/tasks.json\n3\n");
}

TEST_F(Project, UntrackedSettingsArePrivateCopiesThatLast) {
  make_repository(
      "mkdir -p .claude x/y/.gemini; echo mine | tee .envrc x/y/.gemini/settings.json "
      ">.claude/settings.local.json; cp -a . ../before");
  const Finished done = sandboxed(
      R"(for f in .envrc .claude/settings.local.json x/y/.gemini/settings.json; do echo own >>$f; rm -f $f; echo x >new; mv new $f; done
    rm new; mv .claude moved; git clean -qfdx; git mv a .claude/a && git mv .claude/a a)");
  EXPECT_THAT(done, FieldsAre(0, "", HasSubstr("yours are as they were")));
  EXPECT_EQ(on_host("diff -r -x .git . ../before"), "");
  EXPECT_EQ(sandboxed("cat .envrc").out, "mine\nown\n");
  EXPECT_THAT(postern("review").out, HasSubstr("     mine\n    +own\n"));
  EXPECT_THAT(postern("review", {"--keep", ".envrc", "--drop", ".claude", "x"}), FieldsAre(0, "", ""));
  EXPECT_EQ(sandboxed("cat .envrc .claude/*").out + waiting_for_review() + read_text(project / ".envrc"),
            "mine\nown\nmine\nmine\nown\n");
}

TEST_F(Project, GitStashesBesideAPrivateCopyAndCommitsItAsItIs) {
  make_repository(
      "mkdir .vscode; echo mine >.vscode/launch.json; git switch -qc up; git commit -qm two --allow-empty; "
      "git switch -q main");
  EXPECT_THAT(
      sandboxed(R"(set -e; echo b | tee a >b; git stash -qu; git clean -qfd; git status -s; git stash pop -q
                git add -A; git commit -qm three; git rebase -q up; git switch -q up; ls -A; git switch -q main)"),
      FieldsAre(0, "?? .vscode/\n.git\n.vscode\na\n", ""));
  EXPECT_EQ(on_host("git status -s; git show :.vscode/launch.json"), "mine\n");
}

TEST_F(Project, NewSettingsAreAnnouncedHeldBackAndGivenToTheNextRun) {
  make_repository();
  write_policy("approvals: {webhook: 'https://hook.test/'}");
  const auto process = start(
      "mkdir -p a1/b/c/d/.codex; echo new | tee .mcp.json >a1/b/c/d/.codex/config.toml; : >.envrc; sleep 100",
      {"--audit", audit_file});
  ASSERT_TRUE(eventually([&] { return process->err().contains("config.toml"); }));
  // The origin lists a request as soon as it has its head.
  EXPECT_TRUE(eventually([&] { return origin.saw(R"("event":"notice")"); }));
  const Process watching(command_line("approvals watch"), environment, project);
  EXPECT_TRUE(eventually([&] { return watching.out().contains(".mcp.json"); }));
  EXPECT_TRUE(exists(project / ".mcp.json"));
  process->signal(SIGTERM);
  EXPECT_THAT(process->wait().err, HasSubstr("drops them:\n  .mcp.json\n  a1/b/c/d/.codex/config.toml\n"));
  EXPECT_THAT(read_text(audit_file), HasSubstr(R"("event":"notice")"));
  EXPECT_EQ(on_host("git clean -qfdx -e .envrc; cp .git/info/exclude ..; ls -A"), ".envrc\n.git\na\n");

  EXPECT_EQ(after_host("test ! -s .mcp.json; git add -A -- . :!.envrc; git diff --cached --exit-code",
                       "cat .mcp.json; echo later >.mcp.json; rm -rf .git/postern; ls .git/postern")
                .out,
            "new\n");
  EXPECT_EQ(on_host("cmp .git/info/exclude ../exclude; ls -A"), ".envrc\n.git\na\n");
  EXPECT_THAT(postern("review").out,
              AllOf(HasSubstr("+later"), ContainsRegex(".mcp.json, held back.*\n.*\n *\\+new")));
  EXPECT_THAT(sandboxed("git add -A; git commit -qm two").err, HasSubstr("tracked settings"));
  EXPECT_EQ(on_host("git status -s; cat .mcp.json; ls .git | grep postern || true") + waiting_for_review(),
            "later\n");
}

TEST_F(Project, WithoutARepositoryTheyGoToAnIgnoredFolderThatTheAgentCannotSee) {
  const std::string secret = fakes.text(24);
  expect_success(after_host("echo export A_KEY=" + secret + " >.envrc", "ln -s ~ .postern"));
  EXPECT_THAT(sandboxed("cat .envrc; grep -r . .postern").out,
              AllOf(HasSubstr("A_KEY="), Not(HasSubstr(secret))));
  EXPECT_EQ(on_host("rm .postern-*; git init -q; git status -s"), "");
  EXPECT_EQ(postern("review", {"--keep", ".envrc"}).code, 0);
  EXPECT_EQ(on_host("ls -A; cat .envrc"), ".envrc\n.git\nexport A_KEY=" + secret + "\n");
}

TEST_F(Project, KeepingOneNeitherOverwritesAnotherNorFollowsALink) {
  make_repository();
  expect_success(sandboxed("mkdir .vscode; echo agent | tee .envrc >.vscode/tasks.json"));
  on_host("echo user >.envrc; ln -s .. .vscode");
  EXPECT_THAT(postern("review", {"--keep", ".vscode"}), FieldsAre(2, "", HasSubstr("a link is in the way")));
  EXPECT_THAT(postern("review", {"--keep", ".envrc", "other"}),
              FieldsAre(2, "", HasSubstr("nothing at other")));
  for (const char* content : {"agent\n", "user\n"}) {
    EXPECT_THAT(postern("review", {"--keep", ".envrc"}), FieldsAre(0, "", HasSubstr("had another .envrc")));
    EXPECT_EQ(read_text(project / ".envrc"), content);
  }
}

TEST_F(Project, AtATerminalThePersonIsAskedFirst) {
  const auto at_terminal = [&](const Words& command, const std::string& replies) {
    std::string line = "exec ";
    for (const std::string& word : command) line += shell_quoted(word) + " ";
    on_host("rm -f ../keys; mkfifo ../keys");
    const Fd keys(open((project / "../keys").c_str(), O_RDWR | O_CLOEXEC));
    Process process({"sh", "-c", R"(exec script -qec "$0" /dev/null <../keys)", line}, environment, project);
    for (size_t asked = 0; asked < replies.size(); ++asked) {
      EXPECT_TRUE(eventually([&] { return split(process.out(), '?').size() > asked + 1; })) << process.out();
      write_all(keys.get(), replies.substr(asked, 1) + "\n");
    }
    return process.wait();
  };
  EXPECT_THAT(
      at_terminal(command_line("run", {"--", "sh", "-c",
                                       R"(printf 'x\033[2J\n' | tee .envrc .mcp.json >.exrc; exit 3)"}),
                  "yn\3"),
      FieldsAre(3, AllOf(HasSubstr("+x%1B[2J"), Not(HasSubstr("\033"))), _));
  EXPECT_EQ(waiting_for_review(), ".exrc\n.mcp.json\n");
  expect_success(at_terminal(command_line("review"), "dk"));
  EXPECT_EQ(on_host("ls -A | wc -l; ls .envrc") + waiting_for_review(), "2\n.envrc\n");
}

TEST_F(Project, NothingThatTheHostDoesEndsTheRunOrIsUndone) {
  policy_file = project / "policy.yaml";
  write_text(project / "token", key);
  write_text(policy_file, "version: 1\ncredentials: {TOKEN: {hosts: api.test, from: {file: token}}}");
  on_host(
      "git init -q; mkdir -p .idea app/.vscode; echo mine | tee .envrc .mcp.json .exrc .idea/a "
      ">app/.vscode/a");
  const Finished done = after_host(
      "cp policy.yaml ..; rm -rf policy.yaml token .git .exrc; git init -q; echo 2 >>.envrc; sed -i '$a 2' "
      ".mcp.json; mv app moved",
      "cat .envrc .mcp.json; for f in .envrc .mcp.json moved/.vscode/a .exrc policy.yaml .git/hooks/x; do "
      "echo planted >$f; done");
  EXPECT_THAT(done,
              FieldsAre(0, "mine\n2\nmine\n2\n", HasSubstr("check that they are yours:\n  .mcp.json\n")));
  EXPECT_EQ(on_host("grep -rl planted . --exclude-dir=postern || cat .envrc .mcp.json moved/.vscode/a"),
            "mine\n2\nmine\n2\nmine\n");
}

TEST_F(Project, WhatTheHostRemovesFromGitsFolderIsNotAtOnceMadeAgainAndNoMaskIsStagedMeanwhile) {
  make_repository("echo mine >.mcp.json; echo TOKEN=" + fakes.github_token() + " >.env");
  EXPECT_EQ(after_host("rm -r .git/info", R"(git add -A; test -e .git/info || echo gone; git ls-files
                       until test -s .git/info/attributes; do sleep .05; done)")
                .out,
            "gone\n.mcp.json\na\n");
}

TEST_F(Project, NoMaskIsStagedBeforePosternHasSeenThatGitsInfoIsGone) {
  make_repository("echo TOKEN=" + fakes.github_token() + " >.env");
  const auto run =
      start("echo ready; while test -e .git/info; do sleep .01; done; git add -A; git ls-files; echo done");
  ASSERT_TRUE(eventually([&] { return run->out().contains("ready"); }));
  kill(run->pid(), SIGSTOP);
  on_host("rm -r .git/info");
  EXPECT_TRUE(eventually([&] { return run->out().contains("done"); }));
  kill(run->pid(), SIGCONT);
  EXPECT_THAT(run->wait().out, EndsWith("ready\na\ndone\n"));
}

TEST_F(Project, AFolderThatIsMovedAwayLeavesNoRightsBehind) {
  on_host("mkdir -p app/.vscode; echo mine >app/.vscode/tasks.json");
  expect_success(sandboxed(
      "mv app old; mkdir -p app/.vscode; cp old/.vscode/* app/.vscode; exec 3>>app/.vscode/tasks.json; sleep "
      ".2; " +
      kCatchUp + "echo planted >&3"));
  EXPECT_EQ(on_host("cat */.vscode/*") + waiting_for_review(), "mine\napp/.vscode/tasks.json\n");
}

TEST_F(Project, ARunBesideAnotherOrAfterACrashTakesNothingForTheUsers) {
  const auto first = start("echo planted >.envrc; echo done; sleep 100");
  ASSERT_TRUE(eventually([&] { return first->out().contains("done"); }));
  EXPECT_EQ(sandboxed("cat .envrc").out + read_text(project / ".envrc"), "planted\nplanted\n");
  on_host(fmt::format("kill -9 $(cat /proc/{0}/task/{0}/children) {0}", first->pid()));
  EXPECT_NE(first->wait().code, 0);
  on_host("flock ../../state/projects/*/running true");
  EXPECT_THAT(sandboxed("true").err, AllOf(HasSubstr("an earlier run has ended"), HasSubstr("  .envrc\n")));
  EXPECT_FALSE(exists(project / ".envrc"));
}

TEST_F(Project, FullDisksLoseNothing) {
  mount_small_disk(state);
  mount_small_disk(project);
  make_repository("echo mine >.mcp.json");
  const auto process = start("echo own >>.mcp.json; echo done; sleep 100");
  ASSERT_TRUE(eventually([&] { return process->out().contains("done"); }));
  fill_disk(state / "filling");
  on_host("(sleep .2; echo user) >.envrc; sed -i '$a 2' .mcp.json; git config user.name b");
  fill_disk(project / "filling");
  process->signal(SIGTERM);
  EXPECT_EQ(process->wait().code, 128 + SIGTERM);
  fill_disk(project / "filling");
  EXPECT_THAT(postern("review", {"--keep", ".mcp.json"}), FieldsAre(2, "", HasSubstr("No space left")));
  EXPECT_EQ(postern("review", {"--keep", ".envrc"}).code, 0);
  EXPECT_EQ(on_host("cat .envrc .mcp.json; ls -A"), "user\nmine\n2\n.envrc\n.git\n.mcp.json\na\nfilling\n");
  EXPECT_THAT(postern("review").out, HasSubstr("+own"));
}

TEST_F(Project, TheStrictGuardKeepsSettingsReadOnlyAndHoldsNewOnesBackAtOnce) {
  write_policy("sandbox: {guard: read-only}");
  write_text(project / ".vscode/tasks.json", "1\n");
  make_repository(
      "git switch -qc feat; echo 2 >.vscode/tasks.json; git commit -qam two; git switch -q main; echo mine "
      ">.envrc");
  const Finished done =
      after_host("git switch -q feat",
                 "for f in .vscode/tasks.json .envrc .vscode/new; do echo planted >$f; done; " + kCatchUp +
                     "cat .envrc .vscode/*; git switch -q main; echo b >a; git commit -qam three");
  EXPECT_EQ(done.out, "mine\n2\n");
  EXPECT_EQ(on_host("git show main:.vscode/tasks.json") + waiting_for_review(), "1\n.vscode/new\n");
  write_policy("sandbox: {guard: none}");
  EXPECT_THAT(sandboxed("true"), FieldsAre(125, "", HasSubstr("`review` or `read-only`")));
}

TEST_F(Project, WhatSandboxWriteOrHideNamesIsLeftAlone) {
  make_repository("mkdir .vscode hidden; echo mine | tee hidden/.envrc >.vscode/a");
  write_policy(
      "sandbox: {write: [home/project, home/project/.vscode, home/project/.claude, home/project/.git/hooks], "
      "hide: home/project/hidden}");
  EXPECT_THAT(sandboxed("mkdir .claude; rm .vscode/a; echo own | tee .vscode/a .claude/a >.git/hooks/x"),
              FieldsAre(0, "", ""));
  EXPECT_EQ(on_host("cat .vscode/a .claude/a .git/hooks/x hidden/.envrc"), "own\nown\nown\nmine\n");
}

TEST_F(Project, ThePolicyIsReadOnlyAndANewOneStaysOnlyIfAccepted) {
  expect_success(sandboxed("echo 'version: 1' >postern.yaml"));
  EXPECT_EQ(waiting_for_review(), "postern.yaml\n");
  expect_success(after_host(fmt::format("echo 'version: 1' >postern.yaml; {} trust --state-dir {}",
                                        program().string(), state.string()),
                            "true"));
  EXPECT_NE(sandboxed("echo x >>postern.yaml || rm postern.yaml").code, 0);
}

// The sample has release 0.1's set-aside folder, and format 1 of the guard's own files.
TEST_F(Project, WhatEarlierReleasesHaveKeptIsReviewed) {
  mount_small_disk(state);
  expect_success(sandboxed("true"));
  on_host(fmt::format(
      R"(tar -xoC .. -f {1}/v1/project.tar; for f in {0}/projects/*; do cp -r ../state/. $f; sed -i "s|PROJECT|$PWD|" $f/baseline $f/copies/*; done
    mv ../store .postern; echo mine >.mcp.json; echo planted >.exrc)",
      state.string(), get_source_path("tests/samples").string()));
  EXPECT_EQ(waiting_for_review(),
            ".claude/settings.json\n.envrc\n.exrc\n.mcp.json\n.vscode/tasks.json\nsub/.git/hooks/x\n");
  EXPECT_EQ(postern("review", {"--keep", ".claude", ".envrc", ".mcp.json", ".vscode", "sub"}).code, 0);
  EXPECT_EQ(on_host("cat .claude/* .envrc .mcp.json .vscode/* sub/.git/hooks/x") + waiting_for_review(),
            "held\nsecond\nchanged\ntasks\nhook\n.exrc\n");
}

TEST_F(Project, AHostSocketInItIsOutOfReach) {
  const Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX};
  (project / "dev.sock").string().copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(
      bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) + listen(listener.get(), 9),
      0);
  on_host("socat -u /dev/null UNIX-CONNECT:dev.sock");
  EXPECT_EQ(sandboxed("socat -u /dev/null UNIX-CONNECT:dev.sock").code, 1);
}

}  // namespace
}  // namespace postern::e2e
