#include "proxy/exchange/steps/credentials.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>

#include "policy/credentials/sigv4.h"
#include "policy/decode/compression.h"

namespace postern {

using net::Task;

namespace {

Refusal out_of_scope_now(std::string_view name) {
  return {Reason::kCredentialScope,
          fmt::format("The policy has changed, and {} may no longer be used here.", name),
          "Send the request without it."};
}

// These sign in the connection, and not the request (RFC 4559 §6).
bool signs_connection_in(std::string_view login) {
  constexpr auto kSchemes = std::to_array<std::string_view>({"NTLM", "Negotiate", "Kerberos", "Nego2"});
  return is_any_of_ignoring_case(login.substr(0, login.find_first_of(" \t")), kSchemes);
}

}  // namespace

Task<Verdict> CredentialStep::head() {
  const auto says_so = [](const Field& field) {
    return reads_as(field.name, "Authorization") && signs_connection_in(field.value);
  };
  const auto will_say_so = [](const Credential* one) {
    return one->held.value && signs_connection_in(one->held.value->reveal());
  };
  exchange_.signs_connection_in = std::ranges::any_of(exchange_.head.fields, says_so) ||
                                  std::ranges::any_of(swap().in_head(), will_say_so);
  is_due_ = !swap().in_head().empty() || !in_body(swap()).empty() || swap().capturer() != nullptr;
  if (swap().capturer() == nullptr) sign_in_.reset();
  if (!exchange_.is_sent) exchange_.record.credentials.clear();
  co_return Ok{};
}

const Credentials& CredentialStep::in_body(const Swap& swap) const {
  using Swaps = http::Protocol::Traits::Swaps;
  static const Credentials kNone;
  if (exchange_.traits.swaps == Swaps::kInMessages) return swap.in_messages();
  return exchange_.traits.swaps == Swaps::kInBody && exchange_.head.body.follows ? swap.in_body() : kNone;
}

bool CredentialStep::swaps_stream() const {
  return !exchange_.is_whole && !in_body(swap()).empty() &&
         decode::content_codings(exchange_.head.fields) == decode::Codings();
}

Need CredentialStep::need(std::string_view /*held*/) const {
  const bool fits =
      exchange_.head.body.length.value_or(UINT64_MAX) <= exchange_.policy.judging().limits().held_body;
  const bool needs_whole = swap().capturer() != nullptr ||
                           (swap().signer() != nullptr && signs_whole_body(exchange_.head.fields)) ||
                           (!in_body(swap()).empty() && fits);
  return needs_whole ? Need::kMore : Need::kNoMore;
}

Task<Verdict> CredentialStep::clear() {
  is_due_ = false;
  const Verdict obtained = co_await obtain();
  // A value that has been waited for comes in a new snapshot, under which all steps run again.
  if (!obtained || exchange_.policy.is_stale()) co_return obtained;
  CredentialRefresher& refresher = exchange_.services->refresher;
  for (const Credential* credential : swap().in_head()) {
    if (!credential->held.is_usable()) co_return unavailable(*credential);
    refresher.note_use(*credential);
  }
  for (const Credential* credential : in_body(swap())) refresher.note_use(*credential);
  if (!exchange_.is_whole || in_body(swap()).empty()) co_return Ok{};
  co_return co_await swap_whole();
}

Task<Verdict> CredentialStep::obtain() {
  if (const Credential* capturer = swap().capturer(); capturer != nullptr && !sign_in_) {
    sign_in_ = std::make_unique<SignIn>(exchange_, capturer->settings);
    const Verdict in_turn = co_await sign_in_->take_turn();
    if (!in_turn) co_return in_turn;
  }
  const bool may_demand = !has_demanded_;
  const std::array<const Credentials*, 2> lists = {&swap().in_head(), &in_body(swap())};
  for (const Credentials* list : lists) {
    for (const Credential* credential : *list) {
      if (!may_demand || credential->held.is_usable() || !credential->settings.from.is_fetched()) continue;
      has_demanded_ = true;
      co_await exchange_.services->refresher.demand(*credential);
    }
  }
  co_return Ok{};
}

// A body without a placeholder keeps its bytes. One with is sent unpacked, which every server takes.
Task<Verdict> CredentialStep::swap_whole() {
  const OrRefusal<Body::Shared> plain = co_await Body::unpacked(exchange_.body, exchange_.head.fields);
  if (!plain) co_return plain.error();
  const std::unique_ptr<BodyFilter> swapping = make_swap(std::make_unique<PassFilter>());
  const OrRefusal<Body::Shared> swapped = co_await Body::filtered(*plain, *swapping);
  if (!swapped) co_return swapped.error();
  if (*swapped != *plain) exchange_.swapped = *swapped;
  co_return Ok{};
}

std::unique_ptr<BodyFilter> CredentialStep::filter(std::unique_ptr<BodyFilter> before, Payload /*payload*/) {
  return swaps_stream() ? make_swap(std::move(before)) : std::move(before);
}

std::unique_ptr<BodyFilter> CredentialStep::make_swap(std::unique_ptr<BodyFilter> before) {
  const BodySwap::Syntax syntax = exchange_.traits.has_messages ? BodySwap::Syntax::kByFirstByte
                                                                : BodySwap::syntax_of(exchange_.head.fields);
  return std::make_unique<BodySwap>(std::move(before), in_body(swap()), syntax,
                                    [this](const Credential& credential) { return use_in_body(credential); });
}

// A stream outlasts snapshots. It gets the value that the latest has, if that still lets it go here.
OrRefusal<const Credential*> CredentialStep::use_in_body(const Credential& credential) {
  const Credential* current = &credential;
  if (exchange_.policy.is_stale()) {
    const OrRefusal<Swap> latest =
        exchange_.policy.latest().policy->keyring().judge(*exchange_.request, true);
    const Credentials candidates = latest ? in_body(*latest) : Credentials();
    const auto same = std::ranges::find_if(candidates, [&](const Credential* candidate) {
      return std::ranges::contains(candidate->placeholders, credential.placeholders.front());
    });
    if (same == candidates.end()) return out_of_scope_now(credential.settings.name);
    current = *same;
    exchange_.services->refresher.note_use(*current);
  }
  if (current->held.is_usable()) note_sent(*current);
  return current;
}

void CredentialStep::note_sent(const Credential& credential) {
  std::vector<std::string>& names = exchange_.record.credentials;
  if (!std::ranges::contains(names, credential.settings.name)) names.push_back(credential.settings.name);
  if (sign_in_) sign_in_->note_sent(credential);
}

void CredentialStep::outgoing(http::RequestHead& head) {
  if (exchange_.traits.is_inspected && exchange_.policy.could_echo(*exchange_.origin))
    accept_only_maskable(head.fields);
  if (sign_in_) WholeReply::ask_for(head.fields);
  exchange_.awaits_tokens = sign_in_ != nullptr;
  if (swaps_stream() && !exchange_.traits.has_messages) head.body.length.reset();

  for (const Credential* credential : swap().in_head()) note_sent(*credential);
  swap().apply(head.fields);
  swap().apply(head.target);
  if (const Credential* key = swap().signer()) {
    const Body::Shared& body = exchange_.swapped ? exchange_.swapped : exchange_.body;
    remove_fields(head.fields, "Content-Length");
    if (head.body.length) head.fields.push_back({"Content-Length", std::to_string(*head.body.length)});
    sign_again(key->held, head.method, head.target, head.fields,
               body && exchange_.is_whole ? body->bytes() : "", wall_now());
  }
}

Task<Verdict> CredentialStep::reply(Response& response) {
  if (!sign_in_ || !response.head.body.follows) co_return Ok{};
  co_return co_await sign_in_->take_tokens(response);
}

Verdict CredentialStep::change(const Policy& policy, const Decision& /*decision*/) {
  const Request& request = *exchange_.request;
  for (const std::string& used : exchange_.record.credentials) {
    const auto is_still_bound = [&](const Credential& credential) {
      return credential.settings.name == used &&
             (Keyring::is_in_scope(credential, request) ||
              (credential.settings.capture && credential.settings.capture->holds_for(request)));
    };
    if (std::ranges::none_of(policy.keyring().credentials(), is_still_bound)) return out_of_scope_now(used);
  }
  return Ok{};
}

}  // namespace postern
