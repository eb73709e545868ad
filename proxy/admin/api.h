#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/json.h"
#include "policy/credentials/admin_token.h"
#include "policy/rules/rules.h"
#include "proxy/state/store.h"

namespace postern {

struct Page {
  int status = 200;
  std::string body;
  std::string_view type = "application/json";
};

struct ApiRequest {
  std::string method;
  std::string target;
  std::string body;
  Person person;
  // Is given the audit's line for each change.
  std::function<void(const JsonObject&)> record;
  std::function<bool(const std::string& profile)> has_profile;
  // RevocationCache::revoke() in a proxy. A command has none, since it cannot retry after it has exited.
  std::function<Status(const std::string& key, WallTime time)> revoke_with_retry;

  std::map<std::string, std::string, std::less<>> parameters() const;
};

// The routes under /api/ that read or change the state. The commands call this too, where no port lies
// between.
Page answer_api(state::Store& store, const ApiRequest& request);

// What the state has of one agent.
Page describe_agent(state::Store& store, const Agent& agent, const std::vector<Rate>& budgets);

Page api_error(int status, std::string_view message);

}  // namespace postern
