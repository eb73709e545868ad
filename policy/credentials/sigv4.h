#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/credentials/holding.h"
#include "policy/rules/refusal.h"
#include "policy/rules/request.h"

namespace postern {

// AWS Signature Version 4. The agent's signature is never checked: its key's id is a placeholder like any
// other.

// Credential=KEY-ID/DATE/REGION/SERVICE/aws4_request, SignedHeaders=A;B, Signature=HEX
struct AwsAuthorization {
  std::string key_id;
  std::string region;
  std::string service;
  std::vector<std::string> signed_headers;

  static std::optional<AwsAuthorization> parse(std::string_view value);
};

// The key's id in a presigned URL.
std::optional<std::string> presigner_of(const Target& target);

Refusal unsignable(std::string_view cause);
Verdict check_signable(const Request& request);
// Whether signing takes the whole body, since no header says what to sign in its place.
bool signs_whole_body(const Fields& fields);

// Whether `field` is an X-Amz-Content-Sha256 with a hash, as opposed to UNSIGNED-PAYLOAD or STREAMING-*.
bool is_payload_hash(const Field& field);
void set_payload_hash(Fields& fields, std::string_view body);

// Replaces the signature of a request that has passed check_signable().
void sign_again(const Holding& key, std::string_view method, const Target& target, Fields& fields,
                std::string_view body, WallTime now);

}  // namespace postern
