#pragma once

#include <gmock/gmock.h>

#include "policy/inspect/body_inspector.h"
#include "policy/inspect/detector.h"
#include "tests/policy/filtering.h"
#include "tests/rig/fakes.h"
#include "tests/rig/process.h"

namespace postern {

// A body inspector that protects `key`.
class Inspecting : public testing::Test {
 protected:
  Filtered inspect(const std::vector<std::string_view>& pieces, bool ends = true) {
    findings = Findings();
    BodyInspector inspector(detector, terms, std::make_shared<Budget>(limits, free_expansion), findings);
    return run_filter(inspector, pieces, ends);
  }

  // In about that many pieces, of random sizes.
  Filtered inspect_split(std::string_view body, size_t count) {
    return inspect(fakes.pieces(body, 1 + 2 * body.size() / count));
  }

  // "WHERE under ENCODING" of what has stopped the body.
  std::string stopped(const std::string& body) {
    if (inspect({body}).reason == Reason::kAllowed) return "passed";
    const Finding& finding = findings.all().back();
    return finding.where +
           (finding.obstacle.empty() ? " under " + finding.encoding : ": " + finding.obstacle);
  }

  // A file with `value` in its middle, which any compression shrinks.
  static std::string settings(const std::string& value) {
    std::string filler;
    for (int line = 0; line < 40; ++line)
      filler += "SETTING_" + std::to_string(line * 7919) + "=some ordinary value\n";
    return filler + "VALUE=" + value + "\n" + filler;
  }

  rig::Fakes fakes;
  std::string key = fakes.text(40);
  Detector detector{{{"mine", key}}, {}, "key"};
  BodyInspector::Terms terms;
  Limits limits;
  uint64_t free_expansion = Budget::kFreeExpansion;
  Findings findings;
};

}  // namespace postern
