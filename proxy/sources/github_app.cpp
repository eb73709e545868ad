#include <openssl/pem.h>

#include <chrono>
#include <memory>
#include <optional>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json.h"
#include "proxy/sources/answers.h"
#include "proxy/sources/issuers.h"

namespace postern {
namespace {

// RS256 (RFC 7518 §3.3)
std::optional<std::string> sign(const Secret& private_key, std::string_view text) {
  // In a variable or a .env file, the line breaks tend to be escaped.
  const Secret pem(replaced(private_key.reveal(), "\\n", "\n"));
  const Owned<BIO, BIO_free> input(
      BIO_new_mem_buf(pem.reveal().data(), static_cast<int>(pem.reveal().size())));
  std::string no_password;
  const Owned<EVP_PKEY, EVP_PKEY_free> key(
      PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, no_password.data()));
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(EVP_MD_CTX_new());
  size_t size = key ? EVP_PKEY_get_size(key.get()) : 0;
  std::string signature(size, '\0');
  if (key && EVP_PKEY_is_a(key.get(), "RSA") == 1 &&
      EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
      EVP_DigestSign(context.get(), unsigned_bytes(signature.data()), &size, unsigned_bytes(text.data()),
                     text.size()) == 1) {
    return signature.substr(0, size);
  }
  take_openssl_error();
  return std::nullopt;
}

// GitHub takes one that expires within ten minutes, and asks for a minute's allowance for its clock.
std::optional<std::string> app_token(const GithubAppSource& app, const Secret& private_key) {
  const int64_t now = to_millis(wall_now()) / 1000;
  JsonObject claims;
  claims.add("iat", now - 60).add("exp", now + 540).add("iss", app.app_id);
  const std::string text = to_base64url(R"({"alg":"RS256","typ":"JWT"})") + "." + to_base64url(claims.str());
  const std::optional<std::string> signature = sign(private_key, text);
  return signature ? std::optional(text + "." + to_base64url(*signature)) : std::nullopt;
}

Call token_request(const GithubAppSource& app, const std::string& login) {
  JsonObject body;
  if (!app.repositories.empty()) body.add("repositories", app.repositories);
  JsonObject permissions;
  for (const Field& permission : app.permissions) permissions.add(permission.name, permission.value);
  if (!app.permissions.empty()) body.add("permissions", permissions);
  return {"POST",
          app.token_url,
          {{"Authorization", "Bearer " + login},
           {"Accept", "application/vnd.github+json"},
           {"Content-Type", "application/json"}},
          body.str()};
}

}  // namespace

net::Task<Result<Holding>> fetch_installation_token(const GithubAppSource& app, const Secret& private_key,
                                                    const Connector& connector) {
  const std::optional<std::string> login = app_token(app, private_key);
  if (!login) co_return Error{"its private_key is not an RSA key in PEM, without a password"};
  const WallTime since = wall_now();
  Call request = token_request(app, *login);
  const Result<JsonValue> answer = co_await ask_issuer(connector, std::move(request));
  if (!answer) co_return answer.error();
  if (!(*answer)["token"].is_string()) co_return Error{"the answer has no token"};
  const WallTime expiry = parse_time((*answer)["expires_at"].text()).value_or(since + std::chrono::hours(1));
  co_return Holding{.value = std::make_shared<const Secret>((*answer)["token"].text()),
                    .until = with_margin(since, expiry)};
}

}  // namespace postern
