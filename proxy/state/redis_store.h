#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "policy/config/shared_settings.h"
#include "proxy/state/store.h"

namespace postern::state {

// Under `keys` and `ca`, the hashes that its members have had.
constexpr Table kFleet{"fleet"};

// Starts the error of a replica that differs.
constexpr std::string_view kCannotJoin = "cannot join the replicas";

// In Redis or Valkey. It connects when it is needed, and again after a failure. Throws SetupError.
std::unique_ptr<Backend> make_redis_store(RedisUrl url, const std::vector<Path>& ca_files);

// At the path of a file, or at a URL of Redis that has been checked.
std::unique_ptr<Backend> open_store(const std::string& location, const std::vector<Path>& ca_files);

}  // namespace postern::state
