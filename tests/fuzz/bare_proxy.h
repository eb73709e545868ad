#pragma once

#include "proxy/exchange/exchange.h"
#include "proxy/report/audit_writer.h"
#include "tests/rig/process.h"

namespace postern::fuzz {

// All that an exchange needs, without a listener or a worker.
class BareProxy {
 public:
  static constexpr std::string_view kKey = "a state key";

  // `values` are those of the policy's credentials.
  explicit BareProxy(const std::string& policy, const std::vector<std::string>& values = {});

  void reload(const std::string& policy, const std::vector<std::string>& values = {});
  // For one loop.
  std::unique_ptr<Context> make_context();
  state::State& state() { return state_; }
  Path get_audit_path() const { return folder_ / "audit.jsonl"; }

 private:
  rig::Scratch folder_;
  Snapshots snapshots_;
  Metrics metrics_;
  MemoryBudget memory_;
  AuditWriter audit_file_{{get_audit_path()}, kKey, "replica"};
  Audit audit_{[this](const std::string& lines) { return audit_file_.take(lines); }};
  state::State state_{state::make_embedded_store(folder_ / "state.db"), kKey};
  state::MarkCache marks_{state_};
  state::RevocationCache revocations_{state_};
  state::TokenBudgets budgets_{state_};
  Identities identities_{Agent(), "", revocations_};
  state::Approvals approvals_{state_, nullptr};
  CredentialRefresher refresher_{snapshots_, state_, audit_, nullptr};
};

}  // namespace postern::fuzz
