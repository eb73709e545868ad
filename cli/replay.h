#pragma once

#include "proxy/exchange/dry_run.h"

namespace postern::cli {

// `check --replay`: prints the requests of the audits about which the rules now decide otherwise. Throws
// SetupError.
void replay(const std::vector<std::string>& audit_names, const Settings& settings, const DryRun& dry_run);

}  // namespace postern::cli
