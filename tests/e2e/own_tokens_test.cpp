// No token that authenticates to Postern can be uploaded.
#include "base/encoding.h"
#include "base/text.h"
#include "tests/e2e/world.h"

namespace postern::e2e {
namespace {

using OwnTokens = World;

// Prints a JWKS, then a 4 KB token for each of the audiences `gate` and `other`.
constexpr const char* kTokenIssuer = R"js(node -e '
const crypto = require("crypto");
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const {publicKey, privateKey} = crypto.generateKeyPairSync("ed25519");
console.log(JSON.stringify({keys: [publicKey.export({format: "jwk"})]}));
for (const aud of ["gate", "other"]) {
  const groups = Array.from({length: 300}, (_, index) => "team-" + index);
  const signed = encode({alg: "EdDSA"}) + "." + encode({iss: "https://issuer.test", aud, sub: "ci", exp: 9e9, groups});
  console.log(signed + "." + crypto.sign(null, Buffer.from(signed), privateKey).toString("base64url"));
}')js";

TEST_F(OwnTokens, AreRefusedInAnyPartOfARequest) {
  const std::string output = pipe_through(kTokenIssuer, "");
  const std::vector<std::string_view> lines = split(trim(output), '\n');
  write_text(folder / "jwks.json", lines.at(0));
  serve(R"(
rules: [allow: api.test]
agents:
  auth: token
  oidc: [{issuer: "https://issuer.test", jwks: {file: jwks.json}, audience: gate, claims: {sub: ci}}]
)");
  const std::string own_jwt(lines.at(1));
  const auto post = [&](const std::string& header, const std::string& body) {
    Wire wire = Wire::to(kProxyPort);
    return ask(wire, "POST https://api.test/",
               {{"Host", "api.test"}, {"Proxy-Authorization", basic("ci", own_jwt)}, {"X-Note", header}},
               body)
        .outcome();
  };
  EXPECT_EQ(post("a", std::string(lines.at(2))), "200");
  for (const std::string& token :
       {own_jwt, std::string(trim(postern("token", {"build"}).out)),
        std::string(trim(postern("admin-token", {"ops", "--role", "viewer"}).out))}) {
    EXPECT_EQ(post(token, "a"), "secret_detected") << token;
    EXPECT_EQ(post("a", "log: " + token + "\n"), "secret_detected") << token;
    EXPECT_EQ(post("a", to_base64(token)), "secret_detected") << token;
  }
}

}  // namespace
}  // namespace postern::e2e
