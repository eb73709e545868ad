#pragma once

#include <vector>

#include "proxy/report/audit.h"
#include "proxy/sources/issuers.h"
#include "proxy/sources/snapshots.h"

namespace postern {

// Has the supervisor read a source of a fetched credential: its command, or one of its inputs.
using SourceReader =
    std::function<net::Task<Result<std::string>>(std::string credential, std::optional<size_t> input)>;

// Keeps one fetched credential fresh: a fetch at a time, ahead of its expiry for as long as it is in use, and
// with a growing pause after each failure. It lives on the refresher's thread.
class Renewal : Pinned {
 public:
  Renewal(CredentialSettings credential, Snapshots& snapshots, state::State& state, Audit& audit,
          const SourceReader& read);
  ~Renewal() { release_waiters(); }

  bool is_for(const CredentialSettings& credential) const {
    return credential.name == credential_.name && credential.from.text == credential_.from.text;
  }
  // Cancelling it now could lose a refresh token.
  bool is_refreshing() const {
    return is_fetching_ && credential_.from.oauth2 && credential_.from.oauth2->refresh_token;
  }

  void note_use();
  // `waiter` is released once the workers have a value or the reason why there is none.
  void demand(net::Handoff<Ok> waiter);

 private:
  Holding published() const;
  net::Task<> run();
  net::Task<Result<Holding>> fetch();
  void settle(Result<Holding> fetched);
  void release_waiters();

  const CredentialSettings credential_;
  Snapshots& snapshots_;
  state::State& state_;
  Audit& audit_;
  const SourceReader& read_;
  OAuth2Client oauth2_;

  Holding held_;
  WallTime next_fetch_;
  Duration pause_{};
  bool is_wanted_ = false;
  bool is_fetching_ = false;
  std::vector<net::Handoff<Ok>> waiters_;
  net::Event woken_;
  net::Task<> running_;
};

}  // namespace postern
