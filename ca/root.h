#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ca/certificate.h"
#include "policy/rules/host.h"

namespace postern::ca {

// The certificate authority that signs for hosts, and those that agents are told to trust. All of these throw
// SetupError.
class Root {
 public:
  static constexpr auto kLeafLifetime = std::chrono::days(30);

  // Reads ca.pem and ca.key from `folder`, or makes them. Any number of processes may do so at once.
  // If a rotation's time has come, this completes it.
  explicit Root(const Path& folder);
  // Someone else's, perhaps an intermediate: the certificate that belongs to the key signs.
  Root(const Path& cert, const Path& key);

  // Makes a root that is trusted from now on, and that alone signs and is trusted from `takeover`.
  static void rotate(const Path& folder, WallTime takeover);
  WallTime takeover() const { return takeover_; }
  // Leaves it as `folder`'s ca.pem, unless the folder has a root of its own.
  void copy_to(const Path& folder) const;

  std::string pem() const;
  // These, the system's roots and the certificates in `others`, for clients that take a single file.
  std::string bundle(const std::vector<Path>& others) const;
  // Of each certificate, and of its key, which outlasts a renewal.
  std::vector<std::string> fingerprints() const;
  bool has_root() const { return intermediates().size() < certificates_.size(); }
  WallTime expiry() const;

  Certificate issue(const Host& host, EVP_PKEY* key, WallTime now) const;
  // What a client needs between a leaf and a root.
  std::vector<std::shared_ptr<X509>> intermediates() const;

 private:
  void read(const Path& cert, const Path& key, std::string_view advice);

  std::shared_ptr<EVP_PKEY> key_;
  std::vector<std::shared_ptr<X509>> certificates_;
  X509* signer_ = nullptr;
  WallTime takeover_ = kForever;
};

}  // namespace postern::ca
