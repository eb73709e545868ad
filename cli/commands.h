#pragma once

#include "cli/flags.h"

// One function a command, in the file of its name. `exec` is with `run`.
namespace postern::cli {

// As in `postern 0.3.0 (0123456789ab)`. cmake/write_version.cmake defines it.
extern const char* const kVersion;
constexpr const char* kDefaultListen = "127.0.0.1:3128";
constexpr const char* kDefaultTransparent = "127.0.0.1:3129";

void add_run(const Flags& parent);
void add_exec(const Flags& parent);
void add_projects(const Flags& parent);
void add_review(const Flags& parent);
void add_serve(const Flags& parent);
void add_init(const Flags& parent);
void add_check(const Flags& parent);
void add_explain(const Flags& parent);
void add_trust(const Flags& parent);
void add_scan(const Flags& parent);
void add_drill(const Flags& parent);
void add_env(const Flags& parent);
void add_doctor(const Flags& parent);
void add_ca(const Flags& parent);
void add_audit_tail(const Flags& parent);
void add_audit_verify(const Flags& parent);
void add_usage(const Flags& parent);
void add_learn(const Flags& parent);
void add_approvals(const Flags& parent);
void add_marks(const Flags& parent);
void add_token(const Flags& parent);
void add_admin_token(const Flags& parent);
void add_revoke(const Flags& parent);
void add_capture(const Flags& parent);

}  // namespace postern::cli
