#include "policy/rules/host_pattern.h"

namespace postern {

Result<HostPattern> HostPattern::parse(std::string_view text) {
  HostPattern pattern;
  if (text == "*") return pattern;
  if (text.contains('/')) {
    const Result<IpRange> parsed = IpRange::parse(text);
    if (!parsed) return parsed.error();
    pattern.range_ = *parsed;
    return pattern;
  }
  pattern.includes_parent_ = text.starts_with('.');
  const bool subdomains = pattern.includes_parent_ || text.starts_with("*.");
  if (subdomains) text.remove_prefix(text.find('.') + 1);
  if (text.contains('*') || text.starts_with('.')) {
    return Error{"a host's wildcard is one star at the start, as in *.example.com"};
  }
  const Result<Host> host = Host::parse(text);
  if (!host) return host.error();
  if (!host->address()) {
    pattern.name_ = subdomains ? "." + host->str() : host->str();
  } else if (subdomains) {
    return Error{"for several addresses write a range, as in 10.20.0.0/16"};
  } else {
    pattern.range_.emplace(*host->address());
  }
  return pattern;
}

bool HostPattern::matches(const Host& host) const {
  if (is_any()) return true;
  if (host.address()) return range_ && range_->contains(*host.address());
  if (includes_parent_ && host.str() == std::string_view(name_).substr(1)) return true;
  return is_subdomains() ? host.str().ends_with(name_) : host.str() == name_;
}

std::vector<std::string> HostPattern::keys() const {
  return includes_parent_ ? std::vector{name_, name_.substr(1)} : std::vector{name_};
}

bool HostPattern::covers(const HostPattern& other) const {
  if (is_any()) return true;
  if (range_) return other.range_ && range_->contains(*other.range_);
  if (other.name_ == name_) return includes_parent_ || !other.includes_parent_;
  if (includes_parent_ && other.name_ == std::string_view(name_).substr(1)) return true;
  return is_subdomains() && other.name_.ends_with(name_);
}

}  // namespace postern
