#include "proxy/sources/issuer_keys.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "proxy/upstream/call.h"

namespace postern {
namespace {

// A cluster's issuer has a private address.
net::Task<Result<std::string>> get_document(const Connector& connector, std::string location) {
  const Result<Url> url = Url::parse(location);
  if (!url) co_return url.error();
  const Host& host = url->origin.host;
  const bool is_here =
      host.is_localhost() || (host.address() && classify(*host.address()) == AddressClass::kLoopback);
  if (url->origin.scheme != Scheme::kHttps && !is_here) co_return Error{"its keys are not at an https URL"};
  if (host.address() && classify(*host.address()) == AddressClass::kMetadata)
    co_return Error{"its keys are at a metadata address"};
  Call request{"GET", *url, {{"Accept", "application/json, application/jwk-set+json"}}, "", true};
  Result<Answer> answer = co_await call(connector, std::move(request));
  if (!answer) co_return answer.error();
  if (!answer->is_ok())
    co_return Error{fmt::format("{} has answered with status {}", url->origin.authority(), answer->status)};
  co_return std::move(answer->body);
}

// OpenID Connect Discovery 1.0 §4
net::Task<Result<KeySet>> fetch_key_set(const Connector& connector, std::string issuer,
                                        std::string location) {
  if (location.empty()) {
    location = issuer.substr(0, issuer.find_last_not_of('/') + 1) + "/.well-known/openid-configuration";
    const Result<std::string> text = co_await get_document(connector, location);
    const Result<JsonValue> discovered = text ? JsonValue::parse(*text) : text.error();
    if (!discovered) co_return discovered.error();
    if ((*discovered)["issuer"].text() != issuer)
      co_return Error{"its discovery document names another issuer"};
    location = (*discovered)["jwks_uri"].text();
  }
  const Result<std::string> text = co_await get_document(connector, location);
  if (!text) co_return text.error();
  co_return KeySet::parse(*text);
}

}  // namespace

IssuerKeys::Known IssuerKeys::look_up(const Jwt& token, const std::shared_ptr<const Snapshot>& snapshot,
                                      size_t index) {
  constexpr size_t kMostKept = 1024;
  const std::string& given = snapshot->policy->secrets().jwks.at(index);
  const net::Time now = net::Clock::now();
  const std::lock_guard lock(mutex_);
  if (known_.size() > kMostKept) known_.clear();
  std::shared_ptr<Known>& known =
      known_[snapshot->policy->settings().issuers.at(index).issuer + "\n" + given];
  if (!known) known = std::make_shared<Known>();
  if (given.starts_with('{')) {
    if (!known->keys) known->keys = std::make_shared<const KeySet>(*KeySet::parse(given));
    return *known;
  }
  if (now > known->fetched + kLongestKept) known->keys.reset();
  const bool is_wanted = !known->keys || !known->keys->knows(token) || now > known->fetched + kFresh;
  if (is_wanted && !known->is_fetching && now >= known->next_fetch) {
    known->is_fetching = true;
    if (!thread_) thread_.emplace();
    thread_->start(renew(known, snapshot, index));
  }
  return *known;
}

net::Task<> IssuerKeys::renew(std::shared_ptr<Known> known, std::shared_ptr<const Snapshot> snapshot,
                              size_t index) {
  const std::string& issuer = snapshot->policy->settings().issuers[index].issuer;
  net::Task<Result<KeySet>> fetching =
      fetch_key_set(*snapshot->connector, issuer, snapshot->policy->secrets().jwks[index]);
  std::optional<Result<KeySet>> fetched = co_await net::within(kPatience, std::move(fetching));
  if (!fetched) fetched = Error{"it took too long"};
  const std::string failure = *fetched ? "" : fetched->error().message;
  const std::lock_guard lock(mutex_);
  if (!failure.empty() && failure != known->failure)
    spdlog::warn("the keys of {} cannot be fetched: {}", issuer, failure);
  const bool is_first = !known->keys;
  known->failure = failure;
  known->is_fetching = false;
  known->next_fetch = net::Clock::now() + (is_first ? std::chrono::seconds(1) : kPause);
  if (!failure.empty()) co_return;
  known->keys = std::make_shared<const KeySet>(std::move(**fetched));
  known->fetched = net::Clock::now();
}

net::Task<Status> IssuerKeys::verify(const Jwt& token, std::shared_ptr<const Snapshot> snapshot,
                                     size_t index) {
  Known known = look_up(token, snapshot, index);
  while (known.is_fetching && (!known.keys || !known.keys->knows(token))) {
    co_await net::sleep_for(std::chrono::milliseconds(10));
    known = look_up(token, snapshot, index);
  }
  if (!known.keys)
    co_return Error{"The keys of the token's issuer cannot be fetched: " +
                    known.failure.substr(0, known.failure.find_last_not_of('.') + 1)};
  if (!known.keys->has_signed(token)) co_return Error{"The token is not signed by a key of its issuer's"};
  co_return Ok{};
}

}  // namespace postern
