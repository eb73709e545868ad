#pragma once

#include <vector>

#include "base/yaml.h"
#include "policy/config/settings.h"

// The readers of a policy file's sections. `folder` is where relative paths start.
namespace postern::sections {

// Without `inputs`, no rule can name a list.
std::vector<Rule> read_rules(const yaml::Node& node, const Path& folder, PolicyInputs* inputs);
std::vector<PolicyTest> read_tests(const yaml::Node& node);
std::vector<CredentialSettings> read_credentials(const yaml::Node& node, const Path& folder);
std::vector<LoginSettings> read_logins(const yaml::Node& node);
UpstreamSettings read_upstream(const yaml::Node& node, const Path& folder);
SandboxSettings read_sandbox(const yaml::Node& node, const Path& folder);

// `rules`, `models` and `use`, for one profile or for all. Gives the presets.
std::vector<Preset> read_grants(const yaml::Node& node, const std::string& profile,
                                const PresetContext& context, Settings& settings);
// A credential that is there already takes the place of the presets'.
void add_credentials(const std::vector<Preset>& presets, Settings& settings);
void read_agents(const yaml::Node& node, PresetContext context, Settings& settings);
// The machine's, and the one that `node` names, if that is not null.
void read_ceilings(const yaml::Node* node, PresetContext context, Settings& settings);

// `name` is what a .env file is asked for.
Source read_source(const yaml::Node& node, const std::string& name, const Path& folder);
// The same, or one that issues tokens or signs.
Source read_credential_source(const yaml::Node& node, const std::string& name, const Path& folder);
// HTTPS, or on this machine.
Url read_secure_url(const yaml::Node& node);
std::vector<Path> read_paths(const yaml::Node* node, const Path& folder);
Path read_path(const yaml::Node& node, const Path& folder);
OnSecret read_on_secret(const yaml::Node& node);
// 100/m, 64KiB/h, 5/10s. Its counter is named after its key, its period and its `owner`.
std::optional<Rate> read_rate(const yaml::Node* node, std::string_view owner,
                              Result<size_t> (*parse_amount)(std::string_view));
Pattern read_pattern(const yaml::Node& node);
Status check_variable_name(std::string_view name);
// Whether a secret seems to stand where its name belongs, so that no error may repeat it.
bool looks_like_value(std::string_view word);

// For keys of which this release knows one value.
void expect(const yaml::Node* node, std::string_view value);
// Whether it is the second of its two values.
bool is_other(const yaml::Node* node, std::string_view usual, std::string_view other);
std::string short_hash(std::string_view text);
void require_map(const yaml::Node& entry, std::string_view example);

// A URL that is written out, or a source of one.
Source read_url_source(const yaml::Node& node, const std::string& name, const Path& folder);

}  // namespace postern::sections
