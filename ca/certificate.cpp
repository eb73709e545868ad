#include "ca/certificate.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/crypto.h"

namespace postern::ca {
namespace {

using Bio = Owned<BIO, BIO_free>;

void check(bool ok) {
  invariant(ok, "OpenSSL can make a certificate");
}

void add_name(X509_NAME* name, const char* field, const std::string& value) {
  check(X509_NAME_add_entry_by_txt(name, field, MBSTRING_UTF8, unsigned_bytes(value.c_str()), -1, -1, 0) ==
        1);
}

void set_random_serial(X509* certificate) {
  constexpr int kBits = 127;
  const Owned<BIGNUM, BN_free> serial(BN_new());
  check(serial && BN_rand(serial.get(), kBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
        BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr);
}

template <class Write>
std::string written(Write write) {
  const Bio memory(BIO_new(BIO_s_mem()));
  check(memory && write(memory.get()) == 1);
  char* data = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &data);
  return {data, static_cast<size_t>(size)};
}

std::string read_pem(const Path& file) {
  constexpr size_t kLargest = 16 << 20;
  Result<std::string> text = read_file(file, kLargest);
  if (!text) throw SetupError(text.error().message);
  return std::move(*text);
}

Bio open_pem(std::string_view text) {
  return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

}  // namespace

Key make_key() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  check(key != nullptr);
  return key;
}

Certificate sign(const CertificateRequest& request, X509* issuer, EVP_PKEY* issuer_key) {
  using Clock = std::chrono::system_clock;
  Certificate owner(X509_new());
  X509* certificate = owner.get();
  check(certificate != nullptr);
  if (issuer == nullptr) issuer = certificate;

  set_random_serial(certificate);
  add_name(X509_get_subject_name(certificate), "O", "Postern");
  if (request.common_name.size() <= ub_common_name)
    add_name(X509_get_subject_name(certificate), "CN", request.common_name);
  check(X509_set_version(certificate, X509_VERSION_3) == 1 &&
        X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1 &&
        ASN1_TIME_set(X509_getm_notBefore(certificate), Clock::to_time_t(request.from)) != nullptr &&
        ASN1_TIME_set(X509_getm_notAfter(certificate), Clock::to_time_t(request.until)) != nullptr &&
        X509_set_pubkey(certificate, request.key) == 1);

  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const Extension& wanted : request.extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, wanted.nid, wanted.value.c_str()));
    check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  check(X509_sign(certificate, issuer_key,
                  EVP_PKEY_is_a(issuer_key, "ED25519") == 1 ? nullptr : EVP_sha256()) > 0);
  return owner;
}

std::string to_pem(X509* certificate) {
  return written([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

std::string to_pem(EVP_PKEY* key) {
  return written(
      [&](BIO* out) { return PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string to_der(X509* certificate) {
  return written([&](BIO* out) { return i2d_X509_bio(out, certificate); });
}

Certificate from_der(std::string_view bytes) {
  const unsigned char* at = unsigned_bytes(bytes.data());
  return Certificate(d2i_X509(nullptr, &at, std::ssize(bytes)));
}

std::vector<Certificate> read_certificates(const Path& file) {
  return parse_certificates(read_pem(file), file.native());
}

Key read_key(const Path& file) {
  return parse_key(read_pem(file), file.native());
}

std::vector<Certificate> parse_certificates(std::string_view pem, std::string_view name) {
  const Bio input = open_pem(pem);
  std::vector<Certificate> certificates;
  while (X509* certificate = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr))
    certificates.emplace_back(certificate);
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!reached_end) throw SetupError(fmt::format("{} holds a damaged certificate", name));
  if (certificates.empty()) {
    throw SetupError(
        fmt::format("{} holds no PEM certificate; `openssl x509 -inform der` converts DER", name));
  }
  return certificates;
}

Key parse_key(std::string_view pem, std::string_view name) {
  std::string no_password;  // else OpenSSL would ask for one at the terminal
  Key key(PEM_read_bio_PrivateKey(open_pem(pem).get(), nullptr, nullptr, no_password.data()));
  if (!key) throw SetupError(fmt::format("{} holds no usable private key: {}", name, take_openssl_error()));
  return key;
}

Path system_roots_file() {
  return environment_variable(X509_get_default_cert_file_env()).value_or(X509_get_default_cert_file());
}

}  // namespace postern::ca
