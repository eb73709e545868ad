#include "policy/config/proxy_url.h"

#include "base/encoding.h"
#include "base/text.h"

namespace postern {

Result<ProxyUrl> ProxyUrl::parse(std::string_view text) {
  constexpr std::string_view kScheme = "http://";
  text = trim(text);
  const bool has_scheme = lowered(text).starts_with(kScheme);
  if (has_scheme) text.remove_prefix(kScheme.size());
  // The last @, since people forget to escape one in a password.
  const size_t at = text.rfind('@');
  if (!has_scheme && (text.contains("://") || at != kNowhere))
    return Error{"a parent proxy's URL must start with http://"};
  const std::string_view login = at == kNowhere ? "" : text.substr(0, at);
  if (std::ranges::any_of(login, [](char c) { return is_control(c) || contains(" \"'", c); })) {
    return Error{"in the parent proxy's login, write a space as %20, \" as %22 and ' as %27"};
  }
  if (login.substr(0, login.find(':')).contains('/'))
    return Error{"in the parent proxy's user name, write / as %2F"};
  text.remove_prefix(at == kNowhere ? 0 : at + 1);
  if (text.ends_with('/')) text.remove_suffix(1);
  Result<Authority> address = Authority::parse(text);
  if (!address) return address.error();
  address->port = address->port.value_or(default_port(Scheme::kHttp));
  const size_t colon = std::min(login.find(':'), login.size());
  return ProxyUrl{std::move(*address), percent_decode(login.substr(0, colon)),
                  percent_decode(login.substr(std::min(colon + 1, login.size())))};
}

std::string without_logins(std::string_view text) {
  std::string clean;
  for (size_t start = 0; (start = text.find("://")) != kNowhere;) {
    clean += text.substr(0, start + 3);
    text.remove_prefix(start + 3);
    const size_t at = text.substr(0, text.find_first_of(" \t\r\n\"'")).rfind('@');
    // An @ in a path, as in an npm scope, has no colon before it.
    if (at != kNowhere && std::min(text.find(':'), at) < text.find('/')) text.remove_prefix(at + 1);
  }
  return clean.append(text);
}

}  // namespace postern
