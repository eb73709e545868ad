// The commands that read audits, and the audit's `secret` field over real connections.

#include <fmt/core.h>

#include "base/text.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

class Evidence : public World {
 protected:
  static std::string make_decision(int index, std::string_view profile, std::string_view host) {
    return fmt::format(
        R"({{"time":"2027-01-01T00:00:00.{:03}Z","id":"a-{}","agent":"build","method":"GET","scheme":"https",)"
        R"("host":"{}","port":443,"path":"/","decision":"allow","reason":"allowed","profile":"{}","status":200,)"
        R"("tokens":{{"input":100,"cached":0,"output":1}}}})"
        "\n",
        index % 1000, index, host, profile);
  }

  // Runs `command` with the file `input` piped to its standard input.
  Finished pipe_into(const Path& input, const std::string& command, const Words& arguments) const {
    Words argv = {"sh", "-c", R"(cat "$0" | "$@")", input};
    argv.append_range(command_line(command, arguments));
    return execute(argv);
  }

  std::string token = fakes.github_token();
};

TEST_F(Evidence, EveryCommandReadsDirectoriesGzipAndStandardInput) {
  write_policy("");
  const std::string text = make_decision(1, "ads", "a.test") + make_decision(2, "search", "b.test");
  const Path directory = folder / "collected";
  create_directory(directory);
  const std::string compressed = pipe_through("gzip", text + text);
  write_text(directory / "copy.gz", compressed);
  write_text(directory / "audit.jsonl", text);
  write_text(folder / "truncated.gz", compressed.substr(0, compressed.size() - 4));
  const std::vector<std::tuple<std::string, Words, std::string>> commands = {
      {"usage", {"--by", "agent"}, "ads/build +1 +100 .*search/build +1 +100 .*total +2 +200 "},
      {"audit tail",
       {"--no-follow"},
       "^[^\n]*ads/build  GET a.test[^\n]*\n[^\n]*search/build  GET b.test[^\n]*\n$"},
      {"learn", {}, "a.test[^\n]* 1 request\n"},
      {"check", {"--replay"}, "2 of 2 requests"}};
  for (const auto& [command, flags, expected] : commands) {
    const auto with_input = [&](const std::string& name) {
      Words arguments = flags;
      arguments.push_back(name);
      return arguments;
    };
    EXPECT_THAT(postern(command, with_input(directory)), FieldsAre(0, ContainsRegex(expected), _));
    EXPECT_THAT(pipe_into(directory / "copy.gz", command, with_input("-")),
                FieldsAre(0, ContainsRegex(expected), _));
    EXPECT_THAT(postern(command, with_input(folder / "truncated.gz")),
                FieldsAre(2, _, HasSubstr("truncated gzip")));
    EXPECT_THAT(postern(command, with_input(policy_file)), FieldsAre(2, "", HasSubstr("not an audit")));
  }
}

TEST_F(Evidence, TailFindsADecisionFarFromTheEnd) {
  const std::string log_line = std::string(1 << 19, 'x') + "\n";
  write_text(audit_file, make_decision(1, "ads", "a.test") + repeated(log_line, 66) +
                             make_decision(2, "search", "b.test"));
  EXPECT_THAT(postern("audit tail", {audit_file, "--no-follow", "--host", "a.test"}),
              FieldsAre(0, HasSubstr("a.test"), ""));
  EXPECT_THAT(postern("audit tail", {audit_file, "--no-follow", "--profile", "search"}),
              FieldsAre(0, AllOf(HasSubstr("b.test"), Not(HasSubstr("a.test"))), ""));
}

TEST_F(Evidence, ThePublicKeyRejectsAnUnsignedTailByDefault) {
  serve();
  ask("GET https://api.test/");
  decisions(1);
  const Path directory = folder / "collected";
  create_directory(directory);
  const Path public_key = directory / "audit.pub";
  write_text(public_key, postern("audit key").out);
  write_text(directory / "audit.jsonl", read_text(audit_file));
  EXPECT_THAT(postern("audit verify", {"--public-key", public_key, directory / "audit.jsonl"}),
              FieldsAre(1, HasSubstr("--allow-unsigned-tail"), ""));
  EXPECT_EQ(postern("audit verify", {"--public-key", public_key, "--allow-unsigned-tail", directory}).code,
            0);
  ASSERT_EQ(stop().code, 0);
  EXPECT_THAT(postern("audit verify", {"--public-key", public_key, folder / "missing", audit_file}),
              FieldsAre(2, HasSubstr("the chain is intact"), HasSubstr("missing")));
}

TEST_F(Evidence, ASecretIsNotPassedIfTheConnectionFails) {
  serve("rules: [{allow: wrong.test, on_secret: warn}]");
  EXPECT_EQ(ask("POST https://wrong.test/", {{"X-Note", token}}, token).outcome(), "upstream_tls");
  EXPECT_EQ(decisions(1)[0]["secret"], "blocked");
}

TEST_F(Evidence, ASecretInAWebSocketMessageStaysPassedAfterABadFrame) {
  origin.handle([](Call& call) {
    call.accept_websocket();
    while (call.read_message()) {
    }
  });
  serve("rules: [{allow: api.test, on_secret: warn}]");
  Wire wire = connect();
  wire.send(serialize("GET / HTTP/1.1", {{"Host", "api.test"},
                                         {"Connection", "Upgrade"},
                                         {"Upgrade", "websocket"},
                                         {"Sec-WebSocket-Version", "13"},
                                         {"Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="}}));
  ASSERT_EQ(wire.read_head().status(), 101);
  const std::string text_frame =
      std::string{'\x81', static_cast<char>(0x80 | token.size()), 0, 0, 0, 0} + token;
  const std::string unmasked_frame = {'\x81', 0};
  wire.send(text_frame + unmasked_frame);
  EXPECT_THAT(decisions(1)[0], IsSupersetOf(Json{{"reason", "bad_request"}, {"secret", "passed"}}));
  EXPECT_TRUE(eventually([&] { return origin.saw(token); }));
}

}  // namespace
}  // namespace postern::e2e
