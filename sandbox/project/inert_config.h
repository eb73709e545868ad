#pragma once

#include "sandbox/project/baseline.h"
#include "sandbox/project/git_config.h"

namespace postern::sandbox {

// Those of `settings` that may stay in `config_file`, which the agent could write: the inert ones, and those
// that it had before the run.
GitSettings select_inert_settings(const GitSettings& settings, const Path& config_file,
                                  const Baseline& baseline);

}  // namespace postern::sandbox
