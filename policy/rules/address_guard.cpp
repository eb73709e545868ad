#include "policy/rules/address_guard.h"

#include <fmt/core.h>

#include <algorithm>

namespace postern {

OrRefusal<CheckedAddress> AddressGuard::check(const Endpoint& endpoint, Named named) const {
  if (is_own(endpoint)) {
    return Refusal{Reason::kPrivateAddress, "The request leads to one of Postern's own ports.",
                   "Nothing can allow this."};
  }
  const AddressClass kind = classify(endpoint.address);
  if (is_opened(endpoint.address, kind, named)) return CheckedAddress(endpoint);
  const std::string address = endpoint.address.str();
  return Refusal{
      Reason::kPrivateAddress, fmt::format("The host is at {}, a {} address.", address, describe(kind)),
      fmt::format("If that is meant, add to the policy: upstream: {{allow_private: [\"{}\"]}}", address)};
}

OrRefusal<std::vector<CheckedAddress>> AddressGuard::select(const std::vector<IpAddress>& addresses,
                                                            uint16_t port, Named named) const {
  std::vector<CheckedAddress> passed;
  for (const IpAddress& address : addresses) {
    if (const OrRefusal<CheckedAddress> checked = check({address, port}, named)) passed.push_back(*checked);
  }
  if (passed.empty()) return check({addresses.at(0), port}, named).error();
  return passed;
}

bool AddressGuard::is_own(const Endpoint& endpoint) const {
  // The kernel takes an unspecified destination for loopback.
  const bool is_local =
      endpoint.address.is_unspecified() || classify(endpoint.address) == AddressClass::kLoopback;
  return std::ranges::any_of(own_listeners_, [&](const Endpoint& own) {
    return own.port == endpoint.port &&
           (own.address == endpoint.address || endpoint.address.is_unspecified() ||
            (own.address.is_unspecified() && is_local));
  });
}

bool AddressGuard::is_opened(const IpAddress& address, AddressClass kind, Named named) const {
  if (kind == AddressClass::kPublic || named == Named::kAddress) return true;
  const bool must_be_exact = kind == AddressClass::kMetadata;
  if (named == Named::kRange && !must_be_exact) return true;
  if (named == Named::kLocalhost && kind == AddressClass::kLoopback) return true;
  return std::ranges::any_of(allow_private_, [&](const IpRange& range) {
    return range.contains(address) && (range.is_single() || !must_be_exact);
  });
}

}  // namespace postern
