#include "proxy/report/signature.h"

#include <openssl/pem.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/result.h"

namespace postern {

AuditKey::AuditKey(std::string_view seed)
    : AuditKey(
          EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, unsigned_bytes(seed.data()), seed.size())) {
  invariant(key_ != nullptr, "Ed25519 is available");
}

std::vector<AuditKey> AuditKey::read(std::string_view pem) {
  const Owned<BIO, BIO_free> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  std::vector<AuditKey> keys;
  while (EVP_PKEY* key = PEM_read_bio_PUBKEY(input.get(), nullptr, nullptr, nullptr))
    keys.push_back(AuditKey(key));
  take_openssl_error();
  if (keys.empty()) throw SetupError("--public-key: the file holds no key as `postern audit key` prints it");
  return keys;
}

std::string AuditKey::pem() const {
  const Owned<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  invariant(PEM_write_bio_PUBKEY(memory.get(), key_.get()) == 1, "OpenSSL has memory");
  char* data = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<size_t>(size)};
}

std::string AuditKey::sign(std::string_view digest) const {
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  size_t size = EVP_PKEY_get_size(key_.get());
  std::string signature(size, '\0');
  invariant(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
                EVP_DigestSign(context.get(), unsigned_bytes(signature.data()), &size,
                               unsigned_bytes(digest.data()), digest.size()) == 1,
            "Ed25519 works");
  return to_base64url(signature);
}

bool AuditKey::has_signed(std::string_view digest, std::string_view signature) const {
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  const std::string bytes = from_base64(signature).value_or("");
  const bool is_good = to_base64url(bytes) == signature &&
                       EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key_.get()) == 1 &&
                       EVP_DigestVerify(context.get(), unsigned_bytes(bytes.data()), bytes.size(),
                                        unsigned_bytes(digest.data()), digest.size()) == 1;
  take_openssl_error();
  return is_good;
}

}  // namespace postern
