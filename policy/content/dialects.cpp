#include "policy/content/dialects.h"

#include <fnmatch.h>

#include "base/encoding.h"

namespace postern::models {
namespace {

using yaml::Node;

constexpr uint8_t kDialectsFile[] = {
#embed "dialects.yaml"
};

bool matches(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

// The last two labels, as in `.googleapis.com`.
std::string domain_of(std::string_view host) {
  const size_t dot = host.substr(0, host.rfind('.')).rfind('.');
  return std::string(dot == kNowhere ? host : host.substr(dot));
}

// Up to the method, which follows Google's colon or Bedrock's slash.
std::optional<std::string> model_in(std::string_view path, std::string_view after) {
  const size_t at = after.empty() ? kNowhere : lowered(path).find(after);
  if (at == kNowhere) return std::nullopt;
  const std::string rest = percent_decode(path.substr(at + after.size()));
  return rest.substr(0, rest.find_last_of(":/"));
}

}  // namespace

bool matches_any(const std::vector<std::string>& globs, const std::string& text) {
  return !text.contains('\0') &&
         std::ranges::any_of(globs, [&](const std::string& glob) { return matches(glob, text); });
}

const Dialects& Dialects::known() {
  static const Dialects kKnown;
  return kKnown;
}

Dialects::Dialects() {
  const Node root = Node::parse(as_text(kDialectsFile), "dialects.yaml");
  places_.reserve(root.get("endpoints").items().size());
  for (const Node& node : root.get("endpoints").items()) {
    Place& place = places_.emplace_back(Place{node.get("hosts").texts(), {}, read_dialect(node)});
    for (const Node& path : node.get("paths").items())
      place.paths.push_back(path.checked(PathPattern::parse(path.text())));
    for (const std::string& host : place.hosts) {
      const std::string domain = domain_of(host);
      by_domain_.add(node.checked(HostPattern::parse(domain.starts_with('.') ? "*" + domain : domain)),
                     &place);
    }
  }
  for (const Node& node : root.get("dialects").entries()) named_[node.key()] = read_dialect(node);
  for (const Node& node : root.get("schemes").entries()) schemes_.push_back({node.key(), node.text()});
  for (const Node& node : root.get("own_files").items())
    own_files_.push_back(node.checked(Pattern::parse(node.text())));
  free_ = root.get("free").texts();
  browsing_models_ = root.get("browsing_models").texts();
}

Dialect Dialects::read_dialect(const Node& node) const {
  const Node* after = node.find("model_after");
  const Shape& shape = shapes_.get(node.get("shape").text());
  return {&shape, after != nullptr ? after->text() : "", !shape.find("*")->shape->off.empty()};
}

const Dialect* Dialects::find_dialect(const Host& host, const Readings& paths,
                                      const std::vector<const Endpoint*>& endpoints,
                                      const std::vector<const Endpoint*>& gateways) const {
  const auto matches_path = [&](const PathPattern& path) { return path.touches(paths); };
  const auto matches_provider = [&](const Place& place) {
    return std::ranges::any_of(place.paths, matches_path);
  };
  const auto matches_endpoint = [&](const Endpoint* endpoint) {
    return !endpoint->pattern.path || matches_path(*endpoint->pattern.path);
  };
  const Dialect* found = nullptr;
  by_domain_.visit(host.str(), [&](const Place* place) {
    if (found == nullptr && matches_any(place->hosts, host.str()) && matches_provider(*place))
      found = &place->dialect;
  });
  if (found != nullptr) return found;
  if (const auto endpoint = std::ranges::find_if(endpoints, matches_endpoint); endpoint != endpoints.end())
    return (*endpoint)->dialect;
  if (gateways.empty()) return nullptr;
  if (const auto provider = std::ranges::find_if(places_, matches_provider); provider != places_.end())
    return &provider->dialect;
  const auto gateway = std::ranges::find_if(gateways, matches_endpoint);
  return gateway != gateways.end() ? (*gateway)->dialect : nullptr;
}

std::optional<Call> Dialects::find_call(const Request& request, const std::vector<const Endpoint*>& endpoints,
                                        std::span<const Endpoint> gateways) const {
  const Host& host = request.origin().host;
  std::vector<const Endpoint*> gateways_at_host;
  for (const Endpoint& gateway : gateways) {
    if (gateway.pattern.host.matches(host)) gateways_at_host.push_back(&gateway);
  }
  Call call{find_dialect(host, request.paths(), endpoints, gateways_at_host)};
  if (call.dialect == nullptr) return std::nullopt;
  const std::vector<std::string>& paths = request.paths().all();
  call.is_ambiguous = !request.paths().complete();
  call.is_free = true;
  for (const std::string& path : paths) {
    const Dialect* other =
        paths.size() > 1 ? find_dialect(host, Readings(path), endpoints, gateways_at_host) : nullptr;
    call.is_ambiguous = call.is_ambiguous || (other != nullptr && other != call.dialect);
    call.is_free = call.is_free && matches_any(free_, path);
    if (const auto model = model_in(path, call.dialect->model_after)) call.models.push_back(*model);
  }
  for (Field& parameter : parse_form(request.target().query())) {
    if (is_spelling_of(parameter.name, "model")) call.models.push_back(std::move(parameter.value));
  }
  return call;
}

const Dialect* Dialects::named(std::string_view name) const {
  const auto found = named_.find(name);
  return found == named_.end() ? nullptr : &found->second;
}

bool Dialects::is_provider_host(const Host& host) const {
  return std::ranges::any_of(places_,
                             [&](const Place& place) { return matches_any(place.hosts, host.str()); });
}

std::string Dialects::on_the_web(std::string_view url) const {
  for (const auto& [scheme, place] : schemes_) {
    if (url.starts_with(scheme)) return place + std::string(url.substr(scheme.size()));
  }
  return std::string(url);
}

bool Dialects::is_own_file(const Request& request) const {
  return std::ranges::any_of(own_files_, [&](const Pattern& own) { return own.holds_for(request); });
}

bool Dialects::browses_unasked(const std::string& model) const {
  return matches_any(browsing_models_, model);
}

}  // namespace postern::models
