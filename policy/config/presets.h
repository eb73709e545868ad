#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "policy/config/inputs.h"

namespace postern {

// Where a package tool has been told to fetch from.
struct Mirror {
  std::string preset;
  std::string url;              // http or https, with no login and no slash at its end
  bool takes_token = false;     // the tool's settings send the preset's credential here
  bool is_new_to_tool = false;  // the tool's settings do not name it, so it has to be told

  // Drops a login, a query and a fragment. The error does not repeat the text.
  static Result<std::string> clean_url(std::string_view text);
};

// What a policy and its presets need from outside its file.
struct PresetContext {
  std::vector<std::string> flagged;  // by --use
  // The user's own mirrors, the main one first. May be unset.
  std::function<std::vector<Mirror>(std::string_view preset)> find_mirrors;
  std::shared_ptr<PolicyInputs> inputs;  // without them, it can name no other file
};

// Rules, credentials and logins for one service, from policy/config/presets/.
struct Preset {
  std::string name;
  std::vector<Mirror> mirrors;
  std::string text;
  yaml::Node root;
  bool is_agents = false;  // an agent preset, or the provider that one brings
  bool carries_settings = true;
};

// Where several presets have a credential of one name, the first holds, with the hosts of all.
struct PresetCredential {
  std::string name;
  std::string preset;
  std::string line;  // of YAML
  bool is_agents = false;
};

std::vector<std::string_view> preset_names();

// `use` may be null. Throws SetupError.
std::vector<Preset> load_presets(const yaml::Node* use, const PresetContext& context);
std::vector<PresetCredential> credentials_of(const std::vector<Preset>& presets);

}  // namespace postern
