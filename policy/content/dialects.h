#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/owned.h"
#include "base/yaml.h"
#include "policy/content/shapes.h"
#include "policy/rules/pattern.h"

// The providers' endpoints, from dialects.yaml.
namespace postern::models {

// How the requests at one endpoint are read.
struct Dialect {
  const Shape* shape = nullptr;
  std::string model_after;
  bool has_switch = false;  // whether a request may need an edit
};

// One that the user has named.
struct Endpoint {
  Pattern pattern;
  const Dialect* dialect = nullptr;
};

// What a request's head says to a model's API.
struct Call {
  const Dialect* dialect = nullptr;
  bool is_ambiguous = false;  // servers could take its path for different endpoints
  bool is_free = false;
  std::vector<std::string> models;  // in the path or the query, under any reading
};

class Dialects : Pinned {
 public:
  // Read when it is first asked for.
  static const Dialects& known();

  // Returns nullopt unless the request goes to a provider's endpoint, to one of `endpoints`, or to one of
  // `gateways`. At a gateway's host the providers' paths select the dialect; any other path below its base
  // URL has the gateway's own.
  std::optional<Call> find_call(const Request& request, const std::vector<const Endpoint*>& endpoints,
                                std::span<const Endpoint> gateways) const;
  const Dialect* named(std::string_view name) const;
  bool is_provider_host(const Host& host) const;

  const Shape& answer() const { return shapes_.get("answer"); }
  // With a bucket's scheme replaced by its place on the web.
  std::string on_the_web(std::string_view url) const;
  bool is_own_file(const Request& request) const;
  bool browses_unasked(const std::string& model) const;

 private:
  struct Place {
    std::vector<std::string> hosts;
    std::vector<PathPattern> paths;
    Dialect dialect;
  };

  Dialects();
  Dialect read_dialect(const yaml::Node& node) const;
  const Dialect* find_dialect(const Host& host, const Readings& paths,
                              const std::vector<const Endpoint*>& endpoints,
                              const std::vector<const Endpoint*>& gateways) const;

  ShapeTable shapes_;
  std::vector<Place> places_;
  HostIndex<const Place*> by_domain_;
  StringMap<Dialect> named_;
  std::vector<std::string> free_;
  Fields schemes_;
  std::vector<Pattern> own_files_;
  std::vector<std::string> browsing_models_;
};

// `*` stands for anything, and letter case for nothing.
bool matches_any(const std::vector<std::string>& globs, const std::string& text);

}  // namespace postern::models
