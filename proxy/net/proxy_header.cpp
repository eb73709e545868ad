#include "proxy/net/proxy_header.h"

#include "base/byte_reader.h"
#include "base/text.h"

namespace postern::net {
namespace {

constexpr std::string_view kTextStart = "PROXY ";
constexpr std::string_view kBinaryStart("\r\n\r\n\0\r\nQUIT\n", 12);

Error malformed_header() {
  return {"its PROXY header is malformed"};
}

// §2.1: PROXY TCP4 SOURCE DESTINATION SOURCE_PORT DESTINATION_PORT
Result<ProxyHeader> parse_text_header(std::string_view start) {
  constexpr size_t kLongest = 107;
  const size_t end = start.substr(0, kLongest).find("\r\n");
  if (end == kNowhere)
    return start.size() < kLongest ? Result<ProxyHeader>(ProxyHeader()) : malformed_header();
  const std::vector<std::string_view> words = split(start.substr(0, end), ' ');
  if (words[1] == "UNKNOWN") return ProxyHeader{end + 2};
  if (words.size() != 6 || (words[1] != "TCP4" && words[1] != "TCP6")) return malformed_header();
  const std::optional<IpAddress> address = IpAddress::parse(words[2]);
  const uint64_t port = parse_decimal(words[4]).value_or(UINT64_MAX);
  if (!address || port > UINT16_MAX) return malformed_header();
  return ProxyHeader{end + 2, Endpoint{*address, static_cast<uint16_t>(port)}};
}

// §2.2
Result<ProxyHeader> parse_binary_header(std::string_view start) {
  constexpr uint64_t kLocal = 0x20;
  constexpr uint64_t kProxied = 0x21;
  constexpr uint64_t kTcp4 = 0x11;
  constexpr uint64_t kTcp6 = 0x21;
  ByteReader header(start);
  const uint64_t command = header.skip(kBinaryStart.size()).big_endian(1);
  const uint64_t family = header.big_endian(1);
  ByteReader addresses(header.take(header.big_endian(2)));
  if (header.is_short()) return ProxyHeader();
  const size_t size = start.size() - header.rest().size();
  if (command != kLocal && command != kProxied) return malformed_header();
  if (command == kLocal || (family != kTcp4 && family != kTcp6)) return ProxyHeader{size};
  IpAddress::Bytes bytes = IpAddress::v4(0).bytes();
  const size_t width = family == kTcp4 ? 4 : bytes.size();
  std::ranges::copy(addresses.take(width), bytes.end() - width);
  const auto port = static_cast<uint16_t>(addresses.skip(width).big_endian(2));
  if (addresses.skip(2).is_short()) return malformed_header();
  return ProxyHeader{size, Endpoint{IpAddress(bytes), port}};
}

}  // namespace

Result<ProxyHeader> ProxyHeader::parse(std::string_view start) {
  if (start.starts_with(kTextStart)) return parse_text_header(start);
  if (start.starts_with(kBinaryStart)) return parse_binary_header(start);
  if (kTextStart.starts_with(start) || kBinaryStart.starts_with(start)) return ProxyHeader();
  return Error{"it comes from an address of --proxy-protocol-from, and has no PROXY header"};
}

}  // namespace postern::net
