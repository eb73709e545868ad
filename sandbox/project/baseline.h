#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/wall_time.h"
#include "sandbox/project/git_config.h"
#include "sandbox/project/project_state.h"
#include "sandbox/project/records.h"
#include "sandbox/project/survey.h"

namespace postern::sandbox {

// What a project held before the agent could change it, so that what is new can be told from what is the
// user's. It is a file in the state folder, from the start of the first run to the sweep after the last. So a
// run that starts beside another, or after a crash, does not take the agent's files for the user's.
class Baseline {
 public:
  struct File {
    std::string digest;
    std::string identity;
    bool is_tracked = false;
    std::string hosts_digest;  // if the host has changed it since, under its mask
  };
  // What is kept as a plain list of paths.
  enum class List : uint8_t {
    kNamed,        // settings by another right than their names: included, linked to, or in core.hooksPath
    kHookFolder,   // those of them that the sandbox has as a private copy
    kUnguarded,    // named by sandbox.write, or out of the agent's sight
    kMountPoint,   // empty files and folders that Postern has made
    kExcludeFile,  // git's, to which it has added those
    kReleased,     // the user's untracked settings that git has come to track
  };

  // Reads it, if there is one. Throws SetupError.
  explicit Baseline(const ProjectState& state);
  bool exists() const { return !roots_.empty(); }
  WallTime start() const { return start_; }
  // Where the state directory keeps every project's home and private copies. A real path.
  Path get_projects_directory() const {
    return std::filesystem::weakly_canonical(file_.parent_path().parent_path());
  }

  // The first time it throws SetupError. Later, what cannot be written is kept for the next time.
  void save();
  // Takes in what other processes have saved.
  void reload();
  void remove();

  void add_root(const Root& root);
  const std::vector<Root>& roots() const { return roots_; }

  void add(List list, const Path& path);
  const std::set<Path>& all(List list) const { return lists_.at(static_cast<size_t>(list)); }
  bool holds_within(List list, const Path& path) const;

  void add_file(const Path& path, const File& file);
  const File* find(const Path& path) const;
  const std::map<Path, File>& files() const { return files_; }

  // A name in a folder that has been under a mask all along holds the user's file, whatever is in that and
  // wherever the folder has moved. That ends when the host deletes the file.
  void set_guarded(const Path& path, bool is_guarded);
  void set_guarded_folder(const Path& folder);
  bool is_guarded(const Path& path) const;
  // The same by the folder's identity, for when the agent may be exchanging folders.
  bool is_guarded_in(const std::string& folder, const Path& name) const;
  void set_guarded_in(const std::string& folder, const Path& name, bool is_guarded);
  bool is_unchanged(const Path& path) const;
  bool is_as_host_left_it(const Path& path) const;

  void add_repository(const Path& git_folder, bool is_guarded, const std::vector<std::string>& tips);
  bool is_guarded_repository(const Path& git_folder) const;
  std::vector<std::string> tips_of(const Path& git_folder) const;

  void add_git_setting(const Path& file, const GitSetting& setting);
  bool had_git_setting(const Path& file, const GitSetting& setting) const;

 private:
  void write(Record record);
  void apply(const Record& record);

  Path file_;
  bool is_saved_ = false;
  std::vector<Record> unsaved_;

  WallTime start_;
  std::vector<Root> roots_;
  std::array<std::set<Path>, 6> lists_;
  std::map<Path, File> files_;
  std::set<std::string> guarded_;
  std::map<std::string, Record> repositories_;
  std::set<std::string> git_settings_;
};

}  // namespace postern::sandbox
