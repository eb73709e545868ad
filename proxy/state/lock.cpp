#include "proxy/state/lock.h"

#include <optional>

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern::state {
namespace {

constexpr Table kLocks{"locks"};

}  // namespace

Lock::Lock(State& state, std::string name)
    : state_(state), name_(std::move(name)), holder_(to_hex(random_bytes(8))) {}

Lock::~Lock() {
  state_.submit([name = name_, holder = holder_](Store& store) {
    static_cast<void>(store.exchange(kLocks, name, holder, {}));
  });
}

net::Task<Status> Lock::acquire() {
  constexpr auto kPause = std::chrono::milliseconds(30);
  while (true) {
    const Result<bool> is_mine = co_await claim();
    if (!is_mine) co_return is_mine.error();
    if (*is_mine) break;
    co_await net::sleep_for(kPause);
  }
  keeping_ = keep();
  keeping_.start();
  co_return Ok{};
}

net::Task<Result<bool>> Lock::claim() {
  return state_.ask([name = name_, holder = holder_](Store& store) -> Result<bool> {
    bool is_mine = false;
    const Status updated = store.update(kLocks, name, [&](const std::string& found) {
      is_mine = found.empty() || found == holder;
      return is_mine ? std::optional(Entry{holder, wall_now() + kLease}) : std::nullopt;
    });
    if (!updated) return updated.error();
    return is_mine;
  });
}

net::Task<> Lock::keep() {
  while (true) {
    co_await net::sleep_for(kLease / 3);
    [[maybe_unused]] const Result<bool> renewed = co_await claim();
  }
}

}  // namespace postern::state
