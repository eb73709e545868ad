#include <algorithm>
#include <memory>
#include <optional>

#include "proxy/sources/answers.h"
#include "proxy/sources/issuers.h"

namespace postern {
namespace {

Result<Holding> aws_key(std::string_view id, std::string_view secret, std::string_view session_token,
                        std::string_view missing) {
  const auto kept = [](std::string_view text) {
    return trim(text).empty() ? nullptr : std::make_shared<const Secret>(trim(text));
  };
  Holding key{kept(secret), kept(id), kept(session_token)};
  if (!key.value || !key.aws_key_id) return Error{std::string(missing)};
  if (std::ranges::any_of(trim(id), is_control) || std::ranges::any_of(trim(session_token), is_control))
    return Error{"the key's id or its session token holds a control character"};
  return key;
}

}  // namespace

Result<Holding> aws_key_from_environment() {
  const auto variable = [](const char* name) { return environment_variable(name).value_or(""); };
  return aws_key(variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                 variable("AWS_SESSION_TOKEN"),
                 "AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY is not set; for a profile, write "
                 "`aws: {command: [aws, configure, export-credentials]}`");
}

Result<Holding> aws_key_from_json(std::string_view output) {
  const Result<JsonValue> json = JsonValue::parse(output);
  const auto member = [&](std::string_view name) {
    return json && (*json)[name].is_string() ? (*json)[name].text() : "";
  };
  Result<Holding> key = aws_key(member("AccessKeyId"), member("SecretAccessKey"), member("SessionToken"),
                                "the command's output is not JSON with AccessKeyId and SecretAccessKey");
  if (const std::optional<WallTime> expiry = parse_time(member("Expiration")); key && expiry)
    key->until = with_margin(wall_now(), *expiry);
  return key;
}

}  // namespace postern
