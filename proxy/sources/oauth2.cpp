#include <algorithm>
#include <chrono>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "base/crypto.h"
#include "base/encoding.h"
#include "proxy/sources/answers.h"
#include "proxy/sources/issuers.h"
#include "proxy/state/lock.h"

namespace postern {
namespace {

using net::Task;
using state::Issued;

Call token_request(const OAuth2Source& oauth2, const SharedSecret& client_secret,
                   const SharedSecret& refresh_token) {
  Call request{
      "POST", oauth2.token_url, {{"Content-Type", std::string(kFormType)}, {"Accept", "application/json"}}};
  Fields form = {{"grant_type", refresh_token ? "refresh_token" : "client_credentials"}};
  if (refresh_token) form.push_back({"refresh_token", std::string(refresh_token->reveal())});
  if (client_secret && !oauth2.logs_in_by_body) {
    // RFC 6749 §2.3.1
    const std::string login =
        percent_encode(oauth2.client_id) + ":" + percent_encode(client_secret->reveal());
    request.fields.push_back({"Authorization", "Basic " + to_base64(login)});
  } else {
    form.push_back({"client_id", oauth2.client_id});
    if (client_secret) form.push_back({"client_secret", std::string(client_secret->reveal())});
  }
  form.append_range(oauth2.parameters);
  request.body = to_form(form);
  return request;
}

// One refresh token may serve several credentials, each with other rights.
std::string terms_of(const OAuth2Source& oauth2) {
  const Fields place = {{oauth2.token_url.origin.authority(), oauth2.token_url.target.str()},
                        {"client_id", oauth2.client_id}};
  return to_hex(sha256(to_form(place) + "&" + to_form(oauth2.parameters)));
}

// RFC 6749 §5.1. A refresh token is kept even if the rest is unusable, since the old one may be spent.
Task<Result<Issued>> ask_for_token(const Source& source, SharedSecret client_secret,
                                   SharedSecret refresh_token, const Connector& connector) {
  constexpr int64_t kLongestLife = 365 * 24 * 3600;
  const WallTime since = wall_now();
  Call request = token_request(*source.oauth2, client_secret, refresh_token);
  const Result<JsonValue> answer = co_await ask_issuer(connector, std::move(request));
  if (!answer) co_return answer.error();
  const auto token = [&](std::string_view name) {
    const JsonValue& value = (*answer)[name];
    return value.is_string() && !value.text().empty() ? std::make_shared<const Secret>(value.text())
                                                      : nullptr;
  };
  const int64_t seconds = std::min((*answer)["expires_in"].number(), kLongestLife);
  const WallTime expiry = since + (seconds > 0 ? Duration(std::chrono::seconds(seconds)) : source.ttl);
  const SharedSecret rotated = refresh_token ? token("refresh_token") : nullptr;
  co_return Issued{token("access_token"), rotated ? rotated : refresh_token, since,
                   with_margin(since, expiry), terms_of(*source.oauth2)};
}

}  // namespace

Task<Result<Holding>> OAuth2Client::fetch(const Source& source, const std::vector<SharedSecret>& inputs,
                                          const Connector& connector, state::State& state) {
  Task<Result<Issued>> asking = source.oauth2->refresh_token
                                    ? refresh(source, inputs, connector, state)
                                    : ask_for_token(source, inputs.front(), nullptr, connector);
  const Result<Issued> issued = co_await asking;
  if (!issued) co_return issued.error();
  if (!issued->access_token) co_return Error{"the answer has no access_token"};
  Holding held{.value = issued->access_token, .until = issued->until};
  held.inputs.push_back(issued->refresh_token);
  co_return std::move(held);
}

// The token that the user gave only starts a chain, whose latest link all processes find in the state.
Task<Result<Issued>> OAuth2Client::refresh(const Source& source, const std::vector<SharedSecret>& inputs,
                                           const Connector& connector, state::State& state) {
  std::vector<std::string> names;
  for (const std::string& key : state.keys().all("oauth2"))
    names.push_back(to_hex(Hmac(key).of({inputs.back()->reveal()})));
  std::ranges::sort(names);
  std::list<state::Lock> locks;
  for (const std::string& name : names) {
    const Status locked = co_await locks.emplace_back(state, "refresh " + name).acquire();
    if (!locked) co_return locked.error();
  }

  if (!unsaved_ || unsaved_origin_->reveal() != inputs.back()->reveal()) {
    const Result<Issued> last = co_await state::read_issued(state, names);
    if (!last) co_return last;
    if (last->access_token && last->terms == terms_of(*source.oauth2) &&
        wall_now() < renewal_time(last->since, last->until))
      co_return last;
    const SharedSecret client_secret = source.oauth2->client_secret ? inputs.front() : nullptr;
    const SharedSecret refresh_token = last->refresh_token ? last->refresh_token : inputs.back();
    const Result<Issued> fresh = co_await ask_for_token(source, client_secret, refresh_token, connector);
    if (!fresh) co_return fresh;
    unsaved_ = *fresh;
    unsaved_origin_ = inputs.back();
  }
  const Status saved = co_await state::keep_issued(state, names, *unsaved_);
  if (!saved) co_return saved.error();
  co_return *std::exchange(unsaved_, std::nullopt);
}

}  // namespace postern
