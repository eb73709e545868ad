// `check --expand`: a policy that means the same without `use`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "policy/config/proxy_url.h"
#include "policy/config/settings.h"

namespace postern {
namespace {

using yaml::Node;

std::string items_of(const Node* section) {
  std::string text;
  for (const Node& item : section != nullptr ? section->items() : std::span<const Node>())
    text += fmt::format("  - {}\n", item.one_line());
  return text;
}

std::string merged_lists(std::string_view key, const Node& root, const std::vector<Preset>& presets) {
  std::string text = items_of(root.find(key));
  for (const Preset& preset : presets) {
    const std::string more = items_of(preset.root.find(key));
    if (!more.empty()) text += fmt::format("  # {}\n{}", preset.name, more);
  }
  return text;
}

std::string merged_credentials(const Node& root, const std::vector<Preset>& presets) {
  const Node none;
  const Node& own = root.find("credentials") != nullptr ? root.get("credentials") : none;
  std::string text;
  for (const Node& entry : own.entries()) text += fmt::format("  {}: {}\n", entry.key(), entry.one_line());
  for (const PresetCredential& credential : credentials_of(presets)) {
    if (own.find(credential.name) == nullptr)
      text += fmt::format("  {}  # {}\n", credential.line, credential.preset);
  }
  return text;
}

// A profile with its presets written out. Their credentials and logins go to the top level.
std::string expanded_profile(const Node& profile, const std::vector<Preset>& presets) {
  std::string text = fmt::format("    {}:\n", profile.key());
  std::vector<std::string> names = profile.find("credentials") != nullptr ? profile.get("credentials").texts()
                                                                          : std::vector<std::string>();
  for (const PresetCredential& credential : credentials_of(presets)) names.push_back(credential.name);
  text += fmt::format("      credentials: [{}]\n", fmt::join(names, ", "));
  if (const Node* models = profile.find("models"))
    text += fmt::format("      models: {}\n", models->one_line());
  const std::string rules = merged_lists("rules", profile, presets);
  return text + "      rules:" + replaced("\n" + rules, "\n  ", "\n        ");
}

// Adds the profiles' presets to `used`.
std::string expanded_agents(const Node& agents, PresetContext context, std::vector<Preset>& used) {
  context.flagged.clear();
  std::string text = "agents:\n";
  for (const Node& entry : agents.entries()) {
    text += entry.key() == "profiles" ? "  profiles:\n"
                                      : fmt::format("  {}: {}\n", entry.key(), entry.one_line());
    if (entry.key() != "profiles") continue;
    for (const Node& profile : entry.entries()) {
      const std::vector<Preset> presets = load_presets(profile.find("use"), context);
      text += expanded_profile(profile, presets);
      std::ranges::copy_if(presets, std::back_inserter(used), [&](const Preset& preset) {
        return !std::ranges::contains(used, preset.name, &Preset::name);
      });
    }
  }
  return text;
}

}  // namespace

std::string Settings::expand(std::string_view text, const Path& file, const PresetContext& presets) {
  const std::vector<std::string_view> merged_keys = {"rules", "credentials", "logins"};
  const Node root = Node::parse(text, file.string());
  std::string expanded;
  for (const Node& entry : root.entries()) {
    if (entry.key() == "use" || entry.key() == "agents" || std::ranges::contains(merged_keys, entry.key()))
      continue;
    expanded +=
        fmt::format("{}: {}\n", entry.key(),
                    entry.key() == "upstream" || entry.key() == "state" ? without_logins(entry.one_line())
                                                                        : entry.one_line());
  }
  const std::vector<Preset> used = load_presets(root.find("use"), presets);
  std::vector<Preset> with_profiles = used;
  if (const Node* agents = root.find("agents")) expanded += expanded_agents(*agents, presets, with_profiles);
  for (const std::string_view key : merged_keys) {
    const std::string members = key == "credentials"
                                    ? merged_credentials(root, with_profiles)
                                    : merged_lists(key, root, key == "rules" ? used : with_profiles);
    if (!members.empty()) expanded += fmt::format("{}:\n{}", key, members);
  }
  return expanded;
}

}  // namespace postern
