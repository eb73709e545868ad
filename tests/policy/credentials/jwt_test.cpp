#include "policy/credentials/jwt.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/rig/process.h"

namespace postern {
namespace {

using namespace testing;

// Node signs, so that the checks are not of Postern's own making. A line for the keys, then one for each
// token.
constexpr const char* kIssuer = R"js(node -e '
const crypto = require("crypto");
const text = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const rsa = crypto.generateKeyPairSync("rsa", {modulusLength: 2048});
const pairs = {RS256: rsa, PS384: rsa, ES256: crypto.generateKeyPairSync("ec", {namedCurve: "P-256"}),
               ES512: crypto.generateKeyPairSync("ec", {namedCurve: "P-521"}), EdDSA: crypto.generateKeyPairSync("ed25519"),
               Ed25519: crypto.generateKeyPairSync("ed25519")};
console.log(JSON.stringify({keys: Object.entries(pairs).map(([kid, pair]) => ({kid, ...pair.publicKey.export({format: "jwk"})}))}));
const start = (alg, kid) => text({alg, kid}) + "." + text({sub: "ci"});
for (const [alg, {privateKey: key}] of Object.entries(pairs)) {
  const options = alg[0] == "P" ? {padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: 48} : {dsaEncoding: "ieee-p1363"};
  const hash = alg.startsWith("Ed") ? null : "sha" + alg.slice(2);
  console.log(start(alg, alg) + "." + crypto.sign(hash, Buffer.from(start(alg, alg)), {key, ...options}).toString("base64url"));
}
const pem = rsa.publicKey.export({type: "spki", format: "pem"});
console.log(start("HS256", "RS256") + "." + crypto.createHmac("sha256", pem).update(start("HS256", "RS256")).digest("base64url"));
console.log(start("ES256", "RS256") + "." + crypto.sign("sha256", Buffer.from(start("ES256", "RS256")), rsa.privateKey).toString("base64url"));
console.log(start("none", "RS256") + ".");')js";

TEST(Jwt, IsSignedByAKeyOfTheRightTypeOrNotAtAll) {
  constexpr size_t kHonest = 6;
  const std::string output = rig::pipe_through(kIssuer, "");
  const std::vector<std::string_view> lines = split(trim(output), '\n');
  ASSERT_EQ(lines.size(), 1 + kHonest + 3);
  const KeySet keys = *KeySet::parse(lines[0]);
  for (size_t i = 1; i < lines.size(); ++i) {
    std::optional<Jwt> token = Jwt::parse(lines[i]);
    EXPECT_EQ(token && keys.has_signed(*token), i <= kHonest) << i;
    if (!token) continue;
    token->signed_part += "A";
    EXPECT_FALSE(keys.has_signed(*token)) << i;
  }
}

TEST(Jwt, WithoutAKeyIdIsKnownOnlyToTheKeysThatSignedIt) {
  const std::string first = rig::pipe_through(kIssuer, "");
  const std::string second = rig::pipe_through(kIssuer, "");
  Jwt token = *Jwt::parse(split(first, '\n').at(1));
  token.header = *JsonValue::parse(R"({"alg":"RS256"})");
  EXPECT_TRUE(KeySet::parse(split(first, '\n').front())->knows(token));
  EXPECT_FALSE(KeySet::parse(split(second, '\n').front())->knows(token));
}

TEST(Jwt, NamesAnAgentOnlyIfEveryClaimFits) {
  const IssuerSettings issuer{.issuer = "https://issuer.test",
                              .audience = "postern",
                              .profile = "search",
                              .claims = {{{"pod", "namespace"}, {"search-*"}}}};
  const std::string claims =
      R"({"iss":"https://issuer.test","aud":["other","postern"],"sub":"a:b","iat":1000,"nbf":1000,"exp":2000,"pod":{"namespace":"search-1"}})";
  const auto agent = [&](const std::string& json) {
    return Jwt{*JsonValue::parse("{}"), *JsonValue::parse(json)}.agent_under(issuer, from_millis(1'500'000));
  };
  EXPECT_THAT(*agent(claims),
              AllOf(testing::Field(&Agent::name, "a:b"), testing::Field(&Agent::profile, "search"),
                    testing::Field(&Agent::expires, Lt(from_millis(2'100'000)))));
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{"issuer.test", "issuer.test/"},
                                                        {"postern", "Postern"},
                                                        {R"("nbf":1000)", R"("nbf":1900)"},
                                                        {R"("exp")", R"("ex")"},
                                                        {"search-1", "billing"},
                                                        {"namespace", "name"},
                                                        {"a:b", ""}})
    EXPECT_FALSE(agent(replaced(claims, from, to))) << to;
}

}  // namespace
}  // namespace postern
