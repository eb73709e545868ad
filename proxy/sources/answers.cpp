#include "proxy/sources/answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/text.h"
#include "proxy/sources/issuers.h"

namespace postern {

net::Task<Result<JsonValue>> ask_issuer(const Connector& connector, Call request) {
  constexpr size_t kLongestCode = 32;
  const std::string host = request.url.origin.authority();
  const Result<Answer> answer = co_await call(connector, std::move(request));
  if (!answer)
    co_return Error{answer.error().message.substr(0, answer.error().message.find_last_not_of('.') + 1)};
  Result<JsonValue> json = JsonValue::parse(answer->body);
  // GitHub's OAuth endpoint tells of errors with status 200.
  const std::string code = json && (*json)["error"].is_string() ? (*json)["error"].text() : "";
  if (answer->is_ok() && json && code.empty()) co_return std::move(json);
  const bool is_code = !code.empty() && code.size() <= kLongestCode &&
                       code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == kNowhere;
  co_return Error{fmt::format("{} has answered with status {} and no token{}", host, answer->status,
                              is_code ? " (" + code + ")" : "")};
}

WallTime with_margin(WallTime since, WallTime expiry) {
  return expiry - std::min<WallTime::duration>((expiry - since) / 10, std::chrono::seconds(30));
}

WallTime renewal_time(WallTime since, WallTime until) {
  return until - std::min<WallTime::duration>((until - since) / 4, std::chrono::minutes(5));
}

}  // namespace postern
