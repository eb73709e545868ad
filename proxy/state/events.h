#pragma once

#include <functional>

#include "base/json.h"
#include "proxy/state/state.h"

// What a command has changed in the store. It writes no audit, so the first proxy that hears of it does.
namespace postern::state {

// `event` is a line of the audit. It waits for a week.
Status post_event(Store& store, const JsonObject& event);

// While the result lives, `record` is given the events that this process takes, as they were posted.
[[nodiscard]] std::shared_ptr<void> follow_events(State& state, std::function<void(std::string_view)> record);

}  // namespace postern::state
