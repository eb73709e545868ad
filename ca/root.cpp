#include "ca/root.h"

#include <fmt/core.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace postern::ca {
namespace {

// Containers and virtual machines often run behind the clock that signed.
constexpr auto kClockSkew = std::chrono::days(1);
constexpr auto kRootLifetime = std::chrono::days(3650);

Certificate self_sign(EVP_PKEY* key) {
  const WallTime now = std::chrono::system_clock::now();
  // Named after its key, so that two roots in one trust store are told apart.
  return sign({"Postern root " + to_hex(sha256(to_pem(key)).substr(0, 6)),
               key,
               now - kClockSkew,
               now + kRootLifetime,
               {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                {NID_key_usage, "critical,keyCertSign,cRLSign"},
                {NID_subject_key_identifier, "hash"}}},
              nullptr, key);
}

constexpr std::string_view kCopyNote = "# A copy of the policy's `ca`\n";

// Empty if `file` does not exist. Throws SetupError if it cannot be read.
std::string read_optional_file(const Path& file) {
  constexpr size_t kMaxFileBytes = 16 << 20;
  if (!std::filesystem::exists(file)) return "";
  Result<std::string> text = read_file(file, kMaxFileBytes);
  if (!text) throw SetupError(text.error().message);
  return std::move(*text);
}

// The next root's key has the time on its first line.
WallTime takeover_in(const Path& folder) {
  return parse_time(split(read_optional_file(folder / "ca-next.key"), '\n').front()).value_or(kForever);
}

// Each step leaves a ca.pem that holds ca.key's certificate, wherever a crash comes.
void complete_rotation(const Path& folder) {
  const Key key = read_key(folder / "ca-next.key");
  for (const Certificate& certificate : read_certificates(folder / "ca.pem")) {
    if (X509_check_private_key(certificate.get(), key.get()) != 1) continue;
    replace_file(folder / "ca.key", to_pem(key.get()), 0600);
    replace_file(folder / "ca.pem", to_pem(certificate.get()), 0644);
  }
  take_openssl_error();
  std::filesystem::remove(folder / "ca-next.key");
}

}  // namespace

Root::Root(const Path& folder) {
  const Path certificate_file = folder / "ca.pem";
  const Path key_file = folder / "ca.key";
  const Fd lock = lock_folder(folder);
  // The key is written first, so a crash between the two is mended by the next start.
  if (!std::filesystem::exists(certificate_file) ||
      read_optional_file(certificate_file).starts_with(kCopyNote)) {
    if (!std::filesystem::exists(key_file)) replace_file(key_file, to_pem(make_key().get()), 0600);
    replace_file(certificate_file, to_pem(self_sign(read_key(key_file).get()).get()), 0644);
  }
  if (takeover_in(folder) <= wall_now()) complete_rotation(folder);
  takeover_ = takeover_in(folder);
  read(certificate_file, key_file, "move it away to have a new one made");
}

Root::Root(const Path& cert, const Path& key) {
  read(cert, key, "check `ca` in the policy");
}

void Root::read(const Path& cert, const Path& key, std::string_view advice) {
  key_ = read_key(key);
  for (Certificate& certificate : read_certificates(cert)) {
    if (signer_ == nullptr && X509_check_private_key(certificate.get(), key_.get()) == 1)
      signer_ = certificate.get();
    certificates_.emplace_back(std::move(certificate));
  }
  take_openssl_error();
  const auto unusable = [&](std::string_view cause) {
    return SetupError(fmt::format("{} {}; {}", cert.string(), cause, advice));
  };
  if (signer_ == nullptr) throw unusable("does not belong to " + key.filename().string());
  if (X509_check_ca(signer_) == 0) throw unusable("may not sign other certificates");
  if (X509_cmp_current_time(X509_get0_notAfter(signer_)) < 0) throw unusable("has expired");
}

void Root::rotate(const Path& folder, WallTime takeover) {
  const Root present(folder);
  const Fd lock = lock_folder(folder);
  const Key key = make_key();
  replace_file(folder / "ca.pem", to_pem(present.signer_) + to_pem(self_sign(key.get()).get()), 0644);
  replace_file(folder / "ca-next.key", format_time(takeover) + "\n" + to_pem(key.get()), 0600);
}

void Root::copy_to(const Path& folder) const {
  const Fd lock = lock_folder(folder);
  if (!std::filesystem::exists(folder / "ca.key"))
    replace_file(folder / "ca.pem", std::string(kCopyNote) + pem(), 0644);
}

std::string Root::pem() const {
  std::string text;
  for (const auto& certificate : certificates_) text += to_pem(certificate.get());
  return text;
}

std::vector<std::string> Root::fingerprints() const {
  std::vector<std::string> all;
  for (const auto& certificate : certificates_) {
    const ASN1_BIT_STRING* key = X509_get0_pubkey_bitstr(certificate.get());
    all.push_back(to_hex(sha256(to_pem(certificate.get()))));
    all.push_back(to_hex(sha256({reinterpret_cast<const char*>(ASN1_STRING_get0_data(key)),
                                 static_cast<size_t>(ASN1_STRING_length(key))})));
  }
  return all;
}

WallTime Root::expiry() const {
  std::tm time{};
  ASN1_TIME_to_tm(X509_get0_notAfter(signer_), &time);
  return from_millis(timegm(&time) * 1000);
}

std::vector<std::shared_ptr<X509>> Root::intermediates() const {
  std::vector<std::shared_ptr<X509>> chain = certificates_;
  std::erase_if(chain, [](const auto& certificate) {
    return (X509_get_extension_flags(certificate.get()) & EXFLAG_SS) != 0;
  });
  return chain;
}

std::string Root::bundle(const std::vector<Path>& others) const {
  std::string all = pem() + read_optional_file(system_roots_file()) + "\n";
  // Such a file may hold a key as well.
  for (const Path& file : others) {
    for (const Certificate& certificate :
         is_there(file) ? read_certificates(file) : std::vector<Certificate>())
      all += to_pem(certificate.get());
  }
  return all;
}

Certificate Root::issue(const Host& host, EVP_PKEY* key, WallTime now) const {
  return sign({host.str(),
               key,
               now - kClockSkew,
               now + kLeafLifetime,
               {{NID_basic_constraints, "critical,CA:FALSE"},
                {NID_key_usage, "critical,digitalSignature"},
                {NID_ext_key_usage, "serverAuth"},
                {NID_subject_alt_name, (host.address() ? "IP:" : "DNS:") + host.str()},
                {NID_subject_key_identifier, "hash"},
                {NID_authority_key_identifier, "keyid,issuer"}}},
              signer_, key_.get());
}

}  // namespace postern::ca
