#include "proxy/state/token_budgets.h"

#include <spdlog/spdlog.h>

#include <atomic>

#include "base/text.h"

namespace postern::state {
namespace {

std::string key_of(const std::string& account, const std::vector<Rate>& budgets) {
  std::string key = account;
  for (const Rate& budget : budgets) key.append(" ").append(budget.counter).append(budget.text);
  return key;
}

// Call it only from a job.
void write_charge(State& state, const std::string& account, const std::vector<Rate>& budgets,
                  uint64_t tokens) {
  // Charges add up, so each has an id of its own.
  static std::atomic<uint64_t> charge_count = 0;
  if (tokens == 0) return;
  const Status charged = state.write_with_retry(
      "charge " + std::to_string(++charge_count),
      [=](Store& store) { return charge_tokens(store, account, budgets, tokens, wall_now()); });
  if (!charged) spdlog::warn("a charge of {} tokens is pending: {}", tokens, charged.error().message);
}

}  // namespace

// Of the agents that had plenty since the last poll.
struct TokenBudgets::Balances {
  struct Balance {
    uint64_t left = 0;
    uint64_t unwritten = 0;
  };

  bool has(const std::string& key) {
    const std::lock_guard lock(mutex);
    return all.contains(key);
  }

  bool open(const std::string& key, uint64_t left) {
    const std::lock_guard lock(mutex);
    return left >= kPlenty && all.try_emplace(key, Balance{left}).second;
  }

  // False if they would leave less than plenty.
  bool take(const std::string& key, uint64_t tokens) {
    const std::lock_guard lock(mutex);
    const auto found = all.find(key);
    if (found == all.end() || found->second.left < found->second.unwritten + tokens + kPlenty) return false;
    found->second.unwritten += tokens;
    return true;
  }

  // Gives what has yet to be written.
  uint64_t close(const std::string& key) {
    const std::lock_guard lock(mutex);
    const auto entry = all.extract(key);
    return entry ? entry.mapped().unwritten : 0;
  }

  std::mutex mutex;
  StringMap<Balance> all;
};

TokenBudgets::TokenBudgets(State& state) : state_(state), balances_(std::make_shared<Balances>()) {}

net::Task<Verdict> TokenBudgets::check(std::string account, std::vector<Rate> budgets) {
  const std::string key = key_of(account, budgets);
  if (budgets.empty() || balances_->has(key)) co_return Ok{};
  const auto job = [&state = state_, balances = balances_, key, account, budgets](Store& store) -> Verdict {
    // The stored count lacks the pending charges, and this request's charge could not be written either.
    if (const Status health = state.health(); !health) return unavailable(health.error());
    const OrRefusal<uint64_t> left = tokens_left(store, account, budgets, wall_now());
    if (!left) return left.error();
    if (balances->open(key, *left))
      state.submit_later(
          [=, &state](Store& /*store*/) { write_charge(state, account, budgets, balances->close(key)); });
    return Ok{};
  };
  co_return co_await state_.ask(job);
}

void TokenBudgets::charge(const std::string& account, const std::vector<Rate>& budgets, uint64_t tokens) {
  const std::string key = key_of(account, budgets);
  if (budgets.empty() || balances_->take(key, tokens)) return;
  state_.submit([&state = state_, balances = balances_, key, account, budgets,
                 tokens = tokens + balances_->close(key)](Store& /*store*/) {
    // A check may have opened it again meanwhile.
    write_charge(state, account, budgets, tokens + balances->close(key));
  });
}

}  // namespace postern::state
