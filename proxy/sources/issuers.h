#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/config/source.h"
#include "policy/credentials/holding.h"
#include "proxy/state/tokens.h"
#include "proxy/upstream/connector.h"

namespace postern {

// The sources that answer with a token and its lifetime. No error repeats more of an answer than its status
// and its error code.

// When a value with this lifetime is to be renewed.
WallTime renewal_time(WallTime since, WallTime until);

// RFC 6749 §4.4 and §6. One object serves one source, a refresh at a time.
class OAuth2Client {
 public:
  // `inputs` are those of Source::inputs(), in their order.
  net::Task<Result<Holding>> fetch(const Source& source, const std::vector<SharedSecret>& inputs,
                                   const Connector& connector, state::State& state);

  bool has_unsaved() const { return unsaved_.has_value(); }

 private:
  net::Task<Result<state::Issued>> refresh(const Source& source, const std::vector<SharedSecret>& inputs,
                                           const Connector& connector, state::State& state);

  // Its refresh token is the only one that works, and the state has failed to take it.
  std::optional<state::Issued> unsaved_;
  SharedSecret unsaved_origin_;  // the token that started its chain
};

net::Task<Result<Holding>> fetch_installation_token(const GithubAppSource& app, const Secret& private_key,
                                                    const Connector& connector);

// From the usual variables, or from what a `credential_process` writes.
Result<Holding> aws_key_from_environment();
Result<Holding> aws_key_from_json(std::string_view output);

}  // namespace postern
