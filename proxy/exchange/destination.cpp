#include "proxy/exchange/destination.h"

#include <fmt/core.h>

#include "base/text.h"

namespace postern {
namespace {

Refusal mismatch(std::string_view what) {
  return {Reason::kHostMismatch, fmt::format("{} names another host or port than the one asked for.", what),
          "Name the same host in CONNECT, in TLS (SNI), in the URL and in the Host header."};
}

}  // namespace

void Tunnel::settle_name(std::string_view said) {
  const std::optional<Host> asked = std::exchange(looked_up, std::nullopt);
  const Result<Authority> meant = Authority::parse(said);
  if (asked && meant && !meant->host.address() && (asked->str() + ".").starts_with(meant->host.str() + "."))
    origin.host = meant->host;
}

OrRefusal<Origin> destination_of(const http::RequestHead& head, const Client& client) {
  if (client.tunnel) return client.tunnel->origin;
  if (head.origin) return *head.origin;
  return Refusal{Reason::kBadRequest, "This port is a proxy, and the request names no origin.",
                 "Set https_proxy and http_proxy to this address; `postern env` prints what is needed."};
}

Verdict check_agreement(const http::RequestHead& head, const Client& client, const Origin& origin) {
  if (head.method == "CONNECT" && head.upgrade != http::Upgrade::kRaw)
    return http::bad_request("it opens a tunnel inside a tunnel");
  if (client.tunnel && client.tunnel->sni_differs) return mismatch("The TLS handshake");
  if (head.origin && *head.origin != origin) return mismatch("The URL");
  const Field* host = find_field(head.fields, "Host");
  if (host == nullptr) return Ok{};
  const auto is_host = [](const Field& field) { return iequals(field.name, "Host"); };
  if (std::ranges::count_if(head.fields, is_host) > 1) return mismatch("The Host header");
  const Result<Authority> named = Authority::parse(host->value);
  if (!named) return http::bad_request("in the Host header, " + named.error().message);
  if (named->host != origin.host || named->port.value_or(origin.port) != origin.port)
    return mismatch("The Host header");
  return Ok{};
}

}  // namespace postern
