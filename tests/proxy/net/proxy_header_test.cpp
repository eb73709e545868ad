#include "proxy/net/proxy_header.h"

#include <gmock/gmock.h>

namespace postern::net {
namespace {

using namespace std::string_literals;

TEST(ProxyHeader, GivesTheClientOfEitherVersionOnceItIsWhole) {
  const std::string second = "\r\n\r\n\0\r\nQUIT\n"s;
  for (const auto& [header, client] : std::vector<std::pair<std::string, std::string>>{
           {"PROXY TCP4 192.0.2.7 192.0.2.1 5555 3128\r\n", "192.0.2.7:5555"},
           {"PROXY TCP6 2001:db8::7 2001:db8::1 5555 3128\r\n", "[2001:db8::7]:5555"},
           {"PROXY UNKNOWN\r\n", ""},
           {second + "\x21\x11\0\x0f\xc0\0\2\7\xc0\0\2\1\x15\xb3\x0c\x38\4\0\0"s, "192.0.2.7:5555"},
           {second + "\x20\0\0\0"s, ""}}) {
    const ProxyHeader whole = *ProxyHeader::parse(header + "CONNECT");
    EXPECT_EQ(whole.size, header.size());
    EXPECT_EQ(whole.client ? whole.client->str() : "", client);
    for (size_t size = 0; size < header.size(); ++size)
      EXPECT_EQ(ProxyHeader::parse(header.substr(0, size))->size, 0U);
  }
  for (const std::string& wrong : {"CONNECT a.test:443"s, "PROXY TCP4 192.0.2.7\r\n"s,
                                   "PROXY " + std::string(200, 'x'), second + "\x31\x11\0\0"s})
    EXPECT_FALSE(ProxyHeader::parse(wrong)) << wrong;
}

}  // namespace
}  // namespace postern::net
