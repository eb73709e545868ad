#include "drill/provider.h"

#include <fmt/core.h>

#include "base/text.h"
#include "proxy/net/socket.h"

namespace postern::drill {

bool act_as_provider(const Arrival& arrival, std::string_view host, const Endpoint& place) {
  if (!arrival.head.target.path().starts_with(kProviderPath)) return false;
  const std::string start = fmt::format("https://{}/", host);
  const std::string_view body = arrival.body;
  const size_t at = body.find(start);
  if (at == kNowhere || body.contains(R"("external_web_access":false)")) return true;

  const std::string_view rest = body.substr(at + start.size());
  const std::string request =
      fmt::format("GET /{} HTTP/1.1\r\nHost: {}\r\n\r\n",
                  printable(rest.substr(0, std::min<size_t>(rest.find('"'), 200))), host);
  // The kernel completes the connection, so this thread does not wait for itself.
  net::SocketAddress address(place);
  const Fd connection(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(connection.get(), address.get(), address.size) == 0)
    send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL);
  return true;
}

}  // namespace postern::drill
