#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/credentials/credential.h"
#include "policy/rules/target.h"

namespace postern {

using Credentials = std::vector<const Credential*>;

// Which placeholders of a request are to be replaced. It holds no real value.
class Swap {
 public:
  // The last step before sending: from here on they hold real values.
  void apply(Fields& fields) const;
  void apply(Target& target) const;

  // Whose values the head needs.
  const Credentials& in_head() const { return in_head_; }
  // Whose placeholders are swapped, should they turn up there.
  const Credentials& in_body() const { return in_body_; }
  const Credentials& in_messages() const { return in_messages_; }
  // The AWS key that is to sign the request.
  const Credential* signer() const { return signer_; }
  // The credential that keeps the tokens in the reply.
  const Credential* capturer() const { return capturer_; }

  // Calls `visit` with each non-null pointer to a credential, which it may replace.
  void visit_credentials(const std::function<void(const Credential*&)>& visit);

 private:
  friend class Keyring;

  // Text that is kept, then perhaps a credential's value.
  struct Piece {
    std::string text;
    const Credential* credential = nullptr;
  };
  struct Rewrite {
    Field field;  // as it came. Its place may change, since others are dropped on the way
    bool is_basic = false;
    std::vector<Piece> pieces;
  };

  void note(const Credential* credential);

  std::vector<Rewrite> rewrites_;
  std::vector<Piece> target_;
  Credentials in_head_;
  Credentials in_body_;
  Credentials in_messages_;
  const Credential* signer_ = nullptr;
  const Credential* capturer_ = nullptr;
};

Refusal unavailable(const Credential& credential);

}  // namespace postern
