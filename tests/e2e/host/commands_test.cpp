// The commands that move no traffic, and what users have stored.
#include <list>

#include "base/crypto.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

using Commands = World;

TEST_F(Commands, CheckRunsThePolicysTestsWithoutSecrets) {
  environment.erase("API_KEY");
  write_policy(std::string(kUsualPolicy) + "tests: [allow: GET https://api.test/, deny: drop.test]");
  EXPECT_THAT(postern("check"), FieldsAre(0, HasSubstr("2 tests passed"), ""));
  write_policy("rules: [allow: '*']\ntests:\n  - deny: POST https://drop.test/");
  EXPECT_THAT(postern("check"),
              FieldsAre(1, _, AllOf(HasSubstr("policy.yaml:4: the test"), HasSubstr("warning: "))));
  write_policy("rulez: []");
  EXPECT_THAT(postern("check"),
              FieldsAre(2, "", HasSubstr("policy.yaml:2: unknown key `rulez`; did you mean `rules`?")));
}

TEST_F(Commands, ExplainDecidesWithoutTheNetwork) {
  write_policy("rules: [allow: api.test, deny: DELETE api.test]", "");
  EXPECT_THAT(postern("explain", {"get", "api.test/x"}),
              FieldsAre(0, StartsWith("allow\n  rule: allow: api.test ("), ""));
  const Finished denied = postern("explain", {"--json", "DELETE", "https://api.test/"});
  EXPECT_EQ(denied.code, 1);
  EXPECT_THAT(parse_json(denied.out),
              IsSupersetOf(Json{
                  {"decision", "deny"}, {"reason", "denied_by_rule"}, {"rule", "deny: DELETE api.test"}}));
  for (const char* address : {"10.0.0.1", "169.254.169.254", "::1"}) {
    EXPECT_THAT(postern("explain", {"GET", "api.test", "--resolves-to", address}).out,
                StartsWith("deny (private_address)"));
  }
  EXPECT_EQ(postern("explain", {"GET", "https://api.test:x/"}).code, 2);
  write_policy("rules: [allow: api.test, deny: 10.1.0.0/16]", "");
  EXPECT_THAT(postern("explain", {"GET", "api.test", "--resolves-to", "10.1.0.7"}).out,
              HasSubstr("  rule: deny: 10.1.0.0/16 ("));
  EXPECT_THAT(execute({program(), "version"}).err, HasSubstr("did you mean `--version`?"));
  EXPECT_THAT(dns.asked(), IsEmpty());
}

TEST_F(Commands, EnvGivesPlaceholdersThatWorkEvenWhereItCannotSeeTheValue) {
  environment["API_KEY"] = key = fakes.anthropic_key();
  serve("rules: [allow: api.test]\ncredentials: {API_KEY: {hosts: api.test}}");
  Json shaped = parse_json(postern("env", {"--json"}).out);
  EXPECT_THAT(shaped["API_KEY"], AllOf(StartsWith("sk-ant-api03-"), Ne(key)));
  EXPECT_EQ(shaped["https_proxy"], "http://127.0.0.1:3128");
  EXPECT_THAT(read_text(shaped["SSL_CERT_FILE"]), HasSubstr(postern("ca show").out));
  environment.erase("API_KEY");
  for (const std::string& placeholder :
       {shaped["API_KEY"], parse_json(postern("env", {"--json"}).out)["API_KEY"]}) {
    EXPECT_EQ(ask("POST https://api.test/", {{"X-Api-Key", placeholder}}, placeholder).status(), 200);
    EXPECT_EQ(origin.last().header("X-Api-Key"), key);
    EXPECT_EQ(origin.last().body, placeholder);
  }
}

TEST_F(Commands, ProcessesThatStartAtOnceShareOneRoot) {
  std::list<Process> racers;
  for (int i = 0; i < 8; ++i) racers.emplace_back(command_line("ca show"), environment, project);
  for (Process& racer : racers) {
    const Finished finished = racer.wait();
    EXPECT_THAT(finished, FieldsAre(0, read_text(state / "ca.pem"), ""));
  }
  EXPECT_EQ(status(state).permissions(), std::filesystem::perms::owner_all);
}

TEST_F(Commands, AFoundPolicyMustBeAcceptedAsItIsNow) {
  policy_file.clear();
  write_text(project / "postern.yaml", "version: 1\n");
  EXPECT_EQ(postern("check").code, 0);
  EXPECT_THAT(sandboxed("echo ran"), FieldsAre(125, "", HasSubstr("postern trust")));
  EXPECT_EQ(postern("serve").code, 2);
  EXPECT_EQ(postern("trust").code, 0);
  EXPECT_EQ(sandboxed("echo ran").out, "ran\n");
  write_text(project / "postern.yaml", "version: 1\nrules: [allow: '*']\n");
  EXPECT_EQ(sandboxed("echo ran").code, 125);
}

TEST_F(Commands, BadUsageNamesTheFix) {
  EXPECT_THAT(execute({program(), "serv"}), FieldsAre(2, "", HasSubstr("did you mean `serve`")));
  EXPECT_THAT(postern("serve", {"--lisen=x"}), FieldsAre(2, "", HasSubstr("did you mean `--listen`")));
  EXPECT_THAT(postern("run", {"true"}), FieldsAre(125, "", HasSubstr("put -- before")));
  key = fakes.github_token();
  EXPECT_THAT(sandboxed("true", {"--secret", key + "@api.test"}), FieldsAre(125, "", Not(HasSubstr(key))));
  EXPECT_THAT(execute({program(), "run", "--help"}), FieldsAre(0, HasSubstr("--allow PATTERN"), ""));
}

// tests/samples holds what each format's first release wrote. These must pass unchanged for ever.
TEST_F(Commands, StoredFilesOfFormat1StillOpen) {
  const Path samples = get_source_path("tests/samples/v1");
  std::filesystem::copy(samples / "state", state);
  // Keys are made here, so that none is kept in the repository.
  write_text(state / "state.key", to_hex(sha256("sample")) + "\n");
  ASSERT_EQ(execute({"sh", "-ec", "cd " + state.string() + "; " + read_text(samples / "make-ca.sh")}).code,
            0);
  const std::string root = read_text(state / "ca.pem");
  policy_file = samples / "postern.yaml";
  environment["GITHUB_TOKEN"] = fakes.github_token();

  EXPECT_THAT(postern("check"), FieldsAre(0, HasSubstr("0 failed"), _));
  EXPECT_EQ(postern("ca show").out, root);
  EXPECT_THAT(postern("audit verify", {samples / "audit.jsonl"}),
              FieldsAre(0, Not(HasSubstr("no closing")), ""));
  Json variables = parse_json(postern("env", {"--json"}).out);
  EXPECT_EQ(variables["GITHUB_TOKEN"].substr(4) + "\n" + variables["FROM_FILE"] + "\n",
            read_text(samples / "placeholders.txt"));

  write_text(state / "version", "2\n");
  EXPECT_THAT(postern("ca show"), FieldsAre(2, "", HasSubstr("later release")));
}

TEST_F(Commands, TheShellCompletesCommandsAndFlags) {
  const auto completed = [&](const std::string& words) {
    return execute({"bash", "-c",
                    ". " + get_source_path("cli/completion.bash").string() + "; COMP_WORDS=(" +
                        program().string() + " " + words +
                        "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _postern; echo ${COMPREPLY[*]}"})
        .out;
  };
  EXPECT_EQ(completed("a"), "audit approvals admin-token\n");
  EXPECT_EQ(completed("approvals allow --p"), "--policy --pattern\n");
  EXPECT_EQ(completed("run -- git --p"), "\n");
}

TEST_F(Commands, TheDemoRuns) {
  const Finished demo = execute(
      {get_source_path("tests/demo/demo.sh"), program(), program().parent_path() / "tests/demo-origin"});
  EXPECT_THAT(demo, FieldsAre(0, HasSubstr("the chain is intact"), ""));
}

TEST_F(Commands, FailIfTheirOutputCannotBeWritten) {
  write_policy("rules: [allow: api.test]");
  for (const std::string command : {"admin-token ops --role viewer", "explain GET api.test", "env"}) {
    Words argv = {"sh", "-c", R"("$@" >/dev/full)", "sh"};
    argv.append_range(command_line(command));
    EXPECT_THAT(execute(argv), FieldsAre(2, "", HasSubstr("cannot write to stdout"))) << command;
  }
}

TEST_F(Commands, ScanIsIncompleteWithoutACredentialsValue) {
  write_policy("credentials: {UNSET_KEY: {hosts: api.test}}");
  write_text(project / "notes", "text");
  EXPECT_THAT(postern("scan", {"notes"}),
              FieldsAre(2, "", HasSubstr("cannot search for credential UNSET_KEY")));
}

TEST_F(Commands, VersionNamesTheReleaseAndTheCommit) {
  const Finished head = execute({"git", "-C", get_source_path("."), "rev-parse", "--short=12", "HEAD"});
  EXPECT_THAT(execute({program(), "--version"}).out, AllOf(ContainsRegex("^postern [0-9]+[.][0-9]+[.][0-9]+"),
                                                           HasSubstr(std::string(trim(head.out)))));
}

}  // namespace
}  // namespace postern::e2e
