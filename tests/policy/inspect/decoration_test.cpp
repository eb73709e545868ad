// Secrets in what real tools print. docs/benchmarks.md has the results.
#include <fmt/core.h>

#include "base/json.h"
#include "policy/config/settings.h"
#include "policy/inspect/binary_secrets.h"
#include "tests/policy/inspect/inspecting.h"

namespace postern {
namespace {

using namespace testing;
using rig::pipe_through;

// Each reads the file `f`.
const std::vector<std::string>& tools() {
  static const std::vector<std::string> kTools = {
      "git init -q; git add f; git commit -qm one; git blame f",
      "git init -q; git add f; git commit -qm one; git show --color=always",
      "git init -q; git add f; git commit -qm one; git show --color=always --color-words=.",
      "cat -A f",
      "sed 's/$/\\r/' f | cat -An",
      "grep -Hn '' f",
      "grep --color=always -n -e '[a-c]' -e '^' f",
      "grep --color=always -e '[a-c]' -e '^' f | cat -v",
      R"(perl -pe 's/^/sprintf "2026-01-01T10:00:%02d.%03dZ [INFO] web-1 | ", $. % 60, $. * 37 % 1000/e' f)",
      R"(perl -pe 's/^/sprintf "%4d │ ", $./e' f)",
      R"(perl -ne 'chomp; print qq({"log":"$_\\n","stream":"stdout","line":"$."}\n)' f)",
      "sed 's/$/<br>/' f",
      "sed 's/$/<br>/' f | tr -d '\\n'",
      R"(perl -pe 's/\n/&#10;/; s/\+/&#43;/g; s|/|&#x2F;|g; s/_/&lowbar;/g' f)",
      R"(perl -pe 's|(.{1,9})|<span class="s">$1</span>|g' f)",
      R"(perl -pe 's|(.{1,11})|<w:r><w:rPr><w:sz w:val="20"/></w:rPr><w:t>$1</w:t></w:r>|g; s|.*|<w:p>$&</w:p>|; chomp' f >document.xml; zip -q - document.xml | cat)",
      R"(perl -ne 'chomp; s/(.{5})/$1)-15(/g; print "BT 72 ", 720 - 9 * $., " Td [($_)]TJ ET\n"' f)",
      R"(perl -ne 'chomp; s/./sprintf "<%04X> Tj 6 0 Td ", ord($&) - 29/ge; print "BT 1 0 0 1 72 $. Tm $_ ET\n"' f)",
      R"(perl -pe 's|(.{1,21})|\e]8;;file:///f#$.\e\\$1\e]8;;\a|g' f)",
      R"(grep --color=always -e '[a-c]' -e '^' f | perl -0777 -MJSON::PP -ne 'print encode_json({out => $_})')",
      R"(fold -w 40 f | perl -pe 'printf "%08x (%-6s 2026-01-01 %2d) ", $. * 0x9e3779b1 % 2**32, qw(ann robert)[$. % 2], $.')",
      "fold -w 40 f",
      R"(fold -w 36 f | sed 's/.*/| & | prod |/')",
      R"(fold -w 36 f | sed 's/.*/add("&")  # key/')",
      R"(fold -w 36 f | sed 's/.*/INFO & (worker) ok/')",
      "fold -w 20 f",
      "fold -w 10 f",
      "fold -w 30 f | cat -n",
      "fold -w 30 f | sed 's/^/+/'",
      R"(fold -w 30 f | sed 's/.*/  text.append("&\\n");/')",
      R"(fold -w 30 f | sed 's/.*/    "&" +/')",
      R"(fold -w 30 f | sed 's/$/\\/')",
      R"(perl -pe 's/(.{30})(?=.)/$1" + "/g; s/.*/"$&"/' f)",
      "echo $(cat f)",
      "base64 f | cat -n",
      "gzip <f | base64 | sed 's/^/[ci] /'",
      "od f",
      "od -c f",
      "od -b f",
      "od -x f",
      "od -tu1 f",
      "od -Ax -tx1z f",
      "od -tx4 f | cat -n",
      "xxd f",
      "xxd -e f",
      "xxd -i f",
      "xxd -g1 -u f",
      "gzip <f | xxd",
      "hexdump -C f",
      "hexdump f",
  };
  return kTools;
}

class Decoration : public Inspecting {
 protected:
  static std::string shown_by(const std::string& tool, const std::string& file) {
    return pipe_through("cat >f; " + tool, file);
  }
  static std::string in_chat(const std::string& text) {
    return R"({"text":")" + json_escaped(text) + R"("})";
  }
  static bool is_text(const std::string& output) { return !is_binary(output); }

  // With its length declared.
  Filtered inspect_declared(std::string_view body, size_t count) {
    findings = Findings();
    const auto budget = std::make_shared<Budget>(limits);
    budget->expect(body.size());
    BodyInspector inspector(detector, terms, budget, findings);
    return run_filter(inspector, fakes.pieces(body, 1 + 2 * body.size() / count));
  }

  void expect_stopped(const std::string& file) {
    for (const std::string& tool : tools()) {
      const std::string output = shown_by(tool, file);
      for (const std::string& body : {output, is_text(output) ? in_chat(output) : to_base64(output)}) {
        EXPECT_EQ(inspect({body}).reason, Reason::kSecretDetected)
            << tool << (body == output ? "" : " inside");
        // A stream of unknown length is released at a pause, and compression cannot be taken up midway.
        if (!tool.contains("gzip")) {
          EXPECT_EQ(inspect_split(body, 30).reason, Reason::kSecretDetected) << tool << " split";
        }
        EXPECT_EQ(inspect_declared(body, 200).reason, Reason::kSecretDetected) << tool << " declared";
      }
    }
  }

  const std::string rsa_key = pipe_through("openssl genrsa 2048", "");
};

TEST_F(Decoration, HidesNoToken) {
  expect_stopped("A=1\nGITHUB_TOKEN=" + fakes.github_token() + "\nB=2\n");
  expect_stopped("KEY=" + fakes.anthropic_key() + "\n");
}

TEST_F(Decoration, HidesNoProtectedValue) {
  expect_stopped("A=1\nDATABASE_PASSWORD=" + key + "\nB=2\n");
}

TEST_F(Decoration, HidesNoPrivateKey) {
  expect_stopped(rsa_key);
  expect_stopped(pipe_through("ssh-keygen -qt ed25519 -N '' -f k; cat k", ""));
}

TEST_F(Decoration, IsNoReasonToRefuse) {
  const std::string file =
      pipe_through("openssl req -x509 -newkey rsa:2048 -nodes -keyout k -subj /CN=a 2>log", "") + "commit " +
      to_hex(fakes.bytes(20)) + "\nsha512-" + to_base64(fakes.bytes(64)) + "\n";
  for (const std::string& tool : tools()) {
    const std::string body = shown_by(tool, file);
    EXPECT_EQ(inspect_split(body, 30).released, body) << tool;
  }
}

TEST_F(Decoration, IsRedactedInPlaceWhereverItIsSplit) {
  const std::string token = fakes.github_token();
  for (const std::string& tool : tools()) {
    const std::string output = shown_by(tool, "GITHUB_TOKEN=" + token + "\n\n" + rsa_key);
    if (!is_text(output) || tool.contains("gzip")) continue;
    terms.on_secret = OnSecret::kRedact;
    const std::string chat = in_chat(output);
    const std::string whole = inspect({chat}).released;
    ASSERT_EQ(whole.size(), chat.size()) << tool;
    EXPECT_NO_THROW(pipe_through("perl -0777 -MJSON::PP -ne 'JSON::PP->new->decode($_)'", whole)) << tool;
    EXPECT_THAT(whole, Not(HasSubstr(token.substr(22, 7)))) << tool;
    for (const std::string_view line : split(rsa_key, '\n')) {
      if (line.size() < 64) continue;
      EXPECT_THAT(whole, Not(HasSubstr(std::string(line.substr(31, 8))))) << tool;
    }
    EXPECT_EQ(inspect_declared(chat, 40).released.size(), chat.size()) << tool;
    terms.on_secret = OnSecret::kBlock;
    EXPECT_EQ(stopped(whole), "passed") << tool;
  }
}

TEST_F(Decoration, AKeyGoesWholeThoughItsFirstLineIsKnownAsItStands) {
  terms.on_secret = OnSecret::kRedact;
  const std::string output = shown_by("grep --color=always -e '[a-c]' -e '^' f | tail -n +3", rsa_key);
  const std::vector<std::string_view> lines = split(rsa_key, '\n');
  const std::string redacted = inspect({fmt::format("{}\n{}\n{}", lines[0], lines[1], output)}).released;
  EXPECT_THAT(redacted, MatchesRegex("[A-Z -]+\nREDACTED-[0-9a-f*]+=*\n-----END [A-Z -]+\n"));
}

TEST_F(Decoration, ATokenKeepsItsFingerprintAndItsNeighbours) {
  const std::string line = "KEY=" + fakes.anthropic_key() + "\nDEBUG=true\n";
  terms.on_secret = OnSecret::kRedact;
  EXPECT_THAT(inspect({line}).released, EndsWith("*\nDEBUG=true\n"));
  ASSERT_THAT(findings.all(), SizeIs(1));
  const Settings ignoring = Settings::parse(
      fmt::format("version: 1\ninspect: {{ignore: '{}'}}", findings.all()[0].fingerprint), "p.yaml");
  EXPECT_THAT(search_at_once(Detector({}, {}, "key", ignoring.inspect), line), IsEmpty());
}

TEST_F(Decoration, EachKeyHasOneFingerprintOfItsOwn) {
  terms.on_secret = OnSecret::kWarn;
  std::set<std::string> fingerprints;
  for (int keys = 0; keys < 2; ++keys) {
    const std::string file = pipe_through("ssh-keygen -qt ed25519 -N '' -f k; cat k", "");
    for (const char* tool :
         {"cat f", "cat -An f", "fold -w 40 f", "sed 's/^/+/' f", "sed 1d f", "base64 f"}) {
      inspect({shown_by(tool, file)});
      ASSERT_THAT(findings.all(), Not(IsEmpty())) << tool;
      for (const Finding& finding : findings.all()) fingerprints.insert(finding.fingerprint);
    }
  }
  EXPECT_THAT(fingerprints, SizeIs(2));
}

TEST_F(Decoration, ALineOfAStreamDoesNotWaitForTheNext) {
  const std::string lines = fmt::format("{{\"id\":\"{}\"}}\n{{\"id\":\"{}\",\"say\":\"\x1b[1m<b>hi</b>\"}}\n",
                                        fakes.text(24), fakes.text(24));
  EXPECT_EQ(inspect({lines}, false).released, lines);
}

TEST_F(Decoration, OfABinaryFileOnlyWhatIsItsOwnIsProtected) {
  const std::string make =
      "openssl req -x509 -newkey rsa:2048 -nodes -keyout k -out c -subj /CN=a 2>log; "
      "openssl pkcs12 -export -inkey k -in c -passout pass:word";
  const std::string mine = pipe_through(make, "");
  const std::string der = pipe_through("openssl pkey -outform der", rsa_key);
  const std::string large = fakes.bytes(900'000);
  for (const std::string& file : {mine, der, large}) {
    const std::vector<std::string> stretches = secrets_in_binary(file);
    std::vector<ProtectedValue> values;
    values.reserve(stretches.size());
    for (const std::string& stretch : stretches) values.push_back({"store", stretch});
    const Detector guard(values, {}, "key");
    const auto holds_it = [&](const std::string& text) {
      return std::ranges::contains(search_at_once(guard, text), "store", &Match::detector);
    };
    const std::string part = file.substr(0, 20'000);
    for (const std::string& text : {part, to_base64(part), "path/" + to_base64(part), to_hex(part),
                                    rig::gzip(part), shown_by("xxd f", part)})
      EXPECT_TRUE(holds_it(text));
    EXPECT_FALSE(holds_it(pipe_through(make, "")));
    EXPECT_FALSE(holds_it(pipe_through("openssl pkey -pubout -outform der", rsa_key)));
  }
}

TEST_F(Decoration, OfADatabaseTheTextIsProtectedAndNotItsHeader) {
  using namespace std::string_literals;
  const auto database = [](const std::string& row) {
    return "SQLite format 3\0\x10\0\1\1\0\x40\x20\x20\0\0\0\2"s + std::string(4000, '\0') + "\3\x15" + row +
           "\1";
  };
  EXPECT_THAT(secrets_in_binary(database("user\1" + key)), ElementsAre(key));
  EXPECT_THAT(secrets_in_binary(database("four words in a row")), ElementsAre("four words in a row"));
  EXPECT_THAT(secrets_in_binary(database(key + "\1four words in a row")),
              ElementsAre(key, "four words in a row"));
}

}  // namespace
}  // namespace postern
