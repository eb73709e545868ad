#pragma once

#include <openssl/evp.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/keys.h"
#include "base/owned.h"

namespace postern {

std::string random_bytes(size_t count);
std::string sha256(std::string_view bytes);
// Only for the formats of others, such as git's.
std::string sha1(std::string_view bytes);

// The same of what comes in parts.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  // Starts afresh.
  std::string finish();

 private:
  Owned<EVP_MD_CTX, EVP_MD_CTX_free> context_;
};

// HMAC-SHA-256 under one key. One object serves one thread.
class Hmac {
 public:
  explicit Hmac(std::string_view key);
  // The digest of `parts`, joined.
  std::string of(std::initializer_list<std::string_view> parts);

 private:
  Owned<EVP_MAC_CTX, EVP_MAC_CTX_free> context_;
};

// The key for one `purpose`, so that no two uses of the state folder's key can meet.
std::string derive_key(std::string_view key, std::string_view purpose);

// In a time that does not tell where they differ.
bool is_same_secret(std::string_view a, std::string_view b);

// AES-256-GCM under a derived key. It opens only with the same `label`, so it cannot be moved elsewhere.
std::string seal(const Keys& keys, std::string_view label, std::string_view plain);
std::optional<std::string> unseal(const Keys& keys, std::string_view label, std::string_view sealed);

// The first error in OpenSSL's queue for this thread, which is emptied.
std::string take_openssl_error();

// C libraries take bytes unsigned.
inline const unsigned char* unsigned_bytes(const char* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}
inline unsigned char* unsigned_bytes(char* bytes) {
  return reinterpret_cast<unsigned char*>(bytes);
}

}  // namespace postern
