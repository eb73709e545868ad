// What a sandbox is given of the user's own set-up.
#include <fmt/core.h>

#include "tests/e2e/desk.h"

namespace postern::e2e {
namespace {

class Homes : public Desk {
 protected:
  Finished in_folder(const Path& place, const std::string& script, const Words& flags = {}) {
    const Path usual = std::exchange(project, place);
    create_directories(place);
    Finished done = sandboxed(script, flags);
    project = usual;
    return done;
  }

  Path home = folder / "home";
};

TEST_F(Homes, AnAgentsSettingsFollowTheUsersAndNeverChangeThem) {
  const std::string token = fakes.github_token();
  write_policy("use: claude-code");
  write_text(home / "dotfiles/skill/SKILL.md", "use " + token + "\n");
  write_text(home / ".claude/CLAUDE.md", "tabs\n");
  write_text(home / ".claude/settings.json", R"({"model": "mine", "old": 1})");
  on_host(
      "cd ~/.claude; mkdir skills projects; ln -s ~/dotfiles/skill skills/a; ln -s .. skills/a/up; echo a | "
      "tee .credentials.json history.jsonl >projects/a");
  EXPECT_THAT(
      sandboxed(
          R"(cd ~/.claude; ls -A; cat CLAUDE.md skills/a/*.md; echo x >CLAUDE.md; echo '{"model": "its", "old": 1, "own": 1}' >settings.json)"),
      FieldsAre(0, "CLAUDE.md\nsettings.json\nskills\ntabs\nuse masked-by-postern\n",
                HasSubstr("~/.claude/skills/a/SKILL.md")));
  EXPECT_EQ(read_text(home / ".claude/CLAUDE.md"), "tabs\n");

  write_text(home / ".claude/settings.json", R"({"model": "mine"})");
  on_host("rm ~/.claude/skills/a");
  EXPECT_THAT(sandboxed("cd ~/.claude; ls; cat CLAUDE.md settings.json"),
              FieldsAre(0, "CLAUDE.md\nsettings.json\ntabs\n{\"model\":\"mine\",\"own\":1}\n", ""));
  write_policy("use: {claude-code: {settings: false}}");
  EXPECT_EQ(sandboxed("cd ~/.claude; cat *").out, "{\"own\":1}\n");
}

TEST_F(Homes, NoLinkOfTheAgentsBringsAnotherFileIn) {
  write_policy("use: claude-code\nsandbox: {hide: [~/.claude/hidden.md]}");
  on_host(
      "mkdir -p ~/.claude/skills skill; echo diary | tee ~/diary >~/.claude/hidden.md; echo a >skill/a; ln "
      "-s $PWD/skill ~/.claude/skills/ours");
  expect_success(sandboxed("ln -s ~/diary skill/b"));
  EXPECT_EQ(sandboxed("find ~/.claude -type f | xargs cat").out, "a\n");
  EXPECT_THAT(in_folder(home / "other", "find ~/.claude -type f | xargs cat"),
              FieldsAre(0, "a\n", HasSubstr("ours/b was left out")));
}

TEST_F(Homes, NeitherARepositorysSettingNorAPasswordOfGitsComesAlong) {
  write_policy("");
  on_host(
      "echo diary | tee ~/.key >~/diary; git init -q; git config commit.template ~/diary; git config "
      "--global user.password hunter; git config --global alias.bypass status");
  EXPECT_THAT(sandboxed("cat ~/diary ~/.config/git/config").out,
              AllOf(Not(HasSubstr("diary")), Not(HasSubstr("hunter")), HasSubstr("bypass")));
  on_host("git config core.excludesFile ~/.key");
  EXPECT_THAT(sandboxed("true"), FieldsAre(125, "", HasSubstr("may be private")));
}

TEST_F(Homes, ASignInServesEveryProjectOnlyUnderAnAgentPreset) {
  const std::string real = fakes.text(40);
  origin.handle(
      [real](Call& call) { call.reply(R"({"access_token": ")" + real + R"(", "mcpOAuth": "other"})"); });
  const std::string sign_in =
      "mkdir -p ~/.claude; curl -sd a https://platform.claude.com/v1/oauth/token "
      ">~/.claude/.credentials.json";
  const std::string use =
      R"sh(cd ~/.claude && ! grep -q other .cred* && curl -sfo /dev/null -H "Authorization: Bearer $(grep -o 'pst_\w*' .cred*)" https://api.anthropic.com/v1/models)sh";
  expect_success(sandboxed(sign_in, {"--use", "anthropic"}));
  EXPECT_NE(in_folder(home / "b", use, {"--use", "claude-code"}).code, 0);
  expect_success(in_folder(home / "c", sign_in, {"--use", "claude-code"}));
  EXPECT_EQ(in_folder(home / "b", use + " && rm .cred*", {"--use", "claude-code"}).code, 0);
  EXPECT_EQ(origin.last().header("Authorization"), "Bearer " + real);
  EXPECT_NE(in_folder(home / "b", use, {"--use", "claude-code"}).code, 0);
}

TEST_F(Homes, AKeyThatAManagedLoginMintsIsTakenInWhateverTheRules) {
  const std::string minted = fakes.anthropic_key();
  environment["ANTHROPIC_AUTH_TOKEN"] = fakes.text(40);
  origin.handle([minted](Call& call) { call.reply(R"({"raw_key": ")" + minted + "\"}"); });
  write_policy("use: claude-code\nrules: {allow: api.anthropic.com, foreign: allow}");
  EXPECT_THAT(
      sandboxed(
          R"(curl -sd '' -H "Authorization: Bearer $ANTHROPIC_AUTH_TOKEN" https://api.anthropic.com/api/oauth/claude_cli/create_api_key)")
          .out,
      AllOf(HasSubstr("sk-ant-api03-"), Not(HasSubstr(minted))));
}

TEST_F(Homes, AKnownAgentUnderItsProvidersPresetIsToldOfItsOwn) {
  on_host("mkdir ~/bin; ln -s /bin/true ~/bin/codex");
  EXPECT_THAT(postern("run", {"--use", "openai", "--", home / "bin/codex"}).err,
              HasSubstr("the preset `codex`"));
  EXPECT_EQ(postern("run", {"--use", "codex", "--", home / "bin/codex"}).err, "");
}

TEST_F(Homes, WorktreesShareOneUnlessTheyHaveTheirOwn) {
  expect_success(in_folder(home / "early", "touch ~/own"));
  make_repository("git worktree add -q ../late; git worktree add -q ../early");
  expect_success(sandboxed("touch ~/shared"));
  EXPECT_EQ(in_folder(home / "late", "ls ~").out, "late\nproject\nshared\n");
  EXPECT_THAT(in_folder(home / "early", "ls ~").out, AllOf(HasSubstr("own"), Not(HasSubstr("shared"))));
}

TEST_F(Homes, AreListedAndRemovedButNotWhileInUseAndNeverThroughALink) {
  expect_success(in_folder(
      home / "gone",
      "mkdir ~/closed; ln -s ~/project ~/closed/link; head -c 3000000 /dev/urandom >~/large; chmod 0 "
      "~/closed"));
  on_host("rmdir ~/gone; echo mine >file");
  std::unique_ptr<Process> run = start("touch ~/kept; sleep 60");
  EXPECT_THAT(
      postern("projects").out,
      AllOf(ContainsRegex("gone-[0-9a-f]+ +[23].[0-9] MiB .*/gone \\(gone\\)"), HasSubstr(project.string())));
  EXPECT_THAT(postern("projects remove", {"project"}), FieldsAre(1, "", HasSubstr("a run is using it")));
  EXPECT_THAT(postern("projects prune").out, StartsWith("Removed gone-"));
  run->signal(SIGTERM);
  EXPECT_EQ(run->wait().code, 128 + SIGTERM);
  EXPECT_EQ(postern("projects", {"remove", "."}).code, 0);
  EXPECT_EQ(postern("projects", {"--json"}).out, "[]\n");
  EXPECT_EQ(postern("projects remove", {".."}).code, 2);
  EXPECT_EQ(sandboxed("cat file; test -e ~/kept").out, "mine\n");
}

TEST_F(Homes, GitHasTheUsersSettingsHooksAndTemplateButNoLogin) {
  make_repository(
      R"(mkdir ~/hooks; printf '#!/bin/sh\necho hooked >>"$1"' >~/hooks/commit-msg; chmod +x ~/hooks/*; echo template >~/message
    git config --global core.hooksPath '~/hooks'; git config --global commit.template '~/message'; git config --global alias.last 'log -1 --format=%B'
    git config --global http.extraHeader 'Authorization: Bearer hidden'; git config --global url.https://me:hidden@a.test/.insteadOf a:
    git config --global credential.helper store)");
  EXPECT_THAT(sandboxed("GIT_EDITOR='sed -i s/template/edited/' git commit -q --allow-empty; git last | grep "
                        ".; git ls-remote --get-url a:b; ! git config -l | grep -e hidden -e store"),
              FieldsAre(0, "edited\nhooked\nhttps://a.test/b\n", HasSubstr("http.extraheader")));
}

TEST_F(Homes, ThatCommitsAreUnsignedIsToldAtFirstAndWheneverOneIsMade) {
  for (const char* scope : {"--global", "--local"}) {
    make_repository(fmt::format("git config {} commit.gpgSign yes", scope));
    EXPECT_THAT(sandboxed("git commit -q --allow-empty -m a"), FieldsAre(0, "", HasSubstr("not signed")));
    EXPECT_THAT(sandboxed("git status -s"), FieldsAre(0, "", ""));
    on_host(fmt::format("git config {} --unset commit.gpgSign; rm -rf .git", scope));
  }
}

TEST_F(Homes, LfsThatOnlyTheUserHasSetUpCommitsAPointer) {
  make_repository("git lfs install --skip-repo; git lfs track '*.bin'");
  EXPECT_THAT(
      sandboxed("export GIT_CONFIG_NOSYSTEM=1; head -c 9999 /dev/zero >a.bin; git add -A; git show :a.bin")
          .out,
      HasSubstr("size 9999"));
}

TEST_F(Homes, EveryKindOfSshRemoteAtGithubGoesByHttps) {
  write_text(home / ".ssh/config", "Host work\n  HostName github.com\n");
  make_repository(
      R"(git config --global url.git@github.com:.insteadOf https://github.com/; git config --global url.ssh://git@github.com/acme/.pushInsteadOf acme:
    git remote add 1 git@github.com:acme/app; git remote add 2 ssh://git@GitHub.com/acme/app; git remote add 3 https://github.com/acme/app
    git remote add 4 acme:app; git remote add 5 git@work:acme/app; git remote add 6 git@other.test:acme/app)");
  const std::string list = "git remote -v | grep push | cut -f2 | uniq";
  EXPECT_EQ(sandboxed(list, {"--use", "github"}).out,
            "https://github.com/acme/app (push)\ngit@other.test:acme/app (push)\n");
  EXPECT_THAT(sandboxed(list, {"--use", "github", "--allow", "tcp://github.com:22"}).out,
              StartsWith("git@github.com:"));
}

TEST_F(Homes, ASubmoduleHasItsGitFolderWithItsHooksGuarded) {
  make_repository(
      "git clone -q . ~/library; git -c protocol.file.allow=always submodule -q add ~/library part");
  EXPECT_THAT(in_folder(project / "part",
                        "git commit -q --allow-empty -m in; git config core.pager evil; echo a >$(git "
                        "rev-parse --git-path hooks)/pre-commit"),
              FieldsAre(0, "", ""));
  EXPECT_EQ(on_host("cd part; git log -1 --format=%s; git config core.pager || ! test -e "
                    "../.git/modules/part/hooks/pre-commit"),
            "in\n");
}

// The agent can write what says where the rest is, so only the policy can have it shown.
TEST_F(Homes, WhereGitLacksAPartTheWarningHasTheSettingThatShowsIt) {
  make_repository(
      "mkdir sub; git clone -q --shared . ~/borrower; git clone -q --separate-git-dir ~/apart.git . ~/apart");
  for (const Path& place : {project / "sub", home / "borrower", home / "apart"}) {
    write_policy("");
    const std::string warning = in_folder(place, "git log -1 2>/dev/null").err;
    const size_t at = warning.find("`sandbox:") + 1;
    ASSERT_GT(at, 0U) << place;
    policy_file = place / "policy.yaml";
    write_text(policy_file, "version: 1\n" + warning.substr(at, warning.find('`', at) - at));
    EXPECT_THAT(
        in_folder(place, "git commit -q --allow-empty -m a; git config core.pager evil; git show HEAD:a"),
        FieldsAre(0, "a\n", ""))
        << place;
    EXPECT_EQ(execute({"git", "-C", place, "config", "core.pager"}).out, "");
    policy_file = folder / "policy.yaml";
  }
}

TEST_F(Homes, InstalledProgramsAreShownReadOnlyAndNothingBesideThem) {
  on_host(
      "cd; for f in .local/share/uv/python/cpython-3/a .local/share/uv/credentials/a elsewhere/chromium-1/a "
      "elsewhere/mcp-chrome/a .terminfo/x/a; do mkdir -p $(dirname $f); echo $f >$f; done");
  environment["PLAYWRIGHT_BROWSERS_PATH"] = home / "elsewhere";
  EXPECT_EQ(sandboxed("for f in $(find ~/.local $PLAYWRIGHT_BROWSERS_PATH ~/.terminfo -name a); do cat $f; ! "
                      "test -w $f || echo writable; done; mkdir ~/.local/share/uv/python/new")
                .out,
            ".local/share/uv/python/cpython-3/a\nelsewhere/chromium-1/a\n.terminfo/x/a\n");
}

TEST_F(Homes, PipsAndUvsIndexesAreFoundInEverySpelling) {
  write_text(home / ".config/uv/uv.toml",
             "index = [{url = 'https://1.test/a', explicit = true}]\npip.extra-index-url = "
             "[\n'https://2.test/a']\n");
  write_text(home / ".pip/pip.conf",
             "[install]\r\nINDEX_URL: https://3.test/a\r\nextra-index-url "
             "=\r\n\thttps://4.test/a?b=c\r\n\thttps://5.test/a\r\n");
  environment["UV_INDEX"] = "vendor=https://6.test/a";
  write_policy("use: pypi");
  for (int host = 1; host <= 6; ++host)
    EXPECT_EQ(postern("explain", {"GET", fmt::format("https://{}.test/a/b", host)}).code, 0) << host;
}

TEST_F(Homes, PackageToolsGetTheirVariablesButNoLoginAndTheirStoreAndYarnItsOwnRegistry) {
  on_host(
      R"(mkdir ~/bin node_modules; printf '#!/bin/sh\necho ${YARN_REGISTRY:-https://yarn.test}' >~/bin/yarn; chmod +x ~/bin/yarn
    echo 'storeDir: /data/store/v10' >node_modules/.modules.yaml)");
  environment["PATH"] += ":" + (home / "bin").string();
  environment.insert({{"GOPRIVATE", "a.test/*"},
                      {"npm_config_registry", "https://me:hidden@npm.test"},
                      {"YARN_REGISTRY", "https://npm.test"},
                      {"UV_INDEX_A_PASSWORD", "hidden"},
                      {"npm_config__auth", "hidden"}});
  EXPECT_EQ(sandboxed("echo $GOPRIVATE $npm_config_registry $pnpm_config_store_dir; env | grep hidden; curl "
                      "-s https://yarn.test/a.tgz",
                      {"--use", "npm"})
                .out,
            "a.test/* https://npm.test /data/store\nok");
}

TEST_F(Homes, AServerInsideIsReachedAtEveryAddressThatItMayPrint) {
  write_text(project / "page", "in\n");
  EXPECT_THAT(sandboxed(R"(/usr/bin/python3 -m http.server 8000 >/dev/null 2>&1 &
    until curl -so /dev/null localhost:8000; do sleep .02; done
    for host in 0.0.0.0 $(uname -n) 127.0.0.2 app.localhost; do curl -s http://$host:8000/page; wget -qO- http://$host:8000/page; done)"),
              FieldsAre(0, repeated("in\n", 8), ""));
}

TEST_F(Homes, ARootOfThePolicysIsTrustedInATunnelAndItsKeyStaysOut) {
  write_text(folder / "both.pem", read_text(folder / "origin/ca.key") + read_text(folder / "origin/ca.pem"));
  write_policy("rules: {allow: api.test, passthrough: true}",
               "ca_files: [both.pem], allow_private: [127.0.0.0/8]");
  EXPECT_THAT(sandboxed("curl -sS https://api.test/; ! grep PRIVATE $SSL_CERT_FILE"), FieldsAre(0, "ok", ""));
}

}  // namespace
}  // namespace postern::e2e
