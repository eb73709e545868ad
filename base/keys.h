#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

// The keys from which all others are derived, one for each purpose. The first signs, and all verify.
class Keys {
 public:
  using List = std::vector<std::string>;
  using Derived = std::map<std::string, List, std::less<>>;
  using Deriver = std::function<List(std::string_view purpose)>;

  explicit Keys(List masters);
  template <std::convertible_to<std::string_view> Text>
  Keys(const Text& only) : Keys(List{std::string(only)}) {}
  // For a process that is given no master key. It asks for what is not `known`.
  Keys(Derived known, Deriver ask) : known_(std::move(known)), derive_(std::move(ask)) {}

  List all(std::string_view purpose) const;
  std::string first(std::string_view purpose) const { return all(purpose).front(); }

  // CLAIMS.HASH, and the claims of such a token with the key that has made it. They are empty if none has.
  std::string sign(std::string_view purpose, std::string_view claims) const;
  struct Verified {
    std::string_view claims;
    std::string key;
  };
  Verified verify(std::string_view purpose, std::string_view token) const;

 private:
  Derived known_;
  Deriver derive_;
};

}  // namespace postern
