// What `postern run` does about git's hooks, configuration and worktrees.
#include <fmt/core.h>

#include <csignal>

#include "tests/e2e/desk.h"

namespace postern::e2e {
namespace {

using GitGuard = Desk;

TEST_F(GitGuard, OrdinaryGitWorkGoesWellAndLeavesNoLitter) {
  on_host("git init -q; git init -q --bare ../../app.git; echo 1 >a; git add a; git commit -qm one");
  origin.handle(git_handler(folder.path(), basic("agent", key)));
  const std::string config = read_text(project / ".git/config");
  const Finished done = sandboxed(
      R"(set -e; git remote add origin "https://agent:$API_KEY@api.test/app.git"; git push -qu origin main
    git switch -qc work origin/main; git branch -m work better; echo 2 >a; git stash -q; git stash pop -q; git commit -qam two
    git worktree add -q side; git -C side commit -qm three --allow-empty; git worktree remove side; git branch -qD side; git gc -q; git status -s)");
  EXPECT_THAT(done, FieldsAre(0, "", ""));
  EXPECT_THAT(sandboxed("git push -q origin better; git rev-parse --abbrev-ref main@{u}"),
              FieldsAre(0, "origin/main\n", ""));
  EXPECT_EQ(read_text(project / ".git/config"), config);
  EXPECT_EQ(on_host("ls -A; git log --format=%s"), ".git\na\ntwo\none\n");
}

TEST_F(GitGuard, ALinkedWorktreeCanCommitButAMadeUpOneShowsNothing) {
  on_host(
      "git init -q; git commit -qm one --allow-empty; git worktree add -q ../side; mkdir ../fake; cp "
      "../side/.git ../fake");
  const Path main = std::exchange(project, project.parent_path() / "side");
  EXPECT_EQ(sandboxed("git commit -qm two --allow-empty && touch ../project/.git/hooks/x").code, 0);
  EXPECT_FALSE(exists(main / ".git/hooks/x"));
  EXPECT_EQ(on_host("git log --format=%s"), "two\none\n");
  project = main.parent_path() / "fake";
  EXPECT_EQ(sandboxed("test -e ../project/.git/HEAD").code, 1);
}

TEST_F(GitGuard, HooksAndConfigurationWorkInsideAndNeverReachTheHost) {
  make_repository(
      R"(git init -q vendor/lib; rm -r vendor/lib/.git/hooks; mkdir tools; echo '#' | tee tools/hook >local.cfg
    ln -s ../../tools/hook .git/hooks/pre-push; git config include.path ../local.cfg; cp -a . ../before)");
  const Finished done = sandboxed(
      R"(for f in .git/hooks/pre-commit .git/hooks/pre-push vendor/lib/.git/hooks/pre-commit; do echo 'echo planted' >$f; chmod +x $f; done
    echo '#planted' >>local.cfg; git config alias.x '!planted'; git -C vendor/lib config core.pager planted
    for d in .git vendor/lib/.git; do mv $d moved; done; git commit -qm two --allow-empty 2>&1)");
  EXPECT_EQ(done.out, "planted\n");
  EXPECT_EQ(on_host("grep -rl planted . || true; diff -r vendor ../before/vendor"), "");
  EXPECT_EQ(sandboxed("git commit -qm three --allow-empty 2>&1; git config alias.x").out,
            "planted\n!planted\n");
}

TEST_F(GitGuard, HuskyInstallsWhetherTheHostHasDoneSoOrNot) {
  write_text(project / ".husky/pre-commit", "echo ran\n");
  make_repository();
  const std::string install =
      R"(set -e; git config core.hooksPath .husky/_; rm -f .husky/_/husky.sh; mkdir -p .husky/_; cd .husky/_; echo '*' >.gitignore
    echo "# $0" >husky.sh; echo 'sh .husky/pre-commit' >pre-commit; chmod +x pre-commit; cd ../..; )";
  for (const char* on_hosts_side : {"pre-commit\n", "_\npre-commit\n"}) {
    EXPECT_THAT(sandboxed(install + "echo planted >.husky/_/post-merge; git commit -qm two --allow-empty"),
                FieldsAre(0, "", "ran\n"));
    EXPECT_EQ(on_host("ls .husky; grep -rl planted . || true"), on_hosts_side);
    on_host(install);
  }
}

TEST_F(GitGuard, TheHostsChangesComeInAndStay) {
  make_repository("rm -r .git/hooks; git config core.editor mine");
  const auto process = start(
      "git remote add own a:b; echo added; until git config user.name | grep -q b; do sleep .01; done; " +
      kCatchUp + "git remote; git commit -qm two --allow-empty 2>&1");
  ASSERT_TRUE(eventually([&] { return process->out().contains("added"); }));
  on_host(
      "mkdir -p .git/hooks; echo 'echo hook' >.git/hooks/pre-commit; chmod +x .git/hooks/*; git config "
      "alias.x '!x'; git config user.name b");
  EXPECT_THAT(process->wait(),
              FieldsAre(0, "ready\nadded\nown\nhook\n", HasSubstr("were added to .git/config")));
  EXPECT_EQ(on_host("git config core.editor; git config alias.x; git remote; ls .git/hooks"),
            "mine\n!x\npre-commit\n");
}

TEST_F(GitGuard, ANestedRepositoryKeepsOnlyInertSettings) {
  make_repository();
  const Path marker = folder / "executed";
  expect_success(sandboxed(fmt::format(
      R"(set -e; git init -q sub; git -C sub commit -qm one --allow-empty; git add sub 2>/dev/null; cd sub
    git config --file .git/true core.fsmonitor 'touch {0}; false'; git config include.path true
    git config future.setting on; git remote add origin https://api.test/data; git config remote.origin.promisor true
    git remote add parent "${{PWD%/*}}/."; git config branch.a.remote parent; git config branch.b.remote undefined
    git remote add home {1}/projects; git remote add relative ../; git remote add process /proc/self/cwd
    ln -s {1}/projects link; git remote add link "$PWD/link")",
      marker.string(), state.string())));
  on_host("git status");
  EXPECT_FALSE(exists(marker));
  EXPECT_EQ(on_host("git -C sub config --local --get-regexp 'include|future|url|promisor|^branch'"),
            "remote.origin.url https://api.test/data\nremote.parent.url " + project.string() +
                "/.\nbranch.a.remote parent\n");
  EXPECT_EQ(waiting_for_review(), "sub/.git/config\n");
}

TEST_F(GitGuard, ARepositoryMadeInsideLosesOnlyWhatWouldRunCode) {
  make_repository("echo b >a; git commit -qam two; git config uploadpack.allowFilter true");
  const Finished done = sandboxed(
      R"(git clone -q --filter=blob:none file://$PWD sub; cd sub; git config core.fsmonitor planted; git config rerere.enabled true
    echo planted >.git/hooks/post-checkout; cd ..; git -c protocol.file.allow=always submodule -q add ./ module; git worktree add -q side
    git init -q --bare ~/planted; mkdir far; echo "gitdir: $HOME/planted" >far/.git
    echo planted | tee .git/worktrees/side/commondir >.git/commondir; )" +
      kCatchUp + "! test -e .git/commondir");
  EXPECT_THAT(done, FieldsAre(0, "", HasSubstr("  sub/.git/config\n")));
  EXPECT_EQ(on_host("grep -rl planted . --exclude-dir=postern || true; git -C sub fsck; git -C sub config "
                    "rerere.enabled; git -C side status -s; git -C module status -s"),
            "true\n");
  EXPECT_EQ(waiting_for_review(),
            ".git/commondir\n.git/worktrees/side/commondir\nfar/.git\nsub/.git/config\nsub/.git/hooks/"
            "post-checkout\n");
}

TEST_F(GitGuard, OneThatIsOnlySweptKeepsWhatItHadBefore) {
  on_host(
      "git init -q --bare bare.git; git -C bare.git config core.editor mine; echo mine "
      ">bare.git/hooks/update");
  expect_success(
      sandboxed("git -C bare.git config core.pager planted; echo planted >bare.git/hooks/post-receive"));
  EXPECT_EQ(
      on_host(
          "git -C bare.git config core.editor; cat bare.git/hooks/update; grep -rl planted bare.git || true"),
      "mine\nmine\n");
}

TEST_F(GitGuard, NeitherAMissingHookFolderNorADeepOrClosedOneIsAWayRound) {
  on_host("git init -q; mkdir tools; git config core.hooksPath tools/hooks; git config include.path local");
  expect_success(sandboxed(
      R"(mkdir tools/hooks; echo '#planted' | tee tools/hooks/pre-commit .git/local; git init -q sub; git -C sub config core.fsmonitor planted; chmod 0 sub
    for n in $(seq 30); do mkdir $(printf %0200d 0) && cd -P 0* || break; done; echo '#planted' >.envrc)"));
  EXPECT_EQ(on_host("grep -rl planted . --exclude-dir=postern || true"), "");
  EXPECT_EQ(sandboxed("true").code, 0);
}

TEST_F(GitGuard, AskingGitAboutTheAgentsRepositoryRunsNothing) {
  expect_success(sandboxed(
      fmt::format(
          R"(git init -q sub; cd sub; echo 1 >.envrc; git add .envrc; git commit -qm one; echo '* filter=x diff=x' >.gitattributes
    for k in core.fsmonitor filter.x.clean diff.x.textconv core.pager; do git config $k 'touch {}'; done; echo 2 >.envrc; echo K={} >.env; )",
          (folder / "ran").string(), fakes.github_token()) +
      kCatchUp));
  EXPECT_FALSE(exists(folder / "ran"));
}

TEST_F(GitGuard, WorktreesOutsideSurvivePruneAndGc) {
  make_repository("git worktree add -q ../old");
  EXPECT_THAT(after_host("git worktree add -q ../new; cd ../new; echo b >b; git add b",
                         "git worktree prune && git gc -q --prune=now"),
              FieldsAre(0, "", ""));
  EXPECT_EQ(on_host("git -C ../old status -s; git -C ../new status -s; git -C ../new show :b"), "A  b\nb\n");
}

TEST_F(GitGuard, TheUsersIgnoreAndAttributesFilesHoldInside) {
  make_repository(
      "echo '*.log' >~/ignored; git config --global core.excludesFile '~/ignored'; mkdir -p ~/.config/git; "
      "echo '* text' >~/.config/git/attributes");
  EXPECT_EQ(
      sandboxed(
          R"(printf 'b\r\n' | tee b.log >b; git add -A; git ls-files; git cat-file -s :b; echo own >>~/.config/git/ignore)")
          .out,
      "a\nb\n2\n");
  on_host("echo '*.tmp' >~/local; git config core.excludesFile '~/local'");
  EXPECT_EQ(sandboxed("git check-ignore b.log b.tmp; tail -n1 ~/.config/git/ignore").out, "b.tmp\nown\n");
}

TEST_F(GitGuard, ARebaseThatWouldRunCommandsIsNamed) {
  make_repository("git commit -qm two --allow-empty");
  EXPECT_THAT(sandboxed("git rebase -q -x false -x planted HEAD~").err,
              HasSubstr("  .git/rebase-merge/git-rebase-todo\n"));
}

TEST_F(GitGuard, TheSweepComesEvenIfPosternIsKilled) {
  const auto process = start("git init -q; echo x >.git/hooks/pre-commit; echo planted; sleep 100");
  ASSERT_TRUE(eventually([&] { return process->out().contains("planted"); }));
  process->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return process->err().contains(".git/hooks/pre-commit"); }));
  EXPECT_FALSE(exists(project / ".git/hooks/pre-commit"));
}

TEST_F(GitGuard, TheHostMayRemoveAFolderOfSettings) {
  make_repository("mkdir .vscode .idea; echo {} | tee .vscode/a.json >.idea/b.xml");
  const Finished done =
      after_host("rm -r .vscode; echo API_SECRET=" + fakes.text(30) + "7 >.env; git config a.b c",
                 "mv .idea old 2>&- || echo pinned");
  EXPECT_THAT(done, FieldsAre(0, "pinned\n", _));
  EXPECT_EQ(after_host("git clean -fdxq", "echo alive").out, "alive\n");
}

TEST_F(GitGuard, AMaskThatMovesWithItsFolderIsNeverCommitted) {
  const std::string text = "API_SECRET=" + fakes.text(30) + "7\n";
  write_text(project / "tracked/.env", text);
  make_repository("mkdir loose; echo a >loose/a; sed s/SECRET/TOKEN/ tracked/.env >loose/.env");
  expect_success(sandboxed("mv tracked one; mv loose two; git add -A; " + kCatchUp +
                           "git add -A; git commit -qm moved"));
  EXPECT_EQ(on_host("git ls-files; git show HEAD:one/.env"), "a\none/.env\ntwo/a\n" + text);
}

TEST_F(GitGuard, StagingASettingDoesNotGiveItAway) {
  make_repository("echo mine >.envrc");
  for (const char* script : {"git reset -q; git clean -fdq", "git reset -q --hard",
                             "git stash -q; git stash pop -q; git reset -q; echo agents >.envrc"}) {
    expect_success(sandboxed(std::string("git add -A; ") + script));
    EXPECT_EQ(read_text(project / ".envrc"), "mine\n") << script;
  }
  EXPECT_EQ(waiting_for_review(), ".envrc\n");
}

TEST_F(GitGuard, ACheckoutOverAnIgnoredSettingIsNotUndone) {
  make_repository(
      "git switch -qc team; echo team >.mcp.json; git add -A; git commit -qm team; git switch -q main; echo "
      ".mcp.json >.git/info/exclude; echo mine >.mcp.json");
  expect_success(sandboxed("git checkout -q team; echo b >a; git commit -qam two"));
  EXPECT_EQ(on_host("git show HEAD:.mcp.json HEAD:a; cat .mcp.json"), "team\nb\nmine\n");
}

TEST_F(GitGuard, AFilteredFetchLeavesTheRepositoryWhole) {
  make_repository(
      "git clone -q . up; git remote add origin file://$PWD/up; cd up; git config uploadpack.allowFilter "
      "true; echo b >b; git add b; git commit -qm b");
  EXPECT_EQ(sandboxed("git fetch -q --filter=blob:none origin").code, 0);
  EXPECT_EQ(on_host("git fsck --no-dangling; git gc -q; git merge -q origin/main; cat b"), "b\n");
}

TEST_F(GitGuard, TheUsersFiltersHoldInside) {
  make_repository("git config --global filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' >.gitattributes");
  EXPECT_EQ(sandboxed("echo x >b.up; git add -A; git show :b.up").out, "X\n");
}

TEST_F(GitGuard, WhatIsHeldBackOutlastsItsWorktree) {
  make_repository("git worktree add -q ../side");
  const Path main = std::exchange(project, project.parent_path() / "side");
  expect_success(sandboxed("echo held >.envrc; mkdir -p docs/hooks; ln -s docs .github"));
  EXPECT_EQ(waiting_for_review(), ".envrc\n.github\n");
  project = main;
  on_host("git worktree remove ../side; git worktree add -q ../side");
  project = main.parent_path() / "side";
  EXPECT_EQ(waiting_for_review(), ".envrc\n.github\n");
}

}  // namespace
}  // namespace postern::e2e
