#include "proxy/supervisor/certificates.h"

#include <fmt/core.h>

#include "base/crypto.h"

namespace postern {
namespace {

std::string chain_and_key(const KeyPair& files) {
  const std::vector<ca::Certificate> chain = ca::read_certificates(files.cert);
  const ca::Key key = ca::read_key(files.key);
  if (X509_check_private_key(chain.front().get(), key.get()) != 1)
    throw SetupError(fmt::format("{} cannot be used with {}: {}", files.cert.string(), files.key.string(),
                                 take_openssl_error()));
  std::string pem;
  for (const ca::Certificate& certificate : chain) pem += ca::to_pem(certificate.get());
  return pem + ca::to_pem(key.get());
}

}  // namespace

Certificates::Certificates(const StateFolder& state, const Settings& settings, bool has_listeners)
    : files{settings.shared.ca.value_or(KeyPair{state.path() / "ca.pem", state.path() / "ca-next.key"})},
      root(state.root()),
      order{root.fingerprints(), root.expiry()} {
  if (has_listeners && settings.listen_tls)
    order.listener_pem = chain_and_key(files.emplace_back(*settings.listen_tls));
  if (has_listeners && settings.admin_tls)
    order.admin_pem = chain_and_key(files.emplace_back(*settings.admin_tls));
}

std::string Certificates::stamp() const {
  std::string stamp = root.takeover() <= wall_now() ? "due" : "";
  for (const KeyPair& pair : files) stamp += stamp_of(pair.cert) + stamp_of(pair.key);
  return stamp;
}

}  // namespace postern
