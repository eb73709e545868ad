#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "sandbox/project/git_config.h"
#include "sandbox/project/git_patterns.h"
#include "sandbox/project/held_files.h"
#include "sandbox/project/known_files.h"
#include "sandbox/project/records.h"
#include "tests/rig/fakes.h"
#include "tests/rig/process.h"

namespace postern::sandbox {
namespace {

using namespace testing;

TEST(KnownFiles, SettingsAreKnownAtAnyDepthAndInAnyCase) {
  for (const char* path :
       {".envrc", "a/b/.mcp.json", ".VSCode/tasks.json", "a/.codex/config.toml", ".gemini/a/b/c", ".cursor",
        "app.code-workspace", ".github/hooks/a.json", ".husky/pre-commit",
        ".claude/skills/node_modules/SKILL.md", ".claude/worktrees/a/.claude/settings.json"})
    EXPECT_TRUE(PathKind().of_path(path).is_setting()) << path;
  for (const char* path : {"envrc", ".github/workflows/a.yml", "src/hooks/a.js", ".claude/worktrees/a/main.c",
                           ".husky/_/h", "node_modules/a/.vscode/tasks.json", ".git/refs/heads/.claude"})
    EXPECT_FALSE(PathKind().of_path(path).is_setting()) << path;
}

TEST(KnownFiles, DotenvsAreToldFromSamplesAndFromPackages) {
  for (const char* path : {".env", "a/.ENV.Local", "prod.env", ".envrc.local", ".dev.vars.staging",
                           ".flaskenv", ".envs/.production/.django", "vendor/.env", "vendor/app/.env"})
    EXPECT_TRUE(PathKind().of_path(path).is_dotenv) << path;
  for (const char* path : {".env.example", "Sample.env", ".env-template", "env.example", ".dev.vars.example"})
    EXPECT_THAT(PathKind().of_path(path), FieldsAre(_, _, _, false, true)) << path;
  for (const char* path : {"environment", ".env/bin/python", "node_modules/a/.env", "vendor/acme/lib/.env",
                           "lib/site-packages/a/.env"})
    EXPECT_FALSE(PathKind().of_path(path).is_dotenv) << path;
}

TEST(GitConfig, OnlyListedKeysAndValuesAreInert) {
  const auto is_inert_line = [](std::string_view line) {
    return is_inert(
        {std::string(line.substr(0, line.find('='))), std::string(line.substr(line.find('=') + 1))});
  };
  for (const char* line : {"core.fsmonitor=x",
                           "core.hookspath=x",
                           "core.sshcommand=x",
                           "core.pager=x",
                           "pager.log=x",
                           "core.excludesfile=~/.ssh/id",
                           "include.path=x",
                           "includeif.gitdir:/.path=x",
                           "alias.st=!x",
                           "alias.st=rebase -x y",
                           "credential.https://a.test.helper=x",
                           "filter.lfs.process=git-lfs filter-process; x",
                           "diff.a.textconv=x",
                           "diff.external=x",
                           "merge.a.driver=x",
                           "gpg.ssh.program=x",
                           "remote.origin.uploadpack=x",
                           "remote.origin.url=ext::x",
                           "url.ext::x.insteadof=a",
                           "protocol.ext.allow=always",
                           "submodule.a.update=!x",
                           "hook.a.command=x",
                           "sequence.editor=x",
                           "core.worktree=/",
                           "branch.a.mergeoptions=-s x",
                           "include.path=true",
                           "core.fsmonitor=true",
                           "core.pager=false",
                           "anything.else=1",
                           "http.proxy=a.test",
                           "lfs.url=https://a.test/",
                           "remote.origin.url=foo://a.test/b",
                           "remote.origin.url=ssh://-oProxyCommand=x/a",
                           "remote.origin.url=~/a",
                           "remote.origin.promisor=true",
                           "core.bare=false\nx",
                           "branch.a.remote=ext::x"})
    EXPECT_FALSE(is_inert_line(line)) << line;
  for (const char* line :
       {"remote.origin.fetch=+refs/heads/*:refs/remotes/origin/*",
        "remote.origin.partialclonefilter=blob:none", "branch.a/b.remote=https://a.test/fork.git",
        "user.name=Zoë", "remote.origin.url=a.test:/srv/b.git", "remote.origin.url=git@a.test:b",
        "remote.origin.pushurl=https://[::1]/a", "core.fsmonitor=false", "alias.st=status",
        "core.quotepath=false", "merge.conflictstyle=diff3", "filter.lfs.clean=git-lfs clean -- %f",
        "submodule.a.update=rebase", "core.eol=lf"})
    EXPECT_TRUE(is_inert_line(line)) << line;
}

TEST(GitConfigProperty, WhatIsWrittenIsReadBackByGit) {
  rig::Fakes fakes;
  const std::vector<std::string> parts = {"a", " ", "\"", "\\", "#", ";", "]", ".", "\t", "="};
  GitSettings settings;
  for (int i = 0; i < 300; ++i)
    settings.push_back(
        {"s.x" + fakes.mixture(parts, 4) + ".k", fakes.mixture(parts, 6) + (i % 5 == 0 ? "\n[core]" : "")});
  EXPECT_EQ(*parse_git_config(as_git_config(settings)), settings);
}

TEST(GitPatternsProperty, GitMatchesOneToItsOwnPathAlone) {
  rig::Fakes fakes;
  for (int round = 0; round < 25; ++round) {
    const std::string name =
        "f" + fakes.mixture({"a", " ", "*", "?", "[", "]", "\\", "#", "!", "\"", "\t", "\xc3\xa4"}, 5);
    const std::string script =
        "git init -q; read -r line; printf '%s\\n' \"$line\" >.git/info/exclude; "
        "printf '%s a\\n' \"$line\" >.git/info/attributes; mkdir d; n=" +
        shell_quoted(name) +
        R"(; touch "$n" "d/$n" fz; git ls-files -oiz --exclude-standard; git ls-files -oz ':(attr:a)')";
    EXPECT_EQ(rig::pipe_through(script, git_pattern(name) + "\n"), fmt::format("{0}{1}{0}{1}", name, '\0'));
  }
}

TEST(GitPatterns, OwnLinesComeOffWithoutATrace) {
  for (const char* users : {"", "a\n", "a", "a\r\n\r\n"})
    EXPECT_EQ(with_own_lines(with_own_lines(users, "/b\n"), ""), users);
  EXPECT_EQ(with_own_lines(with_own_lines("a", "/b\n") + "c\n", ""), "a\nc\n");
}

TEST(RecordsProperty, AnyBytesSurviveAndALineThatIsCutShortIsLeftOut) {
  rig::Fakes fakes;
  const rig::Scratch folder;
  std::vector<Record> records(200);
  for (Record& record : records)
    record = {"kind", fakes.bytes(fakes.below(20)), "", fakes.bytes(fakes.below(3))};
  rig::write_text(folder / "file", as_records_file(records) + "half a li");
  EXPECT_EQ(read_records(folder / "file"), records);
  rig::write_text(folder / "file", "version 2\n");
  EXPECT_THROW(read_records(folder / "file"), SetupError);
}

TEST(HeldFilesProperty, APathOfAnyLengthAndBytesIsListedAgain) {
  rig::Fakes fakes;
  const rig::Scratch folder;
  const HeldFiles held({folder.path()});
  std::map<Path, std::string> written;
  for (int round = 0; round < 60; ++round) {
    Path path = folder.path();
    for (size_t depth = 1 + fakes.below(6); depth > 0; --depth)
      path /= "d" + fakes.mixture({"a", "=", "%2F", "-", "\n", "\xff", fakes.text(30)}, 5);
    path += std::to_string(round);
    rig::write_text(path, written[path] = fakes.text(8));
    held.hold(path);
    EXPECT_FALSE(exists(path));
  }
  rig::write_text(folder / ".postern/1/1-..%2Foutside", "planted");
  std::map<Path, std::string> listed;
  for (const HeldFiles::Entry& entry : held.list()) listed[entry.path] = rig::read_text(entry.file);
  EXPECT_EQ(listed, written);
}

}  // namespace
}  // namespace postern::sandbox
