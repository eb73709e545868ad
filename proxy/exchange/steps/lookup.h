#pragma once

#include "proxy/exchange/step.h"

namespace postern {

// Asks the origin what the ids in a request stand for, where a rule turns on that. The question has the
// request's own login and a part of its body, so it waits until all else has passed.
class LookupStep final : public Step {
 public:
  using Step::Step;

  bool is_due() const override { return !exchange_.lookups.empty(); }
  net::Task<Verdict> clear() override;
};

}  // namespace postern
