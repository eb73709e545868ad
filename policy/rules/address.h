#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace postern {

// IPv4 is kept in its mapped form, so `::ffff:10.0.0.1` and `10.0.0.1` are one address.
class IpAddress {
 public:
  using Bytes = std::array<uint8_t, 16>;

  explicit IpAddress(const Bytes& bytes = {}) : bytes_(bytes) {}
  static IpAddress v4(uint32_t value);
  // Dotted decimal, or IPv6 without brackets or a zone.
  static std::optional<IpAddress> parse(std::string_view text);

  bool is_v4() const;
  bool is_unspecified() const;
  // Four bytes, as a big-endian number. By default the last four: the IPv4 address.
  uint32_t word(size_t offset = 12) const;
  const Bytes& bytes() const { return bytes_; }
  std::string str() const;

  bool operator==(const IpAddress&) const = default;

 private:
  Bytes bytes_;
};

struct Endpoint {
  IpAddress address;
  uint16_t port = 0;

  std::string str() const;
  bool operator==(const Endpoint&) const = default;
};

class IpRange {
 public:
  explicit IpRange(const IpAddress& only) : base_(only) {}
  // CIDR, an address and its netmask, or one address.
  static Result<IpRange> parse(std::string_view text);

  bool contains(const IpAddress& address) const;
  bool contains(const IpRange& other) const { return bits_ <= other.bits_ && contains(other.base_); }
  bool is_single() const { return bits_ == kAllBits; }
  bool is_everything() const { return bits_ == (base_.is_v4() ? kMappedBits : 0); }

 private:
  static constexpr unsigned kAllBits = 128;
  static constexpr unsigned kMappedBits = 96;

  IpAddress base_;
  unsigned bits_ = kAllBits;
};

enum class AddressClass : uint8_t { kReserved, kMetadata, kLoopback, kPrivate, kLinkLocal, kPublic };

AddressClass classify(const IpAddress& address);
std::string_view describe(AddressClass kind);

}  // namespace postern
