#pragma once

#include "proxy/supervisor/state_folder.h"

// What the state folder keeps for projects, as `postern projects` shows and frees it. All of these throw
// SetupError.
namespace postern {

// Notes the project's path and the time. Nothing of it can be removed while the result lives.
Fd use_project(const StateFolder& state, const Path& project);

struct ProjectHome {
  Path folder;
  Path project;  // empty if no record has it
  WallTime last_used;
  bool has_home = false;  // a linked worktree has that of the main one

  std::string name() const { return folder.filename(); }
  bool is_gone() const;
  uint64_t bytes() const;
};

// The most recently used first.
std::vector<ProjectHome> list_projects(const StateFolder& state);

// Removes the home. Of a project that is gone it removes the rest too, unless a file of the user's is there,
// and then gives where. Fails if it is in use.
Result<Path> remove_home(const ProjectHome& home);

}  // namespace postern
