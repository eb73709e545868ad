#include "policy/rules/target.h"

#include "base/text.h"

namespace postern {

Result<Target> Target::parse(std::string_view text) {
  if (!text.starts_with('/')) return Error{"the target must start with a slash"};
  if (std::ranges::any_of(text, [](char c) { return is_control(c) || c == ' ' || c == '#'; })) {
    return Error{"the target holds a space, a control character or a #"};
  }
  Target target;
  target.text_ = text;
  if (target.path().contains('\\'))
    return Error{"the path holds a backslash, which servers read differently"};
  return target;
}

std::string_view Target::path() const {
  return std::string_view(text_).substr(0, text_.find('?'));
}

std::string_view Target::query() const {
  return std::string_view(text_).substr(std::min(path().size() + 1, text_.size()));
}

Result<Url> Url::parse(std::string_view text) {
  const size_t separator = text.find("://");
  const std::optional<Scheme> scheme = parse_scheme(text.substr(0, separator));
  if (separator == kNowhere || !scheme || scheme == Scheme::kTcp)
    return Error{"the URL must start with https:// or http://"};
  text.remove_prefix(separator + 3);

  const size_t end = std::min(text.find_first_of("/?"), text.size());
  Result<Authority> authority = Authority::parse(text.substr(0, end));
  if (!authority) return authority.error();
  const std::string rest(text.substr(end));
  Result<Target> parsed = Target::parse(rest.starts_with('/') ? rest : "/" + rest);
  if (!parsed) return parsed.error();
  return Url{{*scheme, std::move(authority->host), authority->port.value_or(default_port(*scheme))},
             std::move(*parsed)};
}

Result<Url> Url::parse_pasted(std::string_view text) {
  const std::string url(trim(text.substr(0, text.find('#'))));
  constexpr std::string_view kTcp = "tcp://";
  if (lowered(url).starts_with(kTcp)) {
    Result<Authority> authority = Authority::parse(url.substr(kTcp.size()));
    if (!authority) return authority.error();
    if (!authority->port) return Error{"tcp:// needs a port, as in tcp://github.com:22"};
    return Url{{Scheme::kTcp, std::move(authority->host), *authority->port}};
  }
  const bool has_scheme = url.contains("://") && url.find("://") < url.find('/');
  return parse(has_scheme ? url : "https://" + url);
}

}  // namespace postern
