#pragma once

#include <map>
#include <string>

#include "policy/config/settings.h"
#include "proxy/supervisor/state_folder.h"

namespace postern {

// The policy that --policy names, or the postern.yaml in this folder. All of these throw SetupError.
class PolicyFile {
 public:
  enum class Asking : uint8_t { kNever, kAtTerminal };

  enum class BaseUrls : uint8_t { kIgnored, kModelEndpoints };  // those in the agents' variables and settings

  explicit PolicyFile(const Locations& locations, BaseUrls base_urls = BaseUrls::kIgnored);

  const Path& path() const { return path_; }
  bool is_named() const { return is_named_; }
  bool is_absent() const;

  // Changes with the file, with its acceptance, and with the files that it named when it was last read.
  std::string stamp(const StateFolder& state) const;
  // What that was just before they were read.
  std::string stamp_as_read(const StateFolder& state) const;

  std::string text() const;
  // For commands that only talk about a policy.
  Settings read() const { return parse(text()); }
  Settings parse(std::string_view text) const;
  // Comes to the same from what that has read, and opens no file.
  Settings replay(PolicyInputs::Notes notes) const {
    return parse_from(std::make_shared<PolicyInputs>(std::move(notes)));
  }
  std::string expanded() const;
  // For when there is no file: what the flags alone say.
  Settings from_flags() const;
  // For commands that act on it: one that was merely found must have been accepted as it is now.
  Settings read_accepted(const StateFolder& state, Asking asking) const;

  // The state folder with what the policy has it share. The rest of the policy may be wrong, or absent.
  StateFolder shared_state(const Locations& locations) const;

 private:
  std::shared_ptr<PolicyInputs> inputs_with(std::string_view text) const;
  PresetContext context_for(const std::shared_ptr<PolicyInputs>& inputs) const;
  Settings parse_from(const std::shared_ptr<PolicyInputs>& inputs) const;

  Path path_;
  bool is_named_;
  std::vector<std::string> use_;
  Path state_folder_;
  BaseUrls base_urls_;
  mutable std::optional<std::string> base_url_lines_;  // read once, before the agent can edit the project
  mutable std::string own_stamp_;
  mutable std::map<std::pair<PolicyInputs::Kind, std::string>, std::string> stamps_;
};

// For a reload. Throws SetupError.
void refuse_restart_keys(const Settings& fresh, const Settings& before);

}  // namespace postern
