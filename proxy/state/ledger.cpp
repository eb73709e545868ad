#include "proxy/state/ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <set>

#include "base/text.h"

namespace postern::state {
namespace {

using Windows = std::map<std::string, Window>;

Error make_corruption_error(std::string_view table) {
  return {fmt::format("this agent's entry in table `{}` is corrupt", table)};
}

// COUNTER USED UNTIL, and so on. Those that have ended are left out.
Result<Windows> parse_windows(std::string_view value, WallTime now) {
  Windows windows;
  for (const std::string_view entry : split_list(value)) {
    const std::vector<std::string_view> fields = split(entry, ' ');
    const std::optional<uint64_t> used = fields.size() == 3 ? parse_decimal(fields[1]) : std::nullopt;
    const std::optional<uint64_t> until = used ? parse_decimal(fields[2]) : std::nullopt;
    if (!used || !until) return make_corruption_error("spending");
    const Window window{*used, from_millis(static_cast<int64_t>(std::min<uint64_t>(*until, INT64_MAX)))};
    if (window.until > now) windows.emplace(fields[0], window);
  }
  return windows;
}

// Saturates, so that a count cannot wrap around.
void add_usage(Window& window, uint64_t amount) {
  constexpr uint64_t kMaxUsed = INT64_MAX;
  window.used = std::min(std::min(window.used, kMaxUsed) + std::min(amount, kMaxUsed), kMaxUsed);
}

Entry as_entry(const Windows& windows) {
  Entry entry{"", WallTime()};
  for (const auto& [counter, window] : windows) {
    entry.value += fmt::format("{} {} {},", counter, window.used, to_millis(window.until));
    entry.until = std::max(entry.until, window.until);
  }
  return entry;
}

std::optional<Entry> merge_spending(std::string_view known, std::string_view stored) {
  // A replica whose clock is ahead may already have ended a window that is about to end here.
  constexpr auto kMaxClockSkew = std::chrono::seconds(1);
  const WallTime now = wall_now();
  const Result<Windows> known_windows = parse_windows(known, now + kMaxClockSkew);
  if (!known_windows) return std::nullopt;
  const Result<Windows> stored_windows = parse_windows(stored, now);
  Windows merged = stored_windows ? *stored_windows : Windows();
  bool has_loss = false;
  for (const auto& [counter, known_window] : *known_windows) {
    Window& window = merged.try_emplace(counter, Window{0, kForever}).first->second;
    if (window.until > known_window.until) {
      // This window began after the known one was lost, so their counts are disjoint.
      add_usage(window, known_window.used);
      window.until = known_window.until;
      has_loss = true;
    } else if (window.used < known_window.used) {
      window.used = known_window.used;
      has_loss = true;
    }
  }
  return has_loss ? std::optional(as_entry(merged)) : std::nullopt;
}

Result<std::set<size_t>> parse_positions(std::string_view value) {
  std::set<size_t> positions;
  for (const std::string_view field : split_list(value)) {
    const std::optional<uint64_t> position = parse_decimal(field);
    if (!position) return make_corruption_error("revealed");
    positions.insert(*position);
  }
  return positions;
}

Entry serialize_positions(const std::set<size_t>& positions) {
  return {fmt::format("{}", fmt::join(positions, ","))};
}

std::optional<Entry> merge_revealed(std::string_view known, std::string_view stored) {
  Result<std::set<size_t>> merged = parse_positions(known);
  if (!merged) return std::nullopt;
  if (const Result<std::set<size_t>> stored_positions = parse_positions(stored)) {
    if (std::ranges::includes(*stored_positions, *merged)) return std::nullopt;
    merged->insert_range(*stored_positions);
  }
  return serialize_positions(*merged);
}

constexpr Table kSpending{"spending", false, false, merge_spending};
constexpr Table kRevealed{"revealed", false, true, merge_revealed};

Result<Windows> read_windows(Store& store, const std::string& account, WallTime now) {
  const Result<std::string> value = store.get(kSpending, account);
  if (!value) return value.error();
  return parse_windows(*value, now);
}

uint64_t in_seconds(WallTime::duration time) {
  return static_cast<uint64_t>(std::chrono::ceil<std::chrono::seconds>(time).count());
}

Refusal exceeded(const Charge& charge, WallTime::duration left) {
  const uint64_t seconds = in_seconds(left);
  return {Reason::kLimitExceeded,
          fmt::format("The rule `{}` has a limit of {}, and this would go past it.", charge.rule,
                      charge.rate.text),
          charge.amount > charge.rate.most
              ? "It is more than the whole limit, so send less, or ask the user to raise that."
              : fmt::format("Try again in {} s, or ask the user to raise the limit.", seconds),
          seconds};
}

}  // namespace

Verdict spend(Store& store, const std::string& account, const std::vector<Charge>& charges, WallTime now) {
  Verdict verdict = Ok{};
  const Status updated =
      store.update(kSpending, account, [&](const std::string& value) -> std::optional<Entry> {
        const Result<Windows> before = parse_windows(value, now);
        if (!before) {
          verdict = unavailable(before.error());
          return std::nullopt;
        }
        Windows after = *before;
        verdict = Ok{};
        for (const Charge& charge : charges) {
          // The patterns of one entry share a counter, and several may match.
          const auto known = before->find(charge.rate.counter);
          Window window = known != before->end() ? known->second : Window{0, now + charge.rate.period};
          add_usage(window, charge.amount);
          after[charge.rate.counter] = window;
          if (window.used <= charge.rate.most) continue;
          Refusal refusal = exceeded(charge, window.until - now);
          if (verdict || verdict.error().retry_after < refusal.retry_after) verdict = std::move(refusal);
        }
        return verdict ? std::optional(as_entry(after)) : std::nullopt;
      });
  return updated ? verdict : unavailable(updated.error());
}

OrRefusal<uint64_t> tokens_left(Store& store, const std::string& account, const std::vector<Rate>& budgets,
                                WallTime now) {
  Result<Windows> windows = read_windows(store, account, now);
  if (!windows) return unavailable(windows.error());
  uint64_t least = UINT64_MAX;
  for (const Rate& budget : budgets) {
    const Window& window = (*windows)[budget.counter];
    if (window.used < budget.most) {
      least = std::min(least, budget.most - window.used);
      continue;
    }
    const uint64_t seconds = in_seconds(window.until - now);
    // Gemini CLI goes by the hint's first words, and gives up if the wait is long.
    return Refusal{
        Reason::kLimitExceeded,
        fmt::format("This agent has used {} tokens, and its budget is {}.", window.used, budget.text),
        fmt::format("Please retry in {}s, or ask the user to raise `models.budget`.", seconds), seconds};
  }
  return least;
}

Result<Window> window_of(Store& store, const std::string& account, const Rate& rate, WallTime now) {
  Result<Windows> windows = read_windows(store, account, now);
  if (!windows) return windows.error();
  return (*windows)[rate.counter];
}

Status charge_tokens(Store& store, const std::string& account, const std::vector<Rate>& budgets,
                     uint64_t tokens, WallTime now) {
  Status parsed = Ok{};
  const Status updated =
      store.update(kSpending, account, [&](const std::string& value) -> std::optional<Entry> {
        Result<Windows> windows = parse_windows(value, now);
        parsed = windows ? Status(Ok{}) : windows.error();
        if (!windows) return std::nullopt;
        for (const Rate& budget : budgets)
          add_usage(windows->try_emplace(budget.counter, Window{0, now + budget.period}).first->second,
                    tokens);
        return as_entry(*windows);
      });
  return updated ? parsed : updated;
}

Result<bool> reveal(Store& store, const std::string& account, const Fragments& fragments) {
  Result<bool> fits = false;
  const Status updated =
      store.update(kRevealed, fragments.fingerprint + " " + account,
                   [&](const std::string& value) -> std::optional<Entry> {
                     Result<std::set<size_t>> positions = parse_positions(value);
                     if (!positions) {
                       fits = positions.error();
                       return std::nullopt;
                     }
                     positions->insert_range(fragments.places);
                     fits = positions->size() <= kMostRevealed;
                     const Entry entry = serialize_positions(*positions);
                     return *fits && entry.value != value ? std::optional(entry) : std::nullopt;
                   });
  return updated ? fits : updated.error();
}

}  // namespace postern::state
