#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/owned.h"
#include "policy/credentials/logins.h"
#include "policy/credentials/swap.h"
#include "policy/inspect/literals.h"
#include "policy/rules/refusal.h"
#include "policy/rules/request.h"

namespace postern {

// The credentials, and the judge of auth headers.
class Keyring : Pinned {
 public:
  // Borrows the logins.
  Keyring(std::vector<Credential> credentials, const std::vector<LoginSettings>& logins);

  const std::vector<Credential>& credentials() const { return credentials_; }
  std::vector<std::string> placeholders() const;

  // Refuses a placeholder outside its hosts, and any other login where a credential is bound.
  OrRefusal<Swap> judge(const Request& request, bool allows_foreign) const;

  // Whether a real value may be sent to this host, on any path, and so could come back.
  bool is_bound(const Origin& origin) const;
  // Whether tokens are captured at this host.
  bool signs_in_at(const Origin& origin) const;
  // Whether another process may know a placeholder for this host that this keyring does not.
  bool captures_for(const Origin& origin) const;
  bool is_auth_header(std::string_view name) const;

  // Whether the credential may go along with the request, under every reading.
  static bool is_in_scope(const Credential& credential, const Request& request);

 private:
  Credentials bound_for(const Request& request) const;
  Verdict judge_field(const Request& request, const Field& field, bool allows_foreign, Swap& swap) const;
  Verdict judge_subprotocols(const Request& request, const Field& field, bool allows_foreign,
                             Swap& swap) const;
  Verdict judge_signature(const Request& request, const Credential& key, const Field& field,
                          Swap& swap) const;
  void find_places(const Request& request, bool allows_foreign, Swap& swap) const;
  void find_in_target(const Request& request, Swap& swap) const;

  Verdict judge_foreign(const Request& request, const Field& field) const;
  Verdict judge_logins(const Request& request, bool allows_foreign) const;
  Credentials bound_at(const Origin& origin) const;
  const Credential* owner_of(std::string_view placeholder) const;
  std::optional<Swap::Rewrite> read_token(const Field& field) const;
  std::optional<Swap::Rewrite> read_login(std::string_view login) const;
  Credentials mentioned_in(std::string_view text) const;

  std::vector<Credential> credentials_;
  Logins logins_;
  StringMap<const Credential*> owners_;
  Credentials owner_by_literal_;
  Literals literals_;
  HostIndex<std::pair<const Pattern*, const Credential*>> hosts_;
  std::vector<std::string> extra_headers_;
  bool has_signers_ = false;
  HostIndex<const Credential*> with_places_;  // by their hosts, and by their capture URL
};

}  // namespace postern
