#include "proxy/sources/renewal.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "proxy/report/record.h"
#include "proxy/sources/sources.h"

namespace postern {
namespace {

using net::Task;

constexpr Duration kShortestPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::minutes(1);

Task<Result<std::vector<SharedSecret>>> fetch_inputs(const CredentialSettings& credential,
                                                     const SourceReader& read) {
  std::vector<SharedSecret> inputs;
  while (inputs.size() < credential.from.inputs().size()) {
    Task<Result<std::string>> reading = read(credential.name, inputs.size());
    const Result<std::string> text = co_await reading;
    const Result<SharedSecret> secret = as_value(text);
    if (!secret) co_return secret.error();
    inputs.push_back(*secret);
  }
  co_return std::move(inputs);
}

}  // namespace

Renewal::Renewal(CredentialSettings credential, Snapshots& snapshots, state::State& state, Audit& audit,
                 const SourceReader& read)
    : credential_(std::move(credential)), snapshots_(snapshots), state_(state), audit_(audit), read_(read) {
  held_ = published();
  if (held_.value) next_fetch_ = renewal_time(wall_now(), held_.until);
  // What a command gives exists already, so it is to be protected from the start. A token waits to be needed.
  is_wanted_ = !held_.value && !credential_.from.command.empty();
  running_ = run();
  running_.start();
}

Holding Renewal::published() const {
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.latest();
  for (const Credential& known : snapshot->policy->keyring().credentials()) {
    if (!known.captured && is_for(known.settings)) return known.held;
  }
  return {};
}

void Renewal::note_use() {
  is_wanted_ = true;
  woken_.notify();
}

void Renewal::demand(net::Handoff<Ok> waiter) {
  // What it was fetched with has been replaced.
  if (Holding latest = published(); !latest.value && latest.failure.empty() && !is_fetching_) {
    held_ = std::move(latest);
    next_fetch_ = {};
  }
  note_use();
  waiters_.push_back(std::move(waiter));
  if (held_.is_usable() || wall_now() < next_fetch_) release_waiters();
}

Task<> Renewal::run() {
  // The wall clock goes on while a laptop sleeps, and a timer does not.
  constexpr auto kTick = std::chrono::milliseconds(100);
  constexpr auto kOvertime = std::chrono::minutes(2);
  const Error late{"its source has not answered in time"};
  while (true) {
    while (!is_wanted_) co_await woken_.wait();
    while (wall_now() < next_fetch_) {
      const auto left = std::clamp<WallTime::duration>(next_fetch_ - wall_now(), kTick / 10, kLongestPause);
      co_await woken_.wait(net::Clock::now() + left);
    }
    is_fetching_ = true;
    net::Event ended;
    Task<Result<Holding>> fetching = fetch();
    fetching.start(&ended);
    // A command keeps its own time, and can say more about it.
    if (!fetching.done()) co_await ended.wait(net::Clock::now() + credential_.from.timeout + kTick);
    if (!fetching.done() && is_refreshing()) {
      // The old refresh token may be spent, so its answer is awaited for longer than requests can wait.
      settle(late);
      next_fetch_ = kForever;
      co_await ended.wait(net::Clock::now() + kOvertime);
    }
    is_fetching_ = false;
    settle(fetching.done() ? fetching.take() : late);
  }
}

Task<Result<Holding>> Renewal::fetch() {
  const std::shared_ptr<const Snapshot> snapshot = snapshots_.latest();
  const Source& source = credential_.from;
  if (!source.command.empty()) {
    Task<Result<std::string>> reading = read_(credential_.name, std::nullopt);
    const Result<std::string> output = co_await reading;
    co_return as_holding(credential_, output);
  }

  const Result<std::vector<SharedSecret>> inputs = co_await fetch_inputs(credential_, read_);
  if (!inputs) co_return inputs.error();
  Task<Result<Holding>> asking =
      source.oauth2 ? oauth2_.fetch(source, *inputs, *snapshot->connector, state_)
                    : fetch_installation_token(*source.github_app, *inputs->front(), *snapshot->connector);
  Result<Holding> held = co_await asking;
  if (!held) co_return held;
  if (const Status usable = check_value(held->value->reveal(), credential_.placeholder); !usable)
    co_return usable.error();
  held->inputs.insert(held->inputs.end(), inputs->begin(), inputs->end());
  co_return std::move(held);
}

void Renewal::settle(Result<Holding> fetched) {
  if (fetched && !fetched->is_usable()) fetched = Error{"what its source gives has expired already"};
  const std::string failure = fetched ? "" : fetched.error().message;
  const bool is_news = fetched || failure != held_.failure;
  if (fetched) {
    held_ = std::move(*fetched);
    held_.is_in_use = std::make_shared<std::atomic<bool>>(false);
    pause_ = {};
    next_fetch_ = renewal_time(wall_now(), held_.until);
  } else {
    held_.failure = failure;
    pause_ = std::clamp(2 * pause_, kShortestPause, kLongestPause);
    next_fetch_ = wall_now() + pause_;
  }
  // An unsaved refresh token must not wait for the next request.
  is_wanted_ = oauth2_.has_unsaved();
  if (is_news) {
    if (!failure.empty()) spdlog::info("{} cannot be fetched: {}", credential_.name, failure);
    audit_.write(event_line("fetch").add("credential", credential_.name).add_or_null("error", failure));
    const Status applied = snapshots_.change([&](const Settings& settings, Secrets& secrets) {
      for (size_t i = 0; i < settings.credentials.size(); ++i) {
        if (is_for(settings.credentials[i])) secrets.credentials[i] = held_;
      }
    });
    if (!applied) {
      spdlog::error("{} cannot be applied, and will be fetched again: {}", credential_.name,
                    applied.error().message);
      held_ = published();
      next_fetch_ = wall_now() + kShortestPause;
    }
  }
  release_waiters();
}

void Renewal::release_waiters() {
  for (const net::Handoff<Ok>& waiter : std::exchange(waiters_, {})) waiter.give({});
}

}  // namespace postern
