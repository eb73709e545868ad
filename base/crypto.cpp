#include "base/crypto.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "base/result.h"

namespace postern {

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  invariant(RAND_bytes(unsigned_bytes(bytes.data()), static_cast<int>(count)) == 1, "there is randomness");
  return bytes;
}

std::string sha1(std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  invariant(SHA1(unsigned_bytes(bytes.data()), bytes.size(), unsigned_bytes(digest.data())) != nullptr,
            "SHA-1 is available");
  return digest;
}

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  invariant(SHA256(unsigned_bytes(bytes.data()), bytes.size(), unsigned_bytes(digest.data())) != nullptr,
            "SHA-256 is available");
  return digest;
}

Sha256::Sha256() : context_(EVP_MD_CTX_new()) {
  invariant(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1,
            "SHA-256 is available");
}

void Sha256::add(std::string_view bytes) {
  invariant(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "SHA-256 works");
}

std::string Sha256::finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  invariant(EVP_DigestFinal_ex(context_.get(), unsigned_bytes(digest.data()), nullptr) == 1 &&
                EVP_DigestInit_ex(context_.get(), nullptr, nullptr) == 1,
            "SHA-256 works");
  return digest;
}

Hmac::Hmac(std::string_view key) {
  const Owned<EVP_MAC, EVP_MAC_free> algorithm(EVP_MAC_fetch(nullptr, "HMAC", nullptr));
  invariant(algorithm != nullptr, "HMAC is available");
  context_.reset(EVP_MAC_CTX_new(algorithm.get()));
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
  invariant(context_ &&
                EVP_MAC_init(context_.get(), unsigned_bytes(key.data()), key.size(), parameters.data()) == 1,
            "HMAC takes its key");
}

std::string Hmac::of(std::initializer_list<std::string_view> parts) {
  bool ok = EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1;
  for (const std::string_view part : parts) {
    ok = ok && EVP_MAC_update(context_.get(), unsigned_bytes(part.data()), part.size()) == 1;
  }
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  size_t size = 0;
  ok = ok && EVP_MAC_final(context_.get(), unsigned_bytes(digest.data()), &size, digest.size()) == 1;
  invariant(ok, "HMAC works");
  return digest;
}

std::string derive_key(std::string_view key, std::string_view purpose) {
  return Hmac(key).of({"postern/1/", purpose});
}

std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "unknown error";
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

namespace {

constexpr size_t kNonceSize = 12;
constexpr int kTagSize = 16;

// Fills `tag` when encrypting, and checks it otherwise.
std::optional<std::string> run_gcm(bool encrypts, std::string_view key, std::string_view nonce,
                                   std::string_view input, std::string& tag) {
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> owner(EVP_CIPHER_CTX_new());
  EVP_CIPHER_CTX* context = owner.get();
  std::string output(input.size(), '\0');
  unsigned char* out = unsigned_bytes(output.data());
  int size = 0;
  const bool ok =
      EVP_CipherInit(context, EVP_aes_256_gcm(), unsigned_bytes(key.data()), unsigned_bytes(nonce.data()),
                     encrypts ? 1 : 0) == 1 &&
      EVP_CipherUpdate(context, out, &size, unsigned_bytes(input.data()), static_cast<int>(input.size())) ==
          1 &&
      (encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()) == 1) &&
      EVP_CipherFinal(context, out + size, &size) == 1 &&
      (!encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()) == 1);
  return ok ? std::optional(output) : std::nullopt;
}

}  // namespace

std::string seal(const Keys& keys, std::string_view label, std::string_view plain) {
  const std::string nonce = random_bytes(kNonceSize);
  std::string tag(kTagSize, '\0');
  const std::optional<std::string> sealed =
      run_gcm(true, keys.first(std::string("seal ").append(label)), nonce, plain, tag);
  invariant(sealed.has_value(), "AES-GCM works");
  return nonce + tag + *sealed;
}

std::optional<std::string> unseal(const Keys& keys, std::string_view label, std::string_view sealed) {
  if (sealed.size() < kNonceSize + kTagSize) return std::nullopt;
  std::string tag(sealed.substr(kNonceSize, kTagSize));
  for (const std::string& key : keys.all(std::string("seal ").append(label))) {
    if (auto plain =
            run_gcm(false, key, sealed.substr(0, kNonceSize), sealed.substr(kNonceSize + kTagSize), tag))
      return plain;
  }
  return std::nullopt;
}

}  // namespace postern
