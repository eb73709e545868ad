#include "policy/rules/address.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <bit>
#include <utility>
#include <vector>

#include "base/text.h"

namespace postern {
namespace {

IpRange range(std::string_view text) {
  return *IpRange::parse(text);
}

// The IPv4 address that a NAT64 or 6to4 gateway would deliver to.
std::optional<IpAddress> translated(const IpAddress& address) {
  static const IpRange kNat64 = range("64:ff9b::/96");
  static const IpRange kSixToFour = range("2002::/16");
  if (kNat64.contains(address)) return IpAddress::v4(address.word());
  if (kSixToFour.contains(address)) return IpAddress::v4(address.word(2));
  return std::nullopt;
}

}  // namespace

IpAddress IpAddress::v4(uint32_t value) {
  Bytes bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  for (size_t i = 0; i < 4; ++i) bytes.at(15 - i) = static_cast<uint8_t>(value >> (8 * i));
  return IpAddress(bytes);
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.contains('\0')) return std::nullopt;
  const std::string terminated(text);
  if (in_addr four{}; inet_pton(AF_INET, terminated.c_str(), &four) == 1) return v4(ntohl(four.s_addr));
  if (Bytes six{}; inet_pton(AF_INET6, terminated.c_str(), six.data()) == 1) return IpAddress(six);
  return std::nullopt;
}

bool IpAddress::is_v4() const {
  constexpr std::array<uint8_t, 12> kMapped = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  return std::equal(kMapped.begin(), kMapped.end(), bytes_.begin());
}

bool IpAddress::is_unspecified() const {
  return *this == IpAddress() || *this == v4(0);
}

uint32_t IpAddress::word(size_t offset) const {
  uint32_t value = 0;
  for (size_t i = offset; i < offset + 4; ++i) value = value << 8 | bytes_.at(i);
  return value;
}

std::string IpAddress::str() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return is_v4() ? inet_ntop(AF_INET, &bytes_[12], text.data(), text.size())
                 : inet_ntop(AF_INET6, bytes_.data(), text.data(), text.size());
}

std::string Endpoint::str() const {
  return address.is_v4() ? fmt::format("{}:{}", address.str(), port)
                         : fmt::format("[{}]:{}", address.str(), port);
}

Result<IpRange> IpRange::parse(std::string_view text) {
  const size_t slash = text.find('/');
  std::string_view first = text.substr(0, slash);
  if (first.starts_with('[') && first.ends_with(']')) first = first.substr(1, first.size() - 2);
  const std::optional<IpAddress> base = IpAddress::parse(first);
  if (!base) return Error{"this is not an address or a range such as 10.20.0.0/16"};
  IpRange result(*base);
  if (slash == kNowhere) return result;

  const unsigned implied = first.contains(':') ? 0 : kMappedBits;
  std::optional<uint64_t> bits = parse_decimal(text.substr(slash + 1));
  if (const std::optional<IpAddress> mask = IpAddress::parse(text.substr(slash + 1));
      mask && mask->is_v4() && implied > 0) {
    bits = std::countl_one(mask->word());
    if (std::cmp_not_equal(std::popcount(mask->word()), *bits))
      return Error{"a netmask is ones and then zeros, as 255.255.0.0 is"};
  }
  if (!bits || *bits > kAllBits - implied) {
    return Error{fmt::format("the length after the slash must be from 0 to {}", kAllBits - implied)};
  }
  result.bits_ = implied + static_cast<unsigned>(*bits);
  return result;
}

bool IpRange::contains(const IpAddress& address) const {
  if (address.is_v4() != base_.is_v4()) return false;
  const size_t whole = bits_ / 8;
  if (!std::equal(base_.bytes().begin(), base_.bytes().begin() + whole, address.bytes().begin()))
    return false;
  return bits_ % 8 == 0 || (base_.bytes().at(whole) ^ address.bytes().at(whole)) >> (8 - bits_ % 8) == 0;
}

// After IANA's special-purpose address registries (RFC 6890). The first match counts.
AddressClass classify(const IpAddress& address) {
  using enum AddressClass;
  static const std::vector<std::pair<IpRange, AddressClass>> kRanges = {
      {range("169.254.169.254"), kMetadata},  // most clouds
      {range("169.254.170.2"), kMetadata},    // Amazon ECS task credentials
      {range("169.254.170.23"), kMetadata},   // Amazon EKS pod identity
      {range("169.254.0.23"), kMetadata},     // Tencent Cloud
      {range("100.100.100.200"), kMetadata},  // Alibaba Cloud
      {range("168.63.129.16"), kMetadata},    // Azure WireServer
      {range("192.0.0.192"), kMetadata},      // Oracle Cloud
      {range("fd00:ec2::254"), kMetadata},    // Amazon EC2
      {range("fd00:ec2::23"), kMetadata},     // Amazon EKS pod identity
      {range("fd20:ce::254"), kMetadata},     // Google Cloud
      {range("127.0.0.0/8"), kLoopback},     {range("::1"), kLoopback},
      {range("10.0.0.0/8"), kPrivate},       {range("100.64.0.0/10"), kPrivate},
      {range("172.16.0.0/12"), kPrivate},    {range("192.168.0.0/16"), kPrivate},
      {range("fc00::/7"), kPrivate},         {range("169.254.0.0/16"), kLinkLocal},
      {range("fe80::/10"), kLinkLocal},      {range("0.0.0.0/8"), kReserved},
      {range("192.0.0.0/24"), kReserved},    {range("192.0.2.0/24"), kReserved},
      {range("192.88.99.0/24"), kReserved},  {range("198.18.0.0/15"), kReserved},
      {range("198.51.100.0/24"), kReserved}, {range("203.0.113.0/24"), kReserved},
      {range("224.0.0.0/3"), kReserved},     {range("2001::/23"), kReserved},
      {range("2001:db8::/32"), kReserved},   {range("3fff::/20"), kReserved},
      {range("0.0.0.0/0"), kPublic},         {range("2000::/3"), kPublic},
  };
  const IpAddress effective = translated(address).value_or(address);
  for (const auto& [members, kind] : kRanges) {
    if (members.contains(effective)) return kind;
  }
  return kReserved;
}

std::string_view describe(AddressClass kind) {
  switch (kind) {
    case AddressClass::kMetadata: return "cloud metadata";
    case AddressClass::kLoopback: return "loopback";
    case AddressClass::kPrivate: return "private";
    case AddressClass::kLinkLocal: return "link-local";
    case AddressClass::kPublic: return "public";
    case AddressClass::kReserved: break;
  }
  return "reserved";
}

}  // namespace postern
