#include "policy/credentials/jwt.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/core_names.h>
#include <openssl/ecdsa.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include <array>

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern {
namespace {

using Number = Owned<BIGNUM, BN_free>;

// RFC 7518 §3.1, RFC 8037 §3.1 and RFC 9864 §2.2. `none` and those with a shared secret are left out on
// purpose.
struct Algorithm {
  std::string_view name;
  std::string_view type;
  const char* digest;
};

constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"RS256", "RSA", "SHA256"},
    {"RS384", "RSA", "SHA384"},
    {"RS512", "RSA", "SHA512"},
    {"PS256", "RSA", "SHA256"},
    {"PS384", "RSA", "SHA384"},
    {"PS512", "RSA", "SHA512"},
    {"ES256", "P-256", "SHA256"},
    {"ES384", "P-384", "SHA384"},
    {"ES512", "P-521", "SHA512"},
    {"EdDSA", "Ed25519", nullptr},
    {"Ed25519", "Ed25519", nullptr},
});

std::string text_in(const JsonValue& object, std::string_view key) {
  return object[key].is_string() ? object[key].text() : "";
}

std::string bytes_in(const JsonValue& object, std::string_view key) {
  return from_base64(text_in(object, key)).value_or("");
}

Number number_of(std::string_view bytes) {
  return Number(BN_bin2bn(unsigned_bytes(bytes.data()), static_cast<int>(bytes.size()), nullptr));
}

// RFC 7518 §6.2.1 and §6.3.1, RFC 8037 §2. Null if it is malformed, or too short (§3.3).
EVP_PKEY* public_key_of(const JsonValue& jwk, const std::string& type) {
  constexpr int kFewestBits = 2048;
  const std::string x = bytes_in(jwk, "x");
  if (type == "Ed25519")
    return EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, unsigned_bytes(x.data()), x.size());
  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  const Number modulus = number_of(bytes_in(jwk, "n"));
  const Number exponent = number_of(bytes_in(jwk, "e"));
  const std::string point = '\x04' + x + bytes_in(jwk, "y");
  if (type == "RSA") {
    if (BN_num_bits(modulus.get()) < kFewestBits) return nullptr;
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else {
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, type.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  }
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, type == "RSA" ? "RSA" : "EC", nullptr));
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) == 1)
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  return key;
}

// RFC 7518 §3.4 has the two numbers side by side, and OpenSSL wants them in DER.
std::string as_der(std::string_view signature) {
  const Owned<ECDSA_SIG, ECDSA_SIG_free> pair(ECDSA_SIG_new());
  const size_t half = signature.size() / 2;
  ECDSA_SIG_set0(pair.get(), number_of(signature.substr(0, half)).release(),
                 number_of(signature.substr(half)).release());
  std::string der(i2d_ECDSA_SIG(pair.get(), nullptr), '\0');
  unsigned char* out = unsigned_bytes(der.data());
  i2d_ECDSA_SIG(pair.get(), &out);
  return der;
}

bool is_signed_by(const Jwt& token, const Algorithm& algorithm, EVP_PKEY* key) {
  const std::string signature = algorithm.name.starts_with("ES") ? as_der(token.signature) : token.signature;
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* options = nullptr;
  const bool is_good =
      EVP_DigestVerifyInit_ex(context.get(), &options, algorithm.digest, nullptr, nullptr, key, nullptr) ==
          1 &&
      (!algorithm.name.starts_with("PS") ||
       (EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1 &&
        EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) == 1)) &&
      EVP_DigestVerify(context.get(), unsigned_bytes(signature.data()), signature.size(),
                       unsigned_bytes(token.signed_part.data()), token.signed_part.size()) == 1;
  take_openssl_error();
  return is_good;
}

// Of a list, any member will do.
template <class Test>
bool holds(const JsonValue& claim, const Test& test) {
  if (claim.is_array())
    return std::ranges::any_of(claim.children(), [&](const JsonValue& one) { return holds(one, test); });
  return !claim.is_null() && !claim.is_object() && test(claim.text());
}

bool has_audience(const JsonValue& claims, const IssuerSettings& issuer) {
  return holds(claims["aud"], [&](const std::string& audience) { return audience == issuer.audience; });
}

// RFC 7519 §2: seconds, perhaps with a fraction.
std::optional<WallTime> time_in(const JsonValue& claim) {
  constexpr uint64_t kLatest = 9'000'000'000;  // within what a WallTime holds
  const std::optional<uint64_t> seconds = parse_decimal(claim.text().substr(0, claim.text().find('.')));
  return seconds ? std::optional(from_millis(static_cast<int64_t>(std::min(*seconds, kLatest)) * 1000))
                 : std::nullopt;
}

}  // namespace

std::optional<Jwt> Jwt::parse(std::string_view token) {
  const std::vector<std::string_view> parts = split(token, '.');
  if (parts.size() != 3) return std::nullopt;
  Result<JsonValue> header = JsonValue::parse(from_base64(parts[0]).value_or(""));
  Result<JsonValue> claims = JsonValue::parse(from_base64(parts[1]).value_or(""));
  if (!header || !claims || !header->is_object() || !claims->is_object()) return std::nullopt;
  return Jwt{std::move(*header), std::move(*claims), std::string(token.substr(0, token.rfind('.'))),
             from_base64(parts[2]).value_or("")};
}

bool Jwt::is_addressed_to(const IssuerSettings& issuer) const {
  return text_in(claims, "iss") == issuer.issuer && has_audience(claims, issuer);
}

Result<std::string> agents_name_under(const JsonValue& claims, const IssuerSettings& issuer) {
  if (text_in(claims, "iss") != issuer.issuer) return Error{"The token's issuer is not in the policy"};
  if (!has_audience(claims, issuer))
    return Error{fmt::format("The token's audience is not `{}`", issuer.audience)};
  for (const IssuerSettings::Claim& wanted : issuer.claims) {
    const JsonValue* claim = &claims;
    for (const std::string& key : wanted.path) claim = &(*claim)[key];
    const auto is_wanted = [&](std::string_view value) {
      return std::ranges::any_of(wanted.patterns,
                                 [&](std::string_view pattern) { return matches_wildcard(pattern, value); });
    };
    if (!holds(*claim, is_wanted))
      return Error{
          fmt::format("The token's `{}` is not one that the policy takes", fmt::join(wanted.path, "."))};
  }
  std::string name = replaced(printable(text_in(claims, issuer.name_claim)), " ", "%20");
  if (!is_agents_name(name))
    return Error{fmt::format("The token's `{}` is missing, or too long for a name", issuer.name_claim)};
  return name;
}

Result<Agent> Jwt::agent_under(const IssuerSettings& issuer, WallTime now) const {
  constexpr auto kClockSkew = std::chrono::minutes(1);
  const Result<std::string> name = agents_name_under(claims, issuer);
  if (!name) return name.error();
  const std::optional<WallTime> expires = time_in(claims["exp"]);
  const WallTime issued = time_in(claims["iat"]).value_or(WallTime());
  if (!expires) return Error{"The token does not say when it expires"};
  if (std::max(issued, time_in(claims["nbf"]).value_or(issued)) > now + kClockSkew)
    return Error{"The token is not valid yet"};
  return Agent{.name = *name,
               .profile = issuer.profile,
               .session = "session " + to_hex(sha256(signed_part).substr(0, 12)),
               .proof = Agent::Proof::kToken,
               .claims = std::make_shared<const JsonValue>(claims),
               .issued = issued,
               .expires = *expires};
}

Result<KeySet> KeySet::parse(std::string_view json) {
  const Result<JsonValue> document = JsonValue::parse(json);
  if (!document) return Error{"the keys are not JSON"};
  KeySet set;
  for (const JsonValue& jwk : (*document)["keys"].children()) {
    const std::string type = text_in(jwk, text_in(jwk, "kty") == "RSA" ? "kty" : "crv");
    if (!std::ranges::contains(kAlgorithms, type, &Algorithm::type) ||
        (jwk["use"].is_string() && jwk["use"].text() != "sig"))
      continue;
    std::shared_ptr<EVP_PKEY> key(public_key_of(jwk, type), EVP_PKEY_free);
    if (key) set.keys_.push_back({text_in(jwk, "kid"), text_in(jwk, "alg"), type, std::move(key)});
  }
  take_openssl_error();
  if (set.keys_.empty()) return Error{"`keys` has no RSA key of 2048 bits or more, and no EC or Ed25519 key"};
  return set;
}

bool KeySet::Key::is_named_by(const Jwt& token) const {
  return id.empty() || !token.header["kid"].is_string() || id == token.header["kid"].text();
}

bool KeySet::knows(const Jwt& token) const {
  const std::string id = text_in(token.header, "kid");
  // Without ids, only the signature shows that the issuer has a new key.
  return (!id.empty() && std::ranges::contains(keys_, id, &Key::id)) || has_signed(token);
}

bool KeySet::has_signed(const Jwt& token) const {
  const auto* algorithm = std::ranges::find(kAlgorithms, text_in(token.header, "alg"), &Algorithm::name);
  // RFC 7515 §4.1.11: Postern knows no extension.
  if (algorithm == kAlgorithms.end() || !token.header["crit"].is_null()) return false;
  return std::ranges::any_of(keys_, [&](const Key& key) {
    return key.is_named_by(token) && key.type == algorithm->type &&
           // Both names for Ed25519 mean the same.
           (key.algorithm.empty() || key.algorithm == algorithm->name || key.type == "Ed25519") &&
           is_signed_by(token, *algorithm, key.key.get());
  });
}

}  // namespace postern
