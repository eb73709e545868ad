#pragma once

#include "base/json_value.h"
#include "proxy/upstream/call.h"

namespace postern {

// What the sources that issue tokens have in common.

// The answer, if it is JSON and tells of no error.
net::Task<Result<JsonValue>> ask_issuer(const Connector& connector, Call request);

// A little before `expiry`, so that a token does not expire on its way.
WallTime with_margin(WallTime since, WallTime expiry);

}  // namespace postern
