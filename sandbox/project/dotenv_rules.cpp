#include "sandbox/project/dotenv_rules.h"

#include "policy/config/dotenv.h"

namespace postern::sandbox {

DotenvRules::DotenvRules(const Settings& settings, std::string key, const std::vector<uint16_t>& host_ports)
    : key_(std::move(key)),
      ignoring_({}, {}, key_, settings.inspect),
      revealed_names_(settings.sandbox.reveal.begin(), settings.sandbox.reveal.end()),
      host_ports_(host_ports.begin(), host_ports.end()) {}

void DotenvRules::add_sample(std::string_view text) {
  for (DotenvEntry& entry : parse_dotenv_and_its_comments(text)) published_.insert(std::move(entry.value));
  for (DotenvSecret& secret : secrets_in_dotenv(text)) published_.insert(std::move(secret.value));
}

void DotenvRules::learn(const DotenvSecret& secret) {
  if (revealed_names_.contains(secret.name) ||
      (secret.local_port && host_ports_.contains(*secret.local_port)))
    revealed_values_.insert(secret.value);
  if (!stand_ins_.contains(secret.value))
    stand_ins_.emplace(secret.value, stand_in_for(secret.value, secret.name, key_));
}

// The agent can write what it has been shown into a sample.
bool DotenvRules::is_public(const DotenvSecret& secret) const {
  const auto is_ignored = [&](std::string_view value) {
    return ignoring_.ignores("protected:" + printable(secret.name), value);
  };
  return (published_.contains(secret.value) && !is_revealed(secret)) || is_ignored(secret.value) ||
         std::ranges::any_of(secret.readings, is_ignored);
}

}  // namespace postern::sandbox
