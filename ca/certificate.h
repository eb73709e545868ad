#pragma once

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/owned.h"
#include "base/wall_time.h"

namespace postern::ca {

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;

struct Extension {
  int nid;
  std::string value;  // in OpenSSL's configuration syntax
};

struct CertificateRequest {
  std::string common_name;  // left out if it is too long for X.509
  EVP_PKEY* key;
  WallTime from;
  WallTime until;
  std::vector<Extension> extensions;
};

// P-256: thirty times cheaper to sign with than RSA-2048, and every current client takes it.
Key make_key();
// Self-signed if there is no `issuer`.
Certificate sign(const CertificateRequest& request, X509* issuer, EVP_PKEY* issuer_key);

std::string to_pem(X509* certificate);
std::string to_pem(EVP_PKEY* key);

// These throw SetupError unless the file holds at least one.
std::vector<Certificate> read_certificates(const Path& file);
Key read_key(const Path& file);
// `name` stands for the text in an error.
std::vector<Certificate> parse_certificates(std::string_view pem, std::string_view name);
Key parse_key(std::string_view pem, std::string_view name);

std::string to_der(X509* certificate);
// Null if it is none.
Certificate from_der(std::string_view bytes);

// The file in which this machine keeps the roots that it trusts.
Path system_roots_file();

}  // namespace postern::ca
