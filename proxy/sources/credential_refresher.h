#pragma once

#include <list>
#include <memory>
#include <string>
#include <thread>

#include "proxy/sources/renewal.h"

namespace postern {

// The thread that keeps the snapshots' values current: it renews what is fetched, and takes in
// what any process has captured. Its public functions are for the workers.
class CredentialRefresher : Pinned {
 public:
  // Has the tokens that were captured before when it returns. Only those that serve `agent`, if one is given.
  CredentialRefresher(Snapshots& snapshots, state::State& state, Audit& audit, SourceReader read,
                      std::optional<Agent> agent = {});
  ~CredentialRefresher();

  void note_use(const Credential& credential);
  // Ends once the caller's worker has a snapshot with a value for it, or with the reason why not.
  net::Task<Ok> demand(const Credential& credential);
  // Ends once it has one with all that had been captured before the call.
  net::Task<Status> catch_up();

 private:
  net::Task<> live();
  void follow_policy();
  Renewal* renewal_of(const std::string& name);
  Status take_captured();

  Snapshots& snapshots_;
  state::State& state_;
  Audit& audit_;
  const SourceReader read_;
  const std::optional<Agent> agent_;

  net::Loop loop_;
  std::shared_ptr<const Settings> settings_;
  std::list<Renewal> renewals_;
  std::shared_ptr<void> sign_ins_;
  std::shared_ptr<void> listening_;
  std::optional<state::Entries> new_sign_ins_;  // until they are applied
  std::string captured_digest_;
  bool is_stopping_ = false;
  net::Event woken_;
  std::thread thread_;
};

}  // namespace postern
