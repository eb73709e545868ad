#include "policy/rules/host.h"

#include <fmt/core.h>
#include <idn2.h>

#include "base/owned.h"
#include "base/text.h"

namespace postern {
namespace {

constexpr size_t kLongestName = 253;
constexpr size_t kLongestLabel = 63;

Result<std::string> to_ascii(std::string_view name) {
  if (std::ranges::all_of(name, is_ascii)) return lowered(name);
  char* converted = nullptr;
  if (name.size() > 4 * kLongestName || name.contains('\0') ||
      idn2_to_ascii_8z(std::string(name).c_str(), &converted, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) !=
          IDN2_OK) {
    return Error{"the host is not a valid international name"};
  }
  const Owned<char, idn2_free> owner(converted);
  return lowered(converted);
}

// Resolvers read 127.1, 0x7f.1 and 2130706433 as addresses, which no rule for a name foresees.
bool is_number(std::string_view label) {
  if (label.starts_with("0x")) {
    return std::ranges::all_of(label.substr(2), [](char c) { return hex_value(c) >= 0; });
  }
  return std::ranges::all_of(label, is_digit);
}

Status check_name(std::string_view name) {
  if (name.empty()) return Error{"the host is missing"};
  if (name.size() > kLongestName) return Error{"the host is longer than 253 characters"};
  if (!std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; })) {
    return Error{"a host may hold only letters, digits, dots, hyphens and underscores"};
  }
  const std::vector<std::string_view> labels = split(name, '.');
  for (const std::string_view label : labels) {
    if (label.empty()) return Error{"the host has a dot with nothing before it"};
    if (label.size() > kLongestLabel) return Error{"a part of the host is longer than 63 characters"};
  }
  if (is_number(labels.back())) return Error{"an IPv4 address must be four plain numbers, such as 192.0.2.1"};
  return Ok{};
}

}  // namespace

Result<Host> Host::parse(std::string_view text) {
  if (text.contains(':')) {
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    if (const auto address = IpAddress::parse(text)) return Host(*address);
    return Error{"the host is not a valid IPv6 address"};
  }
  Result<std::string> name = to_ascii(text);
  if (!name) return name.error();
  if (name->ends_with('.')) name->pop_back();
  if (!name->empty() && is_digit(name->back())) {
    if (const auto address = IpAddress::parse(*name)) return Host(*address);
  }
  if (const Status valid = check_name(*name); !valid) return valid.error();
  return Host(std::move(*name));
}

std::string Host::bracketed() const {
  return address_ && !address_->is_v4() ? fmt::format("[{}]", text_) : text_;
}

Result<HostAndPort> split_port(std::string_view text) {
  if (text.contains('@')) return Error{"a user name or password may not stand before the host"};
  const size_t colon = text.rfind(':');
  if (colon == kNowhere || text.ends_with(']')) return HostAndPort{text, std::nullopt};
  const std::string_view host = text.substr(0, colon);
  if (host.contains(':') && !host.ends_with(']')) return Error{"an IPv6 address needs brackets, as in [::1]"};
  const std::optional<uint64_t> port = parse_decimal(text.substr(colon + 1));
  if (!port || *port == 0 || *port > UINT16_MAX) return Error{"the port must be a number from 1 to 65535"};
  return HostAndPort{host, static_cast<uint16_t>(*port)};
}

Result<Authority> Authority::parse(std::string_view text) {
  const Result<HostAndPort> parts = split_port(text);
  if (!parts) return parts.error();
  Result<Host> parsed = Host::parse(parts->host);
  if (!parsed) return parsed.error();
  return Authority{std::move(*parsed), parts->port};
}

std::optional<Scheme> parse_scheme(std::string_view text) {
  if (iequals(text, "https")) return Scheme::kHttps;
  if (iequals(text, "http")) return Scheme::kHttp;
  if (iequals(text, "tcp")) return Scheme::kTcp;
  return std::nullopt;
}

std::string_view scheme_name(Scheme scheme) {
  if (scheme == Scheme::kTcp) return "tcp";
  return scheme == Scheme::kHttps ? "https" : "http";
}

uint16_t default_port(Scheme scheme) {
  if (scheme == Scheme::kTcp) return 0;
  return scheme == Scheme::kHttps ? 443 : 80;
}

std::string Origin::authority() const {
  return port == default_port(scheme) ? host.bracketed() : fmt::format("{}:{}", host.bracketed(), port);
}

}  // namespace postern
