#include "proxy/exchange/steps/sign_in.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <memory>

#include "base/crypto.h"
#include "base/encoding.h"
#include "policy/credentials/token_reply.h"
#include "proxy/state/tokens.h"

namespace postern {

using net::Task;

SignIn::SignIn(ExchangeState& exchange, CredentialSettings credential)
    : exchange_(exchange),
      services_(*exchange.services),
      credential_(std::move(credential)),
      account_(credential_.capture->serves_every_project &&
                       exchange.client.agent.proof == Agent::Proof::kSandbox
                   ? Captured::kEveryProject
                   : exchange.client.agent.account) {}

Task<Verdict> SignIn::take_turn() {
  constexpr auto kLongestWait = std::chrono::minutes(1);
  turn_.emplace(services_.state, fmt::format("sign-in {} {}", credential_.name, account_));
  std::optional<Status> ready = co_await net::within(kLongestWait, turn_->acquire());
  if (!ready)
    co_return Refusal{Reason::kCredentialUnavailable, "An earlier sign-in or refresh has not ended.",
                      "Try again later."};
  if (*ready) ready = co_await services_.refresher.catch_up();
  if (!*ready) co_return state::unavailable(ready->error());
  co_return Ok{};
}

Task<Verdict> SignIn::take_tokens(Response& response) {
  constexpr size_t kMostTokens = 16;
  constexpr size_t kLongestToken = 16 << 10;
  const OrRefusal<std::string_view> read = co_await reply_.emplace(exchange_, response).read();
  if (!read) co_return read.error();

  const std::string id = login_.empty() ? to_hex(random_bytes(12)) : login_;
  std::vector<Captured> tokens;
  Result<std::string> text = replace_tokens(
      *read, credential_.capture->fields, [&](const std::string& path, const std::string& token) {
        tokens.push_back({credential_.name, account_, id, path, std::make_shared<const Secret>(token)});
        return tokens.back().placeholders.emplace_back(
            placeholder_for_token(token, id + " " + path, services_.state.keys()));
      });
  if (!text) co_return http::bad_response(text.error().message);
  const auto is_usable = [](const Captured& token) {
    return token.value->reveal().size() <= kLongestToken &&
           check_value(token.value->reveal(), token.placeholders.front());
  };
  if (tokens.size() > kMostTokens || !std::ranges::all_of(tokens, is_usable))
    co_return http::bad_response("its tokens are too many, too long, or fit for no header");

  if (!tokens.empty()) {
    const Status kept = co_await keep(std::move(tokens));
    if (!kept) co_return state::unavailable(kept.error());
    // A token may stand elsewhere in the reply as well.
    const Echoes& echoes = exchange_.policy.latest().policy->echoes();
    echoes.mask(*text);
    echoes.mask(response.head.phrase);
    echoes.mask(response.head.fields);
    reply_->replace(*text);
  }
  turn_.reset();
  exchange_.awaits_tokens = false;
  co_return Ok{};
}

void SignIn::note_sent(const Credential& credential) {
  if (login_.empty() && credential.captured && credential.settings.name == credential_.name &&
      lowered(credential.captured->field).contains("refresh")) {
    login_ = credential.captured->login;
    account_ = credential.captured->account;
  }
}

// The old refresh token may be spent, so a store that is away is given some time.
Task<Status> SignIn::keep(std::vector<Captured> tokens) {
  const net::Time deadline = net::Clock::now() + std::chrono::seconds(20);
  while (true) {
    Status kept = co_await state::keep_captured(services_.state, tokens);
    if (kept) kept = co_await services_.refresher.catch_up();
    if (kept || net::Clock::now() > deadline) co_return kept;
    co_await net::sleep_for(state::State::kPollInterval);
  }
}

}  // namespace postern
