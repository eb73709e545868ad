#pragma once

#include <functional>
#include <string>

#include "base/json_value.h"
#include "policy/rules/target.h"
#include "proxy/report/audit_input.h"

namespace postern {

// A decision in an audit file, as far as the rules can be asked about it again.
struct Audited {
  std::string agent;
  std::string profile;
  std::string replica;
  std::string method;
  Url url;
  std::string reason;
  bool was_allowed = false;
  bool was_observed = false;
  bool was_asked = false;
  bool was_quiet = false;
  bool held_secret = false;

  static std::optional<Audited> read(const JsonValue& line);

  bool was_denied_by_person() const { return reason == "approval_denied"; }
  // Whether a rule is to be suggested, if it has none.
  bool could_get_rule() const;
  std::string str() const;
};

// From the fields of a record. None if it is of no request, or is redacted.
std::optional<Url> recorded_url(std::string_view scheme, std::string_view host, int64_t port,
                                std::string_view path);

// Returns how many decisions were left out, because they have no request or are redacted. Throws SetupError.
size_t for_each_audited(AuditInput& input, const std::function<void(const Audited&)>& visit);

}  // namespace postern
