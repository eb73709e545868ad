#include "base/keys.h"

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern {
namespace {

std::string signed_with(std::string_view key, std::string_view claims) {
  return std::string(claims).append(".").append(to_base64url(Hmac(key).of({claims})));
}

}  // namespace

Keys::Keys(List masters)
    : derive_([masters = std::move(masters)](std::string_view purpose) {
        List derived;
        for (const std::string& master : masters) derived.push_back(derive_key(master, purpose));
        return derived;
      }) {}

Keys::List Keys::all(std::string_view purpose) const {
  const auto found = known_.find(purpose);
  return found != known_.end() ? found->second : derive_(purpose);
}

std::string Keys::sign(std::string_view purpose, std::string_view claims) const {
  return signed_with(first(purpose), claims);
}

Keys::Verified Keys::verify(std::string_view purpose, std::string_view token) const {
  const std::string_view claims = token.substr(0, token.rfind('.'));
  for (const std::string& key : all(purpose)) {
    if (is_same_secret(token, signed_with(key, claims))) return {claims, key};
  }
  return {};
}

}  // namespace postern
