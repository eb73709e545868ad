#include "cli/listen_address.h"

#include <fmt/core.h>

#include "policy/rules/host.h"

namespace postern::cli {

Endpoint parse_listen(std::string_view flag, const std::string& text) {
  const Result<Authority> given = Authority::parse(text.starts_with(':') ? "0.0.0.0" + text : text);
  if (given && given->port && given->host.is_localhost())
    return {*IpAddress::parse("127.0.0.1"), *given->port};
  if (given && given->port && given->host.address()) return {*given->host.address(), *given->port};
  throw SetupError(fmt::format("{} takes an address and a port, such as 127.0.0.1:3128 or [::1]:3128", flag));
}

}  // namespace postern::cli
