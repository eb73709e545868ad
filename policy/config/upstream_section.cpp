#include "policy/config/proxy_url.h"
#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern::sections {
namespace {

using yaml::Node;

Source read_proxy(const Node& node, const Path& folder) {
  if (!node.is_map()) node.checked(ProxyUrl::parse(node.text()));
  return read_url_source(node, "HTTPS_PROXY", folder);
}

// As tools read no_proxy: a name covers what is below it, with or without a dot in front.
std::vector<Pattern> read_no_proxy(const Node& node) {
  std::vector<Pattern> patterns;
  for (const Node& item : node.items()) {
    for (const std::string_view text : split_list(item.text())) {
      const Pattern pattern = item.checked(Pattern::parse(text.substr(text.starts_with('.') ? 1 : 0)));
      if (pattern.looks_inside() || pattern.scheme)
        item.fail("`no_proxy` takes hosts and ranges, perhaps with a port");
      patterns.push_back(pattern);
      if (pattern.host.name().empty() || pattern.host.is_subdomains()) continue;
      patterns.push_back(
          {.host = item.checked(HostPattern::parse("*." + pattern.host.name())), .port = pattern.port});
    }
  }
  return patterns;
}

}  // namespace

UpstreamSettings read_upstream(const Node& node, const Path& folder) {
  node.allow_keys(keys_of("upstream"));
  UpstreamSettings upstream{.ca_files = read_paths(node.find("ca_files"), folder)};
  if (const Node* ranges = node.find("allow_private")) {
    for (const Node& range : ranges->items()) {
      upstream.allow_private.push_back(range.checked(IpRange::parse(trim(range.text()))));
    }
  }
  if (const Node* hosts = node.find("hosts")) {
    for (const Node& entry : hosts->entries()) {
      const Host name = entry.checked(Host::parse(entry.key()));
      if (name.address() || name.is_localhost())
        entry.fail("only a name other than localhost can be led elsewhere");
      const std::optional<IpAddress> bare = IpAddress::parse(entry.text());
      const Authority place = bare ? Authority{Host(*bare)} : entry.checked(Authority::parse(entry.text()));
      if (!upstream.hosts.emplace(name.str(), place).second) entry.fail("this host is repeated");
    }
  }
  if (const Node* proxy = node.find("proxy")) {
    upstream.proxy = read_proxy(*proxy, folder);
    upstream.proxy_place = proxy->place();
  }
  if (const Node* exempt = node.find("no_proxy")) upstream.no_proxy = read_no_proxy(*exempt);
  return upstream;
}

}  // namespace postern::sections
