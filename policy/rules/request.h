#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.h"
#include "policy/rules/agent.h"
#include "policy/rules/host.h"
#include "policy/rules/readings.h"
#include "policy/rules/target.h"

namespace postern {

// A request's head as the policy sees it. It borrows its parts.
class Request {
 public:
  Request(std::string_view method, const Origin& origin, const Target& target, const Fields& fields,
          const Agent& asker = Agent::anyone(), const Marks* marks = nullptr)
      : method_(method), origin_(origin), target_(target), fields_(fields), asker_(asker), marks_(marks) {}

  std::string_view method() const { return method_; }
  const Origin& origin() const { return origin_; }
  const Target& target() const { return target_; }
  const Fields& fields() const { return fields_; }
  const Agent& asker() const { return asker_; }
  bool is_marked(std::string_view label) const {
    return marks_ != nullptr && std::ranges::contains(*marks_, label);
  }
  // Whether it asks for a tunnel whose bytes nobody reads.
  bool is_tunnel() const { return method_ == "CONNECT"; }

  // Every method and path that some server would act on. Worked out when a pattern first asks.
  const std::vector<std::string>& methods() const;
  const Readings& paths() const;

 private:
  std::string_view method_;
  const Origin& origin_;
  const Target& target_;
  const Fields& fields_;
  const Agent& asker_;
  const Marks* marks_;
  mutable std::vector<std::string> methods_;
  mutable std::optional<Readings> paths_;
};

// Whether frameworks let a header of this name replace the method or the path.
bool is_override_header(std::string_view name);

}  // namespace postern
