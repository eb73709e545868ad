#include "policy/config/model_settings.h"

#include "policy/config/schema.h"
#include "policy/config/sections.h"

namespace postern {
namespace {

using yaml::Node;

Web read_web(const Node& node) {
  for (const Web web : {Web::kNone, Web::kSearch, Web::kBrowse}) {
    if (iequals(node.text(), web_name(web))) return web;
  }
  node.fail("`web` is `none`, `search` or `browse`");
}

std::vector<std::string> read_names(const Node& node) {
  if (node.items().empty()) node.fail("`allow` needs a model, such as claude-sonnet-*; leave it out for any");
  for (const Node& name : node.items()) {
    if (name.text().empty() || name.text().find_first_of(", ") != kNowhere)
      name.fail("write several models as a list, as in [claude-sonnet-*, gpt-5*]");
  }
  return node.texts();
}

std::vector<std::string> read_tool_types(const Node& node) {
  for (const Node& type : node.items()) {
    if (type.text().empty() || type.text().find_first_of(", ") != std::string::npos)
      type.fail("`allow_tools` is a list of tool types, as in [browser_2030, clock_*]");
  }
  return node.texts();
}

std::vector<models::Endpoint> read_endpoints(const Node& node) {
  node.allow_keys(keys_of("endpoints"));
  std::vector<models::Endpoint> endpoints;
  for (const Node& dialect : node.entries()) {
    for (const Node& pattern : dialect.items())
      endpoints.push_back({sections::read_pattern(pattern), models::Dialects::known().named(dialect.key())});
  }
  return endpoints;
}

}  // namespace

std::string_view web_name(Web web) {
  if (web == Web::kNone) return "none";
  return web == Web::kSearch ? "search" : "browse";
}

ModelSettings ModelSettings::read(const Node& node, const std::string& profile) {
  node.allow_keys(keys_of("models"));
  ModelSettings settings{.profile = profile, .place = node.place(), .text = node.one_line()};
  if (const Node* types = node.find("allow_tools")) settings.allow_tools = read_tool_types(*types);
  if (const Node* allow = node.find("allow")) settings.allow = read_names(*allow);
  if (const Node* web = node.find("web")) settings.web = read_web(*web);
  if (const Node* endpoints = node.find("endpoints")) settings.endpoints = read_endpoints(*endpoints);
  if (const Node* budget = node.find("budget")) {
    if (!budget->is_map()) budget->fail("write it as `budget: {tokens: 5M/d}`");
    budget->allow_keys(keys_of("budget"));
    const Node& tokens = budget->get("tokens");
    const std::string period = lowered(trim(split(tokens.text(), '/').back()));
    if (!tokens.text().contains('/') || (!parse_duration(period) && !parse_duration("1" + period)))
      tokens.fail("expected tokens and a period in d, h, m (minutes) or s, as in 200k/h, 5M/d or 100M/30d");
    settings.budget = sections::read_rate(&tokens, profile, parse_tokens);
  }
  return settings;
}

std::vector<const ModelSettings*> sections_for(const std::vector<ModelSettings>& all,
                                               std::string_view profile) {
  std::vector<const ModelSettings*> found;
  for (const ModelSettings& section : all) {
    if (section.profile.empty() || section.profile == profile) found.push_back(&section);
  }
  static const ModelSettings kDefaultSection{.text = "{}"};
  if (std::ranges::all_of(found, &ModelSettings::is_of_ceiling))
    found.insert(found.begin(), &kDefaultSection);
  return found;
}

std::vector<models::Endpoint> parse_gateways(std::string_view lines) {
  std::vector<models::Endpoint> gateways;
  for (const std::string_view line : split(lines, '\n')) {
    if (line.empty()) continue;
    const models::Dialects& dialects = models::Dialects::known();
    const std::vector<std::string_view> fields = split(line, ' ');
    const Result<Url> url = Url::parse(fields.back());
    Result<Pattern> pattern = Pattern::parse(std::string(fields.back()) + "/**");
    // The URL is not repeated: its path may hold a token.
    if (!url || !pattern)
      throw SetupError("the base URL for the " + std::string(fields.front()) +
                       " API is not a valid endpoint");
    // A provider may also speak another's dialect, at that one's paths. Its other paths sign in or take
    // files.
    const bool is_provider = dialects.is_provider_host(url->origin.host);
    gateways.push_back({std::move(*pattern), is_provider ? nullptr : dialects.named(fields.front())});
  }
  return gateways;
}

}  // namespace postern
