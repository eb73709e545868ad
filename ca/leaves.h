#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "base/text.h"
#include "ca/root.h"

namespace postern::ca {

struct Leaf {
  Certificate certificate;
  std::vector<std::shared_ptr<X509>> chain;
  WallTime minted;
};

// Server certificates, minted on demand, all on one key that is never stored.
class Leaves {
 public:
  static constexpr size_t kGeneration = 2048;
  // Far short of a leaf's lifetime, and by the wall clock, which goes on while a laptop sleeps.
  static constexpr auto kRenewal = std::chrono::days(7);

  // Gives no certificate if it will not sign for the host.
  using Issuer = std::function<Leaf(const Host&, WallTime now)>;

  Leaves(std::shared_ptr<EVP_PKEY> key, Issuer issuer) : key_(std::move(key)), issuer_(std::move(issuer)) {}
  // For a process that holds the root itself.
  explicit Leaves(const Root& root);

  // Any thread may ask. Null if there is none.
  std::shared_ptr<const Leaf> for_host(const Host& host, WallTime now = std::chrono::system_clock::now());
  // Like for_host(), but it never calls the issuer, and so never blocks.
  std::shared_ptr<const Leaf> find_cached(const Host& host, WallTime now = std::chrono::system_clock::now());
  // For when another root signs.
  void forget();
  EVP_PKEY* key() const { return key_.get(); }

 private:
  std::shared_ptr<EVP_PKEY> key_;
  Issuer issuer_;
  uint64_t generation_ = 0;
  std::mutex mutex_;
  // When the young fill up they become the old, so a leaf in use outlives a flood of new names.
  StringMap<std::shared_ptr<const Leaf>> young_;
  StringMap<std::shared_ptr<const Leaf>> old_;
};

}  // namespace postern::ca
