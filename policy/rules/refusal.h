#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace postern {

// How an exchange ended. The codes are permanent: clients, audits and dashboards match on them.
enum class Reason : uint8_t {
  kNoRule,  // first, so that a forgotten value refuses
  kDeniedByRule,
  kHostMismatch,
  kPrivateAddress,
  kSecretDetected,
  kUninspectable,
  kCredentialScope,
  kForeignCredential,
  kApprovalDenied,
  kApprovalTimeout,
  kRevoked,
  kRelayDenied,
  kModelDenied,
  kLimitExceeded,
  kProxyAuth,
  kBadRequest,
  kClientTimeout,
  kTooLarge,
  kCredentialUnavailable,
  kStateUnavailable,
  kAuditUnavailable,
  kOverloaded,
  kUpstreamError,
  kUpstreamTls,
  kUpstreamTimeout,
  // These are only recorded: nobody is there to be told, or there is nothing to tell.
  kClientClosed,
  kShutdown,
  kAllowed,
};
constexpr size_t kReasonCount = static_cast<size_t>(Reason::kAllowed) + 1;

enum class Fault : uint8_t { kPolicy, kClient, kOrigin, kPostern, kNone };

struct ReasonInfo {
  std::string_view code;
  int status;
  Fault fault;
};

const ReasonInfo& describe(Reason reason);

// Neither text may hold a secret, or anything from the agent that has not been through printable().
struct Refusal {
  Reason reason{};
  std::string message;       // why
  std::string hint;          // what would allow it
  uint64_t retry_after = 0;  // in seconds, if waiting would

  // `message`, then `separator` and `hint` if there is a hint.
  std::string format_with_hint(std::string_view separator) const {
    return hint.empty() ? message : std::string(message).append(separator).append(hint);
  }
};

template <class T>
using OrRefusal = Result<T, Refusal>;
using Verdict = OrRefusal<Ok>;

}  // namespace postern
