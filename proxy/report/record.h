#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/timing.h"
#include "policy/content/model_answer.h"
#include "policy/inspect/findings.h"
#include "policy/inspect/head_inspector.h"
#include "policy/inspect/secret_delivery.h"
#include "policy/rules/refusal.h"

namespace postern {

// What became of one request or refused connection. Every text in it is safe to show.
struct Record {
  std::string id;
  std::string_view client;
  std::string_view agent = "default";
  std::string_view profile;
  std::string_view scheme;
  Shown shown;
  uint16_t port = 0;
  bool allowed = false;
  bool is_uninspected = false;
  bool is_observed = false;  // it has no rule, and `mode: observe` has let it past them
  bool is_quiet = false;
  SecretDisposition secret_disposition = SecretDisposition::kBlocked;  // applies only if a secret was found
  std::string approver;
  std::string grant;  // if the approver has seen an earlier request, and not this one
  Reason reason{};
  std::string message;  // why it was refused, or has failed
  std::string rule;
  std::string rule_place;
  std::string policy;  // its hash; the policy itself may be released first
  int status = 0;      // as sent to the agent; zero if none was
  std::vector<std::string> credentials;
  std::vector<Finding> findings;
  uint64_t bytes_up = 0;
  uint64_t bytes_down = 0;
  std::chrono::microseconds duration{};
  Timing timing;
  std::string model;
  models::Tokens tokens;
  bool has_estimate = false;  // among the tokens
  std::set<std::string> unknown_tools;
  std::set<std::string> removed_tools;
  std::string wanted;  // see Judgement::wanted

  std::string_view decision() const { return allowed ? "allow" : "deny"; }
};

// Unique across processes.
std::string new_record_id();

// The audit's lines. Only a decision's has `decision`; all others have `event`.
JsonObject decision_line(const Record& record);
JsonObject open_line(const Record& record);
JsonObject event_line(std::string_view event);

}  // namespace postern
