#pragma once

#include <string>

#include "base/text.h"
#include "proxy/supervisor/state_folder.h"

namespace postern::cli {

constexpr const char* kAuditPathsHelp =
    "Audit files (plain or gzip), directories, or - for stdin (default: all in the state directory)";

// `PROFILE/NAME`, or `NAME` outside any profile: two teams may each have an agent of one name.
inline std::string format_agent_label(const std::string& profile, const std::string& name) {
  return printable(profile.empty() ? name : profile + "/" + name);
}

// The audit directory of the state directory, which commands read by default.
inline std::string get_default_audit_directory(const Locations& locations) {
  return StateFolder::path_for(locations) / "audit";
}

}  // namespace postern::cli
