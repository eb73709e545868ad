#pragma once

#include <openssl/evp.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json_value.h"
#include "policy/config/settings.h"

namespace postern {

// A signed token of an OpenID issuer (RFC 7519, in the compact form of RFC 7515). Nothing in it is checked
// yet.
struct Jwt {
  JsonValue header;
  JsonValue claims;
  std::string signed_part;
  std::string signature;

  static std::optional<Jwt> parse(std::string_view token);

  // Whether the claims name that issuer and its audience.
  bool is_addressed_to(const IssuerSettings& issuer) const;

  // The agent, if the claims are as `issuer` asks. It may have expired. No error repeats the token.
  Result<Agent> agent_under(const IssuerSettings& issuer, WallTime now) const;
};

// Fails unless the claims fit this entry. Their times are not looked at.
Result<std::string> agents_name_under(const JsonValue& claims, const IssuerSettings& issuer);

// An issuer's public keys (RFC 7517 §5).
class KeySet {
 public:
  // Leaves out the keys that are not for signatures, or of no type that Postern knows. Fails if none is left.
  static Result<KeySet> parse(std::string_view json);

  // Whether the token's key is among these. If not, they may be out of date.
  bool knows(const Jwt& token) const;
  bool has_signed(const Jwt& token) const;

 private:
  struct Key {
    std::string id;
    std::string algorithm;  // empty if it is for any that fits
    std::string type;       // RSA, or the curve
    std::shared_ptr<EVP_PKEY> key;

    bool is_named_by(const Jwt& token) const;
  };

  std::vector<Key> keys_;
};

}  // namespace postern
