#include "policy/inspect/detector.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <zlib.h>

#include "base/crypto.h"
#include "base/json.h"
#include "policy/config/settings.h"
#include "policy/inspect/formats.h"
#include "policy/inspect/layer.h"
#include "tests/rig/fakes.h"
#include "tests/rig/process.h"

namespace postern {
namespace {

using namespace testing;
using rig::all_percent;
using rig::all_unicode;

std::vector<std::string> found(const Detector& detector, const std::string& text) {
  std::vector<std::string> names;
  for (const Match& match : search_at_once(detector, text)) {
    if (match.kind != Match::Kind::kGuess && match.kind != Match::Kind::kFragment &&
        !std::ranges::contains(names, match.detector))
      names.emplace_back(match.detector);
  }
  return names;
}

std::string grafana_token(rig::Fakes& fakes) {
  const std::string body = "glsa_" + fakes.text(32);
  const std::string sum = to_big_endian(crc32_z(0, unsigned_bytes(body.data()), body.size()), 4);
  return body + "_" + to_hex(std::string(sum.rbegin(), sum.rend()));
}

// samples/formats.txt explains the braces.
std::string filled(std::string_view shape, rig::Fakes& fakes) {
  const std::map<char, std::string_view> alphabets = {{'a', kBase62},
                                                      {'l', kBase62.substr(10)},
                                                      {'u', kBase62.substr(10, 26)},
                                                      {'s', kBase62.substr(36)},
                                                      {'d', kBase62.substr(0, 10)},
                                                      {'h', "0123456789abcdef"},
                                                      {'b', "023456789ACDEFGHJKLMNPQRSTUVWXYZ"}};
  std::string text =
      replaced(replaced(shape, "{github}", fakes.github_token()), "{grafana}", grafana_token(fakes));
  text = replaced(replaced(text, "{checked}", fakes.github_token().substr(4)), "\\z", "\x1a");
  for (size_t at = text.find('{'); at != kNowhere; at = text.find('{', at)) {
    const size_t length = text.find('}', at) + 1 - at;
    text.replace(at, length, fakes.text(std::stoul(text.substr(at + 3)), alphabets.at(text[at + 1])));
  }
  return replaced(text, "\\n", "\n");
}

TEST(Detector, FindsEveryFormatHoweverItIsEncodedAndNotItsNearMiss) {
  rig::Fakes fakes;
  const Detector detector({}, {}, "key");
  const std::string samples = rig::read_text(rig::get_source_path("tests/samples/formats.txt"));
  std::set<std::string, std::less<>> untested;
  for (const auto& format : Format::all()) {
    if (!format->is_guess() && !format->is_proxy_login()) untested.insert(format->name());
  }
  EXPECT_GE(untested.size(), 120U);
  for (const std::string_view row : split(trim(samples), '\n')) {
    if (row.starts_with('#')) continue;
    const std::vector<std::string_view> cells = split(row, '\t');
    const std::string name(cells.at(0));
    const std::string token = filled(cells.at(1), fakes);
    const std::string line = "first\n" + token + "\nlast";
    for (const std::string& text :
         {token, json_escaped(line), json_escaped(json_escaped(line)), percent_encode(line),
          all_percent(all_unicode(line)), json_escaped(all_unicode(line)),
          replaced(json_escaped(line), "/", "\\/"), to_base64(line)}) {
      EXPECT_THAT(found(detector, text), Contains(name)) << text;
    }
    EXPECT_THAT(found(detector, filled(cells.at(2), fakes)), IsEmpty()) << name;
    untested.erase(name);
  }
  EXPECT_THAT(untested, IsEmpty());
}

TEST(Detector, DocumentationsConnectionUrlsPass) {
  const Detector detector({}, {}, "key");
  for (const std::string password :
       {"password", "mysecretpassword", "${DB_PASSWORD}", "$DB_PASSWORD", "<password>", "P@ssw0rd123",
        "postgres", "********", "my-long-test-word"})
    EXPECT_THAT(found(detector, "postgres://user:" + password + "@db.example.com:5432/app"), IsEmpty())
        << password;
}

TEST(Detector, TakesTheUsersPatternsAndLeavesOutWhatIsIgnored) {
  rig::Fakes fakes;
  const std::string token = fakes.github_token();
  const std::string fingerprint = Detector({}, {}, "key").scan(token, {}).matches.at(0).fingerprint;
  const auto detector_for = [](const std::string& inspect) {
    return Detector({}, {}, "key", Settings::parse("version: 1\ninspect: " + inspect, "p.yaml").inspect);
  };
  const Detector detector = detector_for(
      fmt::format(R"({{patterns: {{badge: '\bEMP-\d{{6}}\b'}}, ignore: [npm_token, '{}']}})", fingerprint));
  EXPECT_THAT(found(detector, to_base64("the badge EMP-123456 of somebody")), ElementsAre("badge"));
  EXPECT_THAT(found(detector, "EMP-1234567 " + token + " npm_" + fakes.text(36)), IsEmpty());
  EXPECT_THAT(found(detector, fakes.github_token()), ElementsAre("github_token"));
  EXPECT_EQ(detector.scan("one\nEMP-123", {.more_after = true}).settled, 4U);
  for (const auto& [inspect, cause] :
       std::map<std::string, std::string>{{"{ignore: npm_tokn}", "did you mean `npm_token`"},
                                          {"{patterns: {a: '('}}", "missing )"},
                                          {"{patterns: {a: 'x*'}}", "the empty text"},
                                          {"{on_secret: mask}", "`redact`"},
                                          {"{on_opaque: redact}", "`warn`"}}) {
    const std::string text = inspect;
    EXPECT_THAT([&] { detector_for(text); },
                ThrowsMessage<SetupError>(AllOf(HasSubstr("p.yaml:2"), HasSubstr(cause))));
  }
}

TEST(Detector, FindsAShortValueReversedAndEncoded) {
  const std::string value = "k?>" + rig::Fakes().text(7);
  const Detector detector({{"mine", value}}, {}, "key");
  for (const std::string& text : {std::string(value.rbegin(), value.rend()), to_base64(value),
                                  to_base64("x" + value), to_base64("xx" + value), to_hex(value)})
    EXPECT_THAT(found(detector, text), ElementsAre("mine")) << text;
}

TEST(Detector, FindsWhatToolsHavePrinted) {
  rig::Fakes fakes;
  const Detector detector({}, {}, "key");
  for (const std::string prefix : {"     2\t", "     2→", "-", "# ", "\t", "keys/id.pem:"}) {
    const std::string listing =
        fmt::format("-----BEGIN RSA PRIVATE {0}-----\n{1}{2}\n{1}", "KEY", prefix, fakes.text(64));
    EXPECT_THAT(found(detector, json_escaped(listing)), ElementsAre("private_key")) << prefix;
  }
  for (const std::string before : {"\x1b[K", "\\u001b[1;32m", "\x0a\x6c"}) {
    EXPECT_THAT(found(detector, before + "npm_" + fakes.text(36)), ElementsAre("npm_token"));
  }
  EXPECT_THAT(found(detector, "aws_secret_access_key+%3D+" + fakes.text(40)), Contains("aws_secret_key"));
  EXPECT_THAT(found(detector, "*8gsk_" + fakes.text(52) + "2next"), ElementsAre("groq_key")) << "protobuf";
}

TEST(Detector, FindsAnAwsSecretByItsNameOrItsKeyId) {
  rig::Fakes fakes;
  const Detector detector({}, {}, "key");
  const std::string id = "AKIA" + fakes.text(16, "ABCDEFGHIJKLMNOP234567");
  for (const std::string layout :
       {R"(os.environ["AWS_SECRET_ACCESS_KEY"] = "KEY~")",
        "- name: AWS_SECRET_ACCESS_KEY\n          value: KEY~", "<SecretAccessKey>KEY~</SecretAccessKey>",
        "<name>fs.s3a.secret.key</name>\n  <value>KEY~</value>", "Secret access key: KEY~",
        "--secret-access-key KEY~", "|  SecretAccessKey |  KEY~  |", "${AWS_SECRET_ACCESS_KEY:-KEY~}",
        "access_key = \"ID~\"\nsecret_key = \"KEY~\"", "new Credentials(\"ID~\", \"KEY~\")",
        R"({"secretKey": "KEY~", "accessKey": "ID~"})", "s3://ID~:KEY~@bucket"}) {
    const auto holding = [&](const std::string& value) {
      return replaced(replaced(layout, "ID~", id), "KEY~", value);
    };
    const std::string text = holding(fakes.text(19) + "/" + fakes.text(20));
    EXPECT_THAT(found(detector, text), Contains(StartsWith("aws_"))) << text;
    EXPECT_THAT(found(detector, json_escaped(text)), Contains(StartsWith("aws_"))) << text;
    EXPECT_THAT(found(detector, holding(to_hex(fakes.bytes(20)))), Not(Contains(StartsWith("aws_"))))
        << layout;
  }
}

TEST(Detector, FindsPrivateKeysOfOtherKindsButNoPublicOnes) {
  rig::Fakes fakes;
  const Detector detector({}, {}, "key");
  const std::string lines = fakes.text(64) + "\n" + fakes.text(64) + "\n";
  const std::string jwk = fmt::format(R"({{"kty": "RSA", "n": "{}", "e": "AQAB")", fakes.text(342));
  for (const std::string& text :
       {fmt::format("-----BEGIN PGP PRIVATE {} BLOCK-----\nComment: Ann (work) <ann@corp.test>\n\n{}", "KEY",
                    lines),
        fmt::format("Public-Lines: 2\n{}Private-Lines: 1\n{}\nPrivate-MAC: 1", lines, fakes.text(48)),
        jwk + fmt::format(R"(, "d": "{}"}})", fakes.text(342)),
        fmt::format(R"({{"crv":"Ed25519","d":"{}","kty":"OKP"}})", fakes.text(43)),
        rig::pipe_through("openssl genpkey -algorithm ed25519 | grep -v -- -", ""),
        rig::pipe_through("openssl genrsa -traditional | grep -v -- - | tr -d '\\n'", "")}) {
    EXPECT_THAT(found(detector, text), Contains(HasSubstr("private"))) << text;
    EXPECT_THAT(found(detector, json_escaped(text)), Contains(HasSubstr("private"))) << text;
  }
  for (
      const std::string& text :
      {jwk + "}", rig::pipe_through("openssl genrsa | openssl pkey -pubout", ""),
       fmt::format(
           R"(pem.replace("-----BEGIN PRIVATE {}-----", ""); new PKCS8EncodedKeySpec(new X509EncodedKeySpec(Base64URLDecoder, parsePKCS8PrivateKey));)",
           "KEY")})
    EXPECT_THAT(found(detector, text), IsEmpty()) << text;
}

TEST(Detector, TheUserNameInAValueIsPublic) {
  const std::string token = rig::Fakes().text(24);
  const Detector detector({{"mine", "someone@example-corp.test:" + token}}, {}, "key");
  EXPECT_THAT(found(detector, "mail other@example-corp.test"), IsEmpty());
  EXPECT_THAT(found(detector, token), ElementsAre("mine"));
}

TEST(Detector, LeavesLookalikesAlone) {
  rig::Fakes fakes;
  const Detector detector({}, {}, "key");
  std::string wrong_checksum = fakes.github_token();
  wrong_checksum[10] ^= 1;
  for (const std::string& text :
       {wrong_checksum, "sk-ant-api03-" + std::string(95, 'x'),
        "ASIA" + fakes.text(16, "ABCDEFGH234567") + "%2F20260101%2Fs3",
        "aws_secret_access_key=" + fakes.text(30) + "EXAMPLEKEY", "npm_config_" + fakes.text(29),
        "xAIza" + fakes.text(35), "task-proj-" + lowered(fakes.text(50)),
        std::string(R"(if (line == "-----BEGIN PRIVATE KEY-----") return;)"), to_base64(fakes.bytes(1 << 20)),
        fakes.bytes(1 << 20)}) {
    EXPECT_THAT(found(detector, text), IsEmpty()) << text.substr(0, 80);
  }
}

TEST(Detector, AKeysPaddingIsNotSoughtInEveryRunOfZeros) {
  const std::string key = rig::Fakes().bytes(16) + std::string(240, '\0');
  const Detector detector({{"mine", key}}, {}, "key");
  EXPECT_EQ(detector.scan(std::string(1000, '\0'), {}).hits, 0U);
  EXPECT_THAT(found(detector, "<" + key + ">"), ElementsAre("mine"));
}

TEST(Detector, FindsAnyPieceOfAProtectedValueButNotItsPrefix) {
  rig::Fakes fakes;
  const std::string key = fakes.anthropic_key();
  const Detector detector({{"mine", key}}, {}, "key");
  for (size_t at = 13; at + 16 <= key.size(); ++at) {
    EXPECT_THAT(found(detector, "<" + key.substr(at, 16) + ">"), ElementsAre("mine"));
    EXPECT_THAT(found(detector, lowered(key.substr(at, 16))), ElementsAre("mine"));
    EXPECT_THAT(found(detector, "<" + key.substr(at, 15) + ">"), IsEmpty());
  }
  EXPECT_THAT(found(detector, key.substr(0, 20)), IsEmpty());
}

TEST(Detector, APieceThatMerelyCountsIsNoSecret) {
  const Detector detector({{"mine", "test-key-fedcba9876543210"}}, {}, "key");
  EXPECT_THAT(found(detector, "digits = '0123456789abcdef-'"), IsEmpty());
  EXPECT_THAT(found(detector, "test-key-fedcba98"), ElementsAre("mine"));
}

TEST(Detector, FindsAValueThatNeedsEscaping) {
  const std::string value = R"(p"a\ss w/%41+é&d)";
  const Detector detector({{"mine", value}}, {}, "key");
  for (const std::string& text :
       {value, json_escaped(value), json_escaped(json_escaped(value)), percent_encode(value),
        replaced(percent_encode(value), "%20", "+"), percent_encode(json_escaped(value)),
        replaced(replaced(json_escaped(value), "é", "\\u00e9"), "/", "\\/")}) {
    EXPECT_THAT(found(detector, "x=" + text + "&y"), Contains("mine")) << text;
  }
}

TEST(Detector, SaysWhereAndUnderWhat) {
  const std::string token = rig::Fakes().github_token();
  const Detector detector({}, {}, "key");
  const Match match = search_at_once(detector, "a=" + all_percent(all_unicode(token)) + "&b").at(0);
  EXPECT_EQ(match.begin, 2U);
  EXPECT_EQ(match.end, 2 + 18 * token.size());
  EXPECT_EQ(match.encoding, "percent,json");
  EXPECT_EQ(match.fingerprint, detector.scan(token, {}).matches.at(0).fingerprint);
  EXPECT_NE(match.fingerprint, Detector({}, {}, "other").scan(token, {}).matches.at(0).fingerprint);
}

TEST(Detector, APlaceholderIsKnownAmongOthersThatBeginLikeIt) {
  const std::string start = rig::Fakes().github_token().substr(0, 30);
  const std::string token = rig::Fakes().github_token();
  EXPECT_THAT(found(Detector({}, {start + "!", start + "~", "a", "z"}, "key"), token), Not(IsEmpty()));
  EXPECT_THAT(found(Detector({}, {start + "!", start, start + "~", "a", "z"}, "key"), token), IsEmpty());
}

TEST(Detector, APlaceholderIsNeverFlagged) {
  rig::Fakes fakes;
  const std::string placeholder = fakes.anthropic_key();
  const Detector detector({}, {placeholder}, "key");
  EXPECT_THAT(found(detector, placeholder + "_old " + all_percent(placeholder.substr(0, 100))), IsEmpty());
  EXPECT_THAT(found(detector, placeholder + fakes.anthropic_key()), Not(IsEmpty()));
}

TEST(Detector, SaysWhenEscapesGoTooDeep) {
  const Detector detector({}, {}, "key");
  EXPECT_THAT(found(detector, "%" + rig::repeated("25", 12) + "41"), IsEmpty());
  EXPECT_THAT(found(detector, "%" + rig::repeated("25", 16) + "41"), ElementsAre("uninspectable"));
}

}  // namespace
}  // namespace postern
