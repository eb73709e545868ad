#include "proxy/state/events.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern::state {
namespace {

constexpr Table kEvents{"events", true, true};

}  // namespace

Status post_event(Store& store, const JsonObject& event) {
  const std::string id = fmt::format("{}-{}", to_millis(wall_now()), to_hex(random_bytes(4)));
  return store.put(kEvents, id, {event.str(), wall_now() + std::chrono::days(7)});
}

std::shared_ptr<void> follow_events(State& state, std::function<void(std::string_view)> record) {
  const auto take = [&state, record = std::move(record)](const Entries& events) {
    for (const auto& [id, event] : events) {
      state.submit_write("event " + id, [id, event, record](Store& store) -> Status {
        const Result<std::string> found = store.exchange(kEvents, id, event, {});
        if (!found) return found.error();
        if (*found == event) record(event);
        return Ok{};
      });
    }
  };
  return state.watch(kEvents, take, false);
}

}  // namespace postern::state
