#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/wall_time.h"
#include "policy/credentials/secret.h"
#include "policy/rules/agent.h"

namespace postern {

using SharedSecret = std::shared_ptr<const Secret>;

inline bool is_same_value(const SharedSecret& one, const SharedSecret& other) {
  return one && other ? one->reveal() == other->reveal() : one == other;
}

// What a credential's source has given.
struct Holding {
  SharedSecret value;  // none before it is fetched, after a failure, and for commands that send nothing
  SharedSecret aws_key_id;
  SharedSecret aws_session_token;
  std::vector<SharedSecret> inputs;  // with which the source logs in

  WallTime until = kForever;
  std::string failure;  // why there is no value, in words that the agent may read
  // Of a fetched value: whether the refresher has been told that it is in use.
  std::shared_ptr<std::atomic<bool>> is_in_use;

  bool is_usable() const { return value && (until == kForever || wall_now() < until); }
};

// A token from the reply to an agent's sign-in.
struct Captured {
  // The account of a sign-in under an agent preset.
  static constexpr std::string_view kEveryProject = "every project";

  std::string credential;
  std::string account;
  std::string login;  // the tokens of one sign-in share it, through every refresh
  std::string field;
  SharedSecret value;
  std::vector<std::string> placeholders;  // the latest first

  bool serves(const Agent& agent) const {
    return account == agent.account || (account == kEveryProject && agent.proof == Agent::Proof::kSandbox);
  }
};

}  // namespace postern
