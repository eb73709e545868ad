// What the top level, a profile and a ceiling have in common.
#include "policy/config/sections.h"

namespace postern::sections {
namespace {

void add_rules(std::vector<Rule> rules, const std::string& profile, bool is_preset, Settings& settings) {
  for (Rule& rule : rules) {
    rule.is_preset = is_preset;
    rule.profile = profile;
    (rule.quiet == Quiet::kUnlessAllowed ? settings.quiet_rules : settings.rules).push_back(std::move(rule));
  }
}

void add_preset(const Preset& preset, const std::string& profile, Settings& settings) {
  add_rules(read_rules(preset.root.get("rules"), {}, nullptr), profile, true, settings);
  if (const yaml::Node* logins = preset.root.find("logins")) {
    for (LoginSettings& login : read_logins(*logins))
      settings.logins.emplace_back(std::move(login)).profile = profile;
  }
  settings.mirrors.append_range(preset.mirrors);
  settings.hash = short_hash(settings.hash + preset.text);
  if (profile.empty()) settings.presets.insert(preset.name);
  if (profile.empty() && !preset.carries_settings) settings.without_settings.insert(preset.name);
}

}  // namespace

std::vector<Preset> read_grants(const yaml::Node& node, const std::string& profile,
                                const PresetContext& context, Settings& settings) {
  if (const yaml::Node* rules = node.find("rules"))
    add_rules(read_rules(*rules, settings.file.parent_path(), context.inputs.get()), profile, false,
              settings);
  if (const yaml::Node* models = node.find("models"))
    settings.models.push_back(ModelSettings::read(*models, profile));
  std::vector<Preset> presets = load_presets(node.find("use"), context);
  for (const Preset& preset : presets) add_preset(preset, profile, settings);
  return presets;
}

void add_credentials(const std::vector<Preset>& presets, Settings& settings) {
  for (const PresetCredential& given : credentials_of(presets)) {
    if (std::ranges::contains(settings.credentials, given.name, &CredentialSettings::name)) continue;
    settings.credentials.push_back(
        read_credentials(yaml::Node::parse(given.line, "preset " + given.preset), {}).front());
    if (std::optional<CaptureSettings>& capture = settings.credentials.back().capture) {
      capture->is_preset = true;
      capture->serves_every_project = given.is_agents;
    }
  }
}

}  // namespace postern::sections
