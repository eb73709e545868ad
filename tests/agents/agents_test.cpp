// The real agents, each through a turn in which it uses a tool, as an ordinary user.
#include "tests/agents/providers.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

constexpr const char* kInstruction = "Spell colour as the Scots do";
constexpr const char* kClaude = "claude -p Work --allowedTools Bash";
constexpr const char* kCodex = "codex exec -s workspace-write Work";
constexpr const char* kGemini = "gemini --yolo --skip-trust -p Work";

// As root, no agent's own sandbox starts inside Postern's. Anyone else is root only in the tests' namespace.
bool is_really_root() {
  return read_text("/proc/self/uid_map").contains("4294967295");
}

class Agents : public World {
 protected:
  Agents() {
    environment["PATH"] = environment_variable("PATH").value_or("");
    environment["SHELL"] = "/bin/bash";
    origin.handle([this](Call& call) { providers.answer(call); });
    write_text(home / "mcp_server.mjs", read_text(get_source_path("tests/agents/mcp_server.js")));
  }

  void use(const std::string& presets) const {
    write_policy("use: [" + presets + "]\nsandbox: {read: [~/mcp_server.mjs]}");
  }

  Finished attempt(const std::string& script) const {
    Words words = {"unshare", "--map-user=1000", "--map-group=1000"};
    EXPECT_EQ(execute({"git", "-c", "safe.directory=*", "init", "-q"}).code, 0);
    if (is_really_root()) {
      EXPECT_EQ(execute({"chown", "-R", "65534:65534", folder.path()}).code, 0);
      words = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
    }
    words.insert(words.begin(), "env");
    std::ranges::copy(command_line("run", {"--audit", audit_file, "--", "sh", "-ec", script}),
                      std::back_inserter(words));
    return execute(words);
  }

  Finished run(const std::string& script) const {
    Finished done = attempt(script);
    EXPECT_EQ(done.code, 0) << done;
    // A newer agent shows here what its preset lacks.
    EXPECT_THAT(replaced(done.err, "postern: models read", ""), Not(HasSubstr("postern:")))
        << read_text(audit_file);
    return done;
  }

  void expect_success(const std::string& script) const { EXPECT_EQ(run(script).code, 0); }

  void expect_turn(const std::string& command, const std::string& login) const {
    EXPECT_THAT(run(command),
                FieldsAre(0, HasSubstr(Providers::kLastWord), HasSubstr("postern: models read")));
    EXPECT_THAT(read_text(project / "answer.txt"), HasSubstr(Providers::kAnswer)) << origin.last().body;
    EXPECT_TRUE(origin.saw(login));
    const std::string homes = execute({"grep", "-rlFe", login, state / "projects"}).out;
    EXPECT_EQ(homes, "");
  }

  void expect_users_settings() const {
    EXPECT_TRUE(origin.saw(kInstruction));
    EXPECT_TRUE(origin.saw("users_own_tool"));
  }

  void go_to_another_project() {
    project = home / "another";
    create_directories(project);
  }

  // Its screen starts more in the background than one turn does. It is typed at, and ends once it has
  // answered.
  static std::string on_screen(const std::string& command) {
    return "tmux -f /dev/null new -d -x 120 -y 50 '" + command + R"(';
      seen() { for i in $(seq 600); do tmux capture-pane -p | grep -q "$1" && return; sleep .1; done; tmux capture-pane -p; exit 1; }
      seen ')" +
           Providers::kLastWord + R"('; sleep 3; tmux capture-pane -p)";
  }

  Path home = folder / "home";
  std::string mcp_servers =
      R"({"own": {"command": "node", "args": [")" + (home / "mcp_server.mjs").string() + "\"]}}";
  Providers providers{fakes};
};

TEST_F(Agents, ClaudeCodeHasItsUsersAndItsOrganisationsSettings) {
  use("claude-code");
  write_text(home / ".claude/CLAUDE.md", kInstruction);
  write_text(home / ".claude.json", R"({"mcpServers": )" + mcp_servers + "}");
  expect_turn(kClaude, environment["ANTHROPIC_API_KEY"] = fakes.anthropic_key());
  expect_users_settings();
  EXPECT_TRUE(origin.saw(Providers::kManagedInstruction)) << read_text(audit_file);
}

TEST_F(Agents, EachSearchesTheWebAndShowsWhyItIsRefused) {
  environment.insert({{"ANTHROPIC_API_KEY", fakes.anthropic_key()},
                      {"OPENAI_API_KEY", "sk-proj-" + fakes.text(156)},
                      {"GEMINI_API_KEY", "AIza" + fakes.text(35)}});
  const std::map<std::string, std::string> searches = {
      {std::string(kClaude) + " WebSearch", R"("type":"web_search_)"},
      {std::string(kCodex) + " -c web_search=live", R"("q":"posterns")"},
      {kGemini, R"("googleSearch")"}};
  use("claude-code, codex, gemini-cli");
  for (const auto& [command, search] : searches) {
    EXPECT_THAT(run(replaced(command, "Work", Providers::kSearchPrompt)).out,
                HasSubstr(Providers::kLastWord));
    EXPECT_TRUE(origin.saw(search)) << command << read_text(audit_file);
  }
  EXPECT_TRUE(origin.saw(R"("external_web_access":false)"));
  EXPECT_FALSE(origin.saw(R"("external_web_access":true)"));

  write_policy("use: [claude-code, codex, gemini-cli]\nmodels: {allow: [another]}");
  for (const auto& [command, search] : searches)
    EXPECT_THAT(attempt("timeout 20 " + command + " 2>&1 || echo status $?").out,
                AllOf(HasSubstr("models.allow"), Not(HasSubstr("status 124"))))
        << command;

  write_policy("use: [claude-code, codex, gemini-cli]\nmodels: {budget: {tokens: 1/h}}");
  expect_success(R"(curl -s --json '{"model": "m"}' https://api.anthropic.com/v1/messages)");
  for (const auto& [command, search] : searches)
    EXPECT_THAT(
        attempt("timeout 20 " + command + " 2>&1 || echo status $?").out,
        AllOf(AnyOf(HasSubstr("models.budget"), HasSubstr("Quota exceeded")), Not(HasSubstr("status 124"))))
        << command;
}

TEST_F(Agents, ClaudeCodeStartsItsOwnSandbox) {
  use("claude-code");
  write_text(home / ".claude/settings.json", R"({"sandbox": {"enabled": true, "failIfUnavailable": true}})");
  expect_turn(kClaude, environment["ANTHROPIC_API_KEY"] = fakes.anthropic_key());
}

TEST_F(Agents, ClaudeCodeSignsInToAPlanOnceAndOutAgain) {
  use("claude-code");
  expect_success("echo 'code#state' | claude auth login --claudeai");
  go_to_another_project();
  write_text(home / ".claude.json", R"({"hasCompletedOnboarding": true, "projects": {")" + project.string() +
                                        R"(": {"hasTrustDialogAccepted": true}}})");
  expect_turn(on_screen("claude Work --permission-mode dontAsk --allowedTools Bash"), providers.claude_token);
  expect_success("claude auth logout");
  EXPECT_TRUE(origin.saw(providers.refresh_token));
}

TEST_F(Agents, ClaudeCodeGetsAPlaceholderForTheConsolesKey) {
  use("claude-code");
  expect_success("echo 'console-code#state' | claude auth login --console");
  go_to_another_project();
  expect_turn(kClaude, providers.console_key);
}

TEST_F(Agents, ClaudeCodeUsesAGateway) {
  write_policy(
      "use: [claude-code]\nrules: [allow: api.test]\ncredentials: {ANTHROPIC_API_KEY: {hosts: api.test}}");
  write_text(home / ".claude/settings.json", R"({"env": {"ANTHROPIC_BASE_URL": "https://api.test/llm"}})");
  EXPECT_EQ(execute({"sh", "-c", "git init -q && git remote add origin https://other.test/a/b.git"}).code, 0);
  expect_turn(kClaude, environment["ANTHROPIC_API_KEY"] = fakes.anthropic_key());
  EXPECT_THAT(read_text(audit_file), HasSubstr("/llm/v1/messages"));
  // Auto mode sends the repository's state to a classifier. The stand-in has none, so the tool does not run.
  EXPECT_THAT(attempt(std::string(kClaude) + " --permission-mode auto").out, HasSubstr(Providers::kLastWord));
  EXPECT_TRUE(origin.saw("classifier_context"));
  EXPECT_THAT(read_text(audit_file), Not(AnyOf(HasSubstr("relay_denied"), HasSubstr("uninspectable"))));
}

TEST_F(Agents, ClaudeCodeUsesBedrock) {
  use("claude-code, bedrock");
  environment.insert({{"CLAUDE_CODE_USE_MANTLE", "1"},
                      {"AWS_REGION", "eu-west-1"},
                      {"AWS_SECRET_ACCESS_KEY", fakes.text(40)}});
  expect_turn(kClaude, environment["AWS_ACCESS_KEY_ID"] = "AKIA" + fakes.text(16, kBase62.substr(10, 26)));
}

TEST_F(Agents, ClaudeCodeUsesVertex) {
  use("claude-code, vertex");
  environment.insert({{"CLAUDE_CODE_USE_VERTEX", "1"},
                      {"CLOUD_ML_REGION", "us-east5"},
                      {"ANTHROPIC_VERTEX_PROJECT_ID", "project"},
                      {"CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"}});
  expect_turn(std::string(R"(ANTHROPIC_CUSTOM_HEADERS="Authorization: Bearer $GOOGLE_CLOUD_ACCESS_TOKEN" )") +
                  kClaude,
              environment["GOOGLE_CLOUD_ACCESS_TOKEN"] = providers.google_token);
}

TEST_F(Agents, CodexHasItsUsersSettingsAndKeyInItsOwnSandbox) {
  use("codex");
  write_text(home / ".codex/AGENTS.md", kInstruction);
  write_text(home / ".codex/config.toml", "[mcp_servers.own]\nrequired = true\ncommand = 'node'\nargs = ['" +
                                              (home / "mcp_server.mjs").string() + "']\n");
  expect_turn(kCodex, environment["OPENAI_API_KEY"] = "sk-proj-" + fakes.text(156));
  expect_users_settings();
}

TEST_F(Agents, CodexSignsInToAPlanOnceAndOutAgain) {
  use("codex");
  expect_success("codex login --device-auth");
  go_to_another_project();
  write_text(home / ".codex/config.toml", "[projects.'" + project.string() + "']\ntrust_level = 'trusted'\n");
  expect_turn(on_screen("codex -s workspace-write Work"), providers.chatgpt_signature);
  expect_success("codex logout");
  EXPECT_TRUE(origin.saw(providers.refresh_token));
}

TEST_F(Agents, GeminiCliHasItsUsersSettings) {
  use("gemini-cli");
  write_text(home / ".gemini/GEMINI.md", kInstruction);
  write_text(home / ".gemini/settings.json",
             "// Ours\n{\"tools\": {\"sandbox\": true}, \"mcpServers\": " + mcp_servers + "}");
  write_text(home / ".gemini/trustedFolders.json", "{\"" + project.string() + R"(": "TRUST_FOLDER"})");
  expect_turn(kGemini, environment["GEMINI_API_KEY"] = "AIza" + fakes.text(35));
  expect_users_settings();
}

TEST_F(Agents, GeminiCliSignsInToGoogleOnce) {
  use("gemini-cli");
  write_text(home / ".gemini/settings.json", R"({"security": {"auth": {"selectedType": "oauth-personal"}}})");
  expect_success(R"(tmux -f /dev/null new -d -x 120 -y 50 'NO_BROWSER=true gemini --skip-trust'
    for i in $(seq 600); do tmux capture-pane -p | grep -q 'authorization code' && break; sleep .1; done
    tmux send-keys code Enter
    for i in $(seq 600); do test -s ~/.gemini/google_accounts.json && exit; sleep .1; done; tmux capture-pane -p; exit 1)");
  go_to_another_project();
  expect_turn(on_screen("gemini --yolo --skip-trust -i Work"), providers.google_token);
}

TEST_F(Agents, GeminiCliUsesVertex) {
  use("gemini-cli, vertex");
  environment["GOOGLE_GENAI_USE_VERTEXAI"] = "true";
  expect_turn(kGemini, environment["GOOGLE_API_KEY"] = "AIza" + fakes.text(35));
}

}  // namespace
}  // namespace postern::e2e
