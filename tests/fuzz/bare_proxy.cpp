#include "tests/fuzz/bare_proxy.h"

namespace postern::fuzz {
namespace {

Settings settings_of(const std::string& policy) {
  return Settings::parse("version: 1\n" + policy, "policy.yaml");
}

Secrets secrets_of(const std::vector<std::string>& values) {
  Secrets secrets;
  for (const std::string& value : values)
    secrets.credentials.push_back({std::make_shared<const Secret>(value)});
  return secrets;
}

}  // namespace

BareProxy::BareProxy(const std::string& policy, const std::vector<std::string>& values)
    : snapshots_(std::make_shared<const Policy>(settings_of(policy), secrets_of(values), kKey), {}) {}

void BareProxy::reload(const std::string& policy, const std::vector<std::string>& values) {
  invariant(static_cast<bool>(snapshots_.load(settings_of(policy), secrets_of(values), kKey)),
            "the policy loads");
}

std::unique_ptr<Context> BareProxy::make_context() {
  const Services services{audit_, metrics_,     memory_,  state_,     refresher_,
                          marks_, revocations_, budgets_, approvals_, identities_};
  return std::make_unique<Context>(services, snapshots_);
}

}  // namespace postern::fuzz
