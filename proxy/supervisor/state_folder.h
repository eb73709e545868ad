#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "ca/root.h"
#include "policy/config/settings.h"
#include "proxy/report/audit_file.h"
#include "proxy/state/redis_store.h"
#include "sandbox/project/project_state.h"

namespace postern {

// What every command is told of where things are. An empty string is a flag that was not given.
struct Locations {
  std::string policy;
  std::string state_dir;
  std::vector<std::string> use;  // presets, besides the policy's
};

// What Postern keeps between runs. Any number of processes may share it.
// docs/reference/state.md has the layout.
class StateFolder {
 public:
  static constexpr std::string_view kFormatVersion = "1";

  // Makes it if it is not there. Throws SetupError.
  explicit StateFolder(const Locations& locations);

  static Path default_path();
  static Path path_for(const Locations& locations);

  const Path& path() const { return path_; }
  // All others are derived from these. The folder's own is read only when it is asked for. Throws SetupError.
  Keys keys() const { return Keys(masters()); }
  std::string own_key() const;
  // Changes with the list that the policy's `keys` names. If reading that again fails, the old ones stay.
  std::string stamp_of_keys() const { return shared_.has_key_list ? stamp_of(shared_.keys->path) : ""; }
  void read_keys();

  // The file that --audit names, or a new one here.
  AuditTarget audit_target(const std::string& flag, uint64_t rotate_size) const;
  // From here on the key, the root and the store are those that the policy names, if it does.
  void share(const SharedSettings& shared, const CommandPlace& place);
  ca::Root root() const;
  bool has_own_root() const { return !shared_.ca; }
  // The path of state.db, or the URL of Redis.
  std::string store_location() const;
  std::unique_ptr<state::Store> open_store() const {
    return state::open_store(store_location(), shared_.ca_files);
  }
  bool is_in_fleet() const { return shared_.redis.has_value(); }
  // Keeps apart the agents of policies that merely share this folder.
  std::string realm() const { return is_in_fleet() ? "" : shared_.folder.string(); }
  // The first is the one to hand out.
  std::vector<std::string> admin_tokens() const;
  // Deletes the audit's files that nobody has written for so long.
  void prune_audit(Duration keep) const;
  // Of a team's file.
  static Path last_good_file(const Path& folder, const Path& team);
  void keep_last_good(const Settings& settings) const;

  // A command that is not given the policy would miss the store or the CA that it names.
  void note_served_policy(const Path& policy) const;
  // Throws SetupError if the last `serve` has named either, and this folder has not been told of them.
  void check_whole() const;

  // For what lasts between a project's runs.
  Path project_folder(const Path& project) const;
  // The project whose home this one has.
  Path home_owner(const Path& project) const;
  // It refers to this object.
  sandbox::ProjectState project_state(const Path& project) const;

  // Whether a person has accepted this content for the policy at this path.
  bool is_accepted(const Path& policy, std::string_view content) const;
  // The same with all the files that it names.
  bool is_accepted(const Path& policy, std::string_view content, const Settings& settings) const;
  void accept(const Path& policy, std::string_view content, const Settings& settings = {}) const;
  Path acceptance_file(const Path& policy) const;

 private:
  Keys::List masters() const { return shared_.keys ? shared_keys_ : Keys::List{own_key()}; }
  std::string read_or_create(std::string_view name, std::string_view fresh) const;

  Path path_;
  Keys::List shared_keys_;
  SharedSettings shared_;
  CommandPlace command_place_;
};

}  // namespace postern
