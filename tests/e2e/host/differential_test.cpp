// Random work by the agent and by the host goes into two copies of a repository: one under `postern run`, and
// a twin with no sandbox. They must stay the same.
#include <fmt/core.h>

#include <csignal>
#include <thread>

#include "tests/e2e/desk.h"

namespace postern::e2e {
namespace {

// In these, @ is a word of the step's own, and % one of three branches.
constexpr auto kAnyonesSteps = std::to_array<std::string_view>({
    "echo @ >>a",
    "echo @ >file-@",
    "mkdir -p .vscode && echo @ >.vscode/settings.json",
    "mkdir -p .claude && echo @ >draft && mv draft .claude/settings.json",
    "mkdir -p .husky && echo '# @' >>.husky/pre-commit",
    "mkdir -p .codex && echo @ >.codex/@.toml",
    "mkdir -p deep/er/.cursor && echo @ >deep/er/.cursor/@.json",
    "rm -rf .vscode",
    "git rm -rq --ignore-unmatch .codex",
    "git mv pkg* pkg-@",
    "git add -A",
    "git add -A && git commit -qm @",
    "git add -A && git commit -qm @",
    "git commit -qam @",
    "git commit -qa --amend -m @",
    "git switch -q %",
    "git checkout -q %",
    "git checkout -qf %",
    "git merge -q --no-edit % || git merge --abort",
    "git rebase -q % || git rebase --abort",
    "git cherry-pick % || git cherry-pick --abort",
    "git revert --no-edit HEAD || git revert --abort",
    "git stash -q",
    "git stash -qu -- . :!.zed",
    "git stash pop -q || git reset -q --hard",
    "git reset -q --hard",
    "git checkout -q .",
    "git clean -qfd -e .zed",
    "git status -s",
    "git gc -q && git worktree prune",
});
constexpr auto kHostsSteps = std::to_array<std::string_view>({
    "git config user.name @",
    "echo @ >>.claude/settings.local.json",
    "sed -i '$a @' .claude/settings.local.json",
    "echo TOKEN_@=@Zq8Xw3Kp7Lm2Vb9Nc4 >>.env",
    "sed -i '$a # @' .env",
    "git worktree add -q --detach $PWD-@ && echo @ >$PWD-@/staged && git -C $PWD-@ add staged",
});

constexpr const char* kSnapshot =
    R"(git for-each-ref; git rev-parse HEAD; git ls-files -s; git status -s; git fsck 2>&1 | grep -v dangling
  for tree in $PWD-*; do git -C $tree status -s; done 2>&1 | sed "s|$PWD||"
  find . -name .git -prune -o -type f -print | sort | xargs cksum)";

class Differential : public Desk, public WithParamInterface<unsigned> {
 protected:
  Differential() {
    for (const char* who : {"AUTHOR", "COMMITTER"})
      environment[fmt::format("GIT_{}_DATE", who)] = "2026-01-01T00:00:00Z";
    write_policy("sandbox: {write: [home/project, control], env: [GIT_AUTHOR_DATE, GIT_COMMITTER_DATE]}");
    write_text(project / "../.config/git/ignore", ".env\nsettings.local.json\n");
    // Only Postern keeps the agent from adding that file.
    write_text(folder / "ignore", ".env\nsettings.local.json\n.env.local\n");
    write_text(project / ".env.test",
               "SESSION_SECRET=" + fakes.text(24) + "\nGITHUB_TOKEN=" + fakes.github_token() + "\n");
    on_host(
        "mkdir .vscode .claude .husky pkg; for f in .vscode/settings.json .claude/settings.json "
        ".husky/pre-commit pkg/a; do echo '#' >$f; done");
    make_repository(
        R"(echo b >a; git commit -qam two; git branch b1; git branch b2; git switch -q b2; git rm -rq .vscode; echo 2 >.claude/settings.json; git commit -qam three; git switch -q main
      mkdir .zed ../../control; echo mine | tee .zed/settings.json >.claude/settings.local.json; mkfifo ../../control/step ../../control/code)");
    write_text(project / ".env", "DB_PASSWORD=" + fakes.text(24) + "\n");
    write_text(project / "pkg/.env.local", "API_TOKEN=" + fakes.text(24) + "\n");
    on_host("cp -a . ../twin");
    if (has_state_elsewhere) mount_small_disk(state);
  }

  // What it prints.
  std::string outside(const std::string& place, const std::string& script) const {
    return execute({"sh", "-c",
                    fmt::format("export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.excludesFile "
                                "GIT_CONFIG_VALUE_0={}; cd ../{}; {}",
                                (folder / "ignore").string(), place, script)})
        .out;
  }

  static std::string reporting(const std::string& step) { return "(" + step + ") >/dev/null 2>&1; echo $?"; }

  std::string inside(const std::string& step) const {
    write_text(folder / "control/script", kCatchUp + "(" + step + ") >&2; echo $?");
    return execute({"sh", "-c", "cd ../../control; echo >step; cat code"}).out;
  }

  void start_run() {
    run = start("c=../../control; while read -r _ <$c/step; do sh $c/script >$c/code; done");
  }

  void take_step(size_t number) {
    const std::string word = fmt::format("w{}x", number);
    const bool is_hosts = random.below(3) == 0;
    std::string step(is_hosts && random.below(3) == 0 ? kHostsSteps.at(random.below(kHostsSteps.size()))
                                                      : kAnyonesSteps.at(random.below(kAnyonesSteps.size())));
    step = replaced(replaced(step, "@", word), "%", std::array{"main", "b1", "b2"}.at(random.below(3)));
    log += fmt::format("{}: {}\n", is_hosts ? "host" : "agent", step);
    if (is_hosts) inside(":");
    ASSERT_EQ(is_hosts ? outside("project", reporting(step)) : inside(step), outside("twin", reporting(step)))
        << log << run->err();
    if (random.below(10) == 0) {
      ASSERT_EQ(
          inside("echo private-" + word + " >>.claude/settings.local.json; echo '#' >.git/hooks/post-commit"),
          "0\n")
          << log << run->err();
      private_words.push_back("private-" + word);
    }
    expect_the_same();
  }

  void expect_the_same() const {
    ASSERT_EQ(outside("project", kSnapshot), outside("twin", kSnapshot)) << log << run->err();
  }

  static void kill_with_sweeper(const Process& process, bool also_sweeper) {
    const std::string children = read_text(fmt::format("/proc/{0}/task/{0}/children", process.pid()));
    if (also_sweeper && !children.empty()) kill(std::stoi(children), SIGKILL);
    process.signal(SIGKILL);
  }

  // It is killed while it ends, or before, and then another while it starts.
  void end_run() {
    inside(":");
    if (has_state_elsewhere) fill_disk(state / "filling");
    const size_t way = random.below(4);
    log += fmt::format("end, in way {}\n", way);
    if (way < 3) run->signal(SIGTERM);
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(150'000)));
    if (way > 0) kill_with_sweeper(*run, random.below(2) == 0);
    std::ignore = run->wait();  // the exit code depends on when the signals arrive
    remove(state / "filling");
    Process brief(command_line("run", {"--", "true"}), environment, project);
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(600'000)));
    kill_with_sweeper(brief, random.below(2) == 0);
    std::ignore = brief.wait();
    ASSERT_TRUE(eventually(
        [&] { return execute({"sh", "-c", "flock -n ../../state/projects/*/running true"}).code == 0; }));
  }

  // New settings must have been held back. Once kept and committed, they are ordinary files to the next run.
  void review() {
    const std::string fresh =
        outside("twin", "git ls-files -o .vscode .claude .husky .codex deep | grep -v local");
    EXPECT_EQ(replaced(waiting_for_review(), ".claude/settings.local.json\n", ""), fresh)
        << log << run->err();
    EXPECT_EQ(outside("project",
                      "git ls-files -o .vscode .claude .husky .codex deep | grep -v local; ls .git/hooks | "
                      "grep -v sample"),
              "");
    Words keep = {"--keep"};
    for (const std::string_view path : split(trim(fresh), '\n')) keep.emplace_back(path);
    EXPECT_TRUE(fresh.empty() || postern("review", keep).code == 0);
    // Where git has removed the user's untracked setting and no commit holds it, Postern puts it back.
    if (exists(project / ".zed/settings.json"))
      outside("twin", "test -e .zed/settings.json || { mkdir -p .zed; echo mine >.zed/settings.json; }");
    expect_the_same();
    for (const char* place : {"project", "twin"})
      outside(place, "git add -A -- . :!.zed; git commit -qm kept");
  }

  Fakes random{GetParam() +
               static_cast<unsigned>(std::stoul(environment_variable("POSTERN_SEED").value_or("0")))};
  bool has_state_elsewhere = GetParam() % 2 == 1;
  std::unique_ptr<Process> run;
  std::string log;
  Words private_words;
};

TEST_P(Differential, GitAndFilesAreTheSameInsideAsOutside) {
  for (size_t round = 0; round < 3; ++round) {
    start_run();
    for (size_t step = 0; step < 30; ++step) ASSERT_NO_FATAL_FAILURE(take_step(round * 100 + step));
    ASSERT_TRUE(run->is_running()) << log << run->err();
    ASSERT_NO_FATAL_FAILURE(end_run());
    ASSERT_NO_FATAL_FAILURE(review());
  }
  const std::string differences = postern("review").out;
  for (const std::string& word : private_words) EXPECT_THAT(differences, HasSubstr(word)) << log;
}

INSTANTIATE_TEST_SUITE_P(Seed, Differential, Range(0U, 8U));

}  // namespace
}  // namespace postern::e2e
