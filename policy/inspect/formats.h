#pragma once

#include <bitset>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/owned.h"
#include "policy/rules/host_pattern.h"

namespace postern {

// One kind of token. formats.yaml holds them all and explains the fields.
class Format : Pinned {
 public:
  // A list has one for each of its values.
  struct Field {
    std::string_view key;
    std::string_view value;
  };
  using Entry = std::initializer_list<Field>;

  explicit Format(Entry fields);
  ~Format();

  static const std::vector<std::unique_ptr<Format>>& all();

  const std::string& name() const { return name_; }
  const std::vector<std::string>& prefixes() const { return prefixes_; }
  const std::string& placeholder_shape() const { return placeholder_; }
  size_t before() const { return before_; }
  bool any_case() const { return any_case_; }
  bool whole_word() const { return whole_word_; }
  bool is_guess() const { return is_guess_; }
  bool is_password() const { return is_password_; }
  bool is_proxy_login() const { return is_proxy_login_; }
  // Where a private key's base64 starts. Such a format has no `rest`.
  enum class Lines : uint8_t { kNone, kAfterPrefix, kAroundPrefix };
  Lines lines() const { return lines_; }

  bool is_issued_by(const Host& host) const;

  // Whether more text after `rest`, which follows a prefix, could change what confirm() says.
  bool is_undecided(std::string_view rest) const;

  struct Token {
    size_t end = 0;                          // in `rest`
    std::optional<std::string_view> secret;  // if the prefix is only a label
    bool may_go_on = false;                  // more text could move the end
  };
  std::optional<Token> confirm(std::string_view rest, bool case_is_lost = false) const;

 private:
  class Regex;

  bool may_hold(char c) const { return alphabet_[static_cast<unsigned char>(c)]; }
  size_t run_length(std::string_view rest, size_t most) const;
  bool looks_issued(std::string_view secret, bool case_is_lost) const;

  std::string name_;
  std::vector<std::string> prefixes_;
  std::unique_ptr<Regex> rest_;
  std::unique_ptr<Regex> rest_in_any_case_;
  std::bitset<256> alphabet_;
  size_t reach_ = 255;
  size_t before_ = 0;
  bool any_case_;
  bool whole_word_;
  bool mixed_case_;
  bool is_guess_;
  bool is_password_;
  bool is_proxy_login_;
  bool is_random_;
  Lines lines_ = Lines::kNone;
  std::string checksum_;
  std::string sample_;
  std::vector<HostPattern> hosts_;
  std::string placeholder_;
};

struct KnownPrefix {
  const Format* format = nullptr;
  std::string_view text;
};

// The longest provider's prefix that `value` starts with, if any.
KnownPrefix known_prefix(std::string_view value);

// `value` without its public start: a user name, a provider's prefix, or a JWT's header and claims.
std::string_view secret_part(std::string_view value);

}  // namespace postern
