#pragma once

#include <memory>
#include "policy/inspect/clean_starts.h"
#include "proxy/exchange/identities.h"
#include "proxy/exchange/memory_budget.h"
#include "proxy/report/audit.h"
#include "proxy/report/metrics.h"
#include "proxy/report/summary.h"
#include "proxy/sources/credential_refresher.h"
#include "proxy/state/approvals.h"
#include "proxy/state/mark_cache.h"
#include "proxy/state/token_budgets.h"
#include "proxy/upstream/pool.h"

namespace postern {

// What all workers share. Each part is safe to use from any thread.
struct Services {
  Audit& audit;
  Metrics& metrics;
  MemoryBudget& memory;
  state::State& state;
  CredentialRefresher& refresher;
  state::MarkCache& marks;
  state::RevocationCache& revocations;
  state::TokenBudgets& budgets;
  state::Approvals& approvals;
  Identities& identities;
  const net::ServerTls* tls = nullptr;
  Summary* summary = nullptr;
  const net::ListenerTls* listener_tls = nullptr;
  std::vector<IpRange> balancers;   // they start each connection with a PROXY header
  bool shares_resolv_conf = false;  // with the agents whose traffic is captured
};

// What one worker's connections have in common. Only its thread touches it.
struct Context {
  Context(const Services& shared, const Snapshots& source) : services(shared), snapshots(source) {}

  Services services;
  SnapshotReader snapshots;
  net::Event changed;  // the snapshot, an agent's marks or revocation, or who has to give up memory
  bool is_closing = false;
  net::Event closing;
  Pool pool;
  CleanStarts clean_starts;

  std::shared_ptr<const Policy> policy() const { return snapshots.latest()->policy; }
  // Good until the coroutine next waits, or asks for a snapshot.
  const Limits& limits() const { return snapshots.latest()->policy->limits(); }
};

}  // namespace postern
