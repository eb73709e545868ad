#pragma once

#include <openssl/evp.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

// An Ed25519 key for the audit's checkpoints.
class AuditKey {
 public:
  static constexpr std::string_view kPurpose = "audit signature";

  // From a key that is derived for that purpose.
  explicit AuditKey(std::string_view seed);
  // The public keys in a PEM text. Throws SetupError unless there is one.
  static std::vector<AuditKey> read(std::string_view pem);

  std::string pem() const;
  // In base64url.
  std::string sign(std::string_view digest) const;
  bool has_signed(std::string_view digest, std::string_view signature) const;

 private:
  explicit AuditKey(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {}

  std::shared_ptr<EVP_PKEY> key_;
};

}  // namespace postern
