#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/content/dialects.h"
#include "policy/rules/rules.h"

namespace postern {

// What a provider may do on the web. The strictest first.
enum class Web : uint8_t { kNone, kSearch, kBrowse };

std::string_view web_name(Web web);

// One `models` section.
struct ModelSettings {
  std::optional<std::vector<std::string>> allow;
  Web web = Web::kSearch;
  std::vector<std::string> allow_tools;  // tool types that Postern does not know
  std::optional<Rate> budget;
  std::vector<models::Endpoint> endpoints;

  std::string profile;  // empty if it is for all
  bool is_of_ceiling = false;
  std::string place;  // empty for the default section
  std::string text;   // as YAML, on one line

  static ModelSettings read(const yaml::Node& node, const std::string& profile);
};

// Returns the sections that apply to `profile`: the policy's, or else a default one, and the ceilings'.
std::vector<const ModelSettings*> sections_for(const std::vector<ModelSettings>& all,
                                               std::string_view profile);

// Parses lines of "DIALECT BASE_URL", and leaves out the providers' own hosts. Throws SetupError.
std::vector<models::Endpoint> parse_gateways(std::string_view lines);

}  // namespace postern
