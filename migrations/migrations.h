#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

// All knowledge of how earlier releases stored data. Each function maps stored data to today's form as it is
// read, so a read-only store or a full disk cannot leave a migration half done. tests/samples has the inputs.
namespace postern::migrations {

// The path, relative to the project, of `entry`, which is directly in a run's directory under `set-aside/`.
// Release 0.1.0 wrote | for /, and appended " (2)" to a name that was in use.
Path decode_set_aside_path(const Path& entry);

// Where release 0.1.0 kept the agent's copy of `config_file`, whose text on the host is `config_text`.
Path get_git_config_copy_path(const Path& sandbox_home, const Path& config_file,
                              std::string_view config_text);

// Adds `profile` to a grant of release 0.1.0, which has it only as part of `holder`.
std::string upgrade_grant(std::string json);

// True for the key of the `marks` table under which earlier releases stored a random text, and no marks.
bool is_marks_epoch_key(std::string_view key);

}  // namespace postern::migrations
