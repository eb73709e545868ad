#include <fmt/core.h>

#include "base/json.h"
#include "ca/certificate.h"
#include "cli/commands.h"
#include "cli/replay.h"
#include "policy/config/lint.h"
#include "policy/config/schema.h"
#include "proxy/exchange/dry_run.h"
#include "proxy/runtime/policy_file.h"

namespace postern::cli {
namespace {

struct CheckOptions : Locations {
  bool expand = false;
  bool strict = false;
  bool json = false;
  std::vector<std::string> replay;
};

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

struct TestResult {
  const PolicyTest& test;
  std::string failure;  // what happens instead
};

std::string failure_of(const PolicyTest& test, const DryRun& dry_run) {
  const DryRun::Outcome outcome = dry_run.judge(test.method, test.url, {}, test.profile);
  if (outcome.action() == test.expected) return "";
  if (!outcome.verdict) return fmt::format("it is refused. {}", outcome.verdict.error().message);
  const Rule* rule = outcome.decision.rule;
  return fmt::format("{} {} it",
                     rule != nullptr ? fmt::format("`{}` at {}", rule->str(), rule->place) : "the default",
                     outcome.action() == Action::kAsk ? "asks about" : "allows");
}

std::vector<std::string> warnings_of(const Settings& settings) {
  std::vector<std::string> warnings = lint(settings);
  // Only a warning: the policy may be checked on another machine than the one that it is for.
  for (const Path& roots : settings.upstream.ca_files) {
    try {
      ca::read_certificates(roots);
    } catch (const SetupError& error) {
      warnings.push_back(fmt::format("upstream.ca_files: {}", error.what()));
    }
  }
  return warnings;
}

struct Review {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::vector<TestResult> tests;

  size_t failed() const {
    return std::ranges::count_if(tests, [](const TestResult& one) { return !one.failure.empty(); });
  }

  int exit_code(bool is_strict) const {
    if (!errors.empty()) return 2;
    return failed() > 0 || (is_strict && !warnings.empty()) ? 1 : 0;
  }

  void print_json() const {
    std::vector<JsonObject> objects;
    for (const auto& [test, failure] : tests) {
      JsonObject& object = objects.emplace_back().add("expected", action_name(test.expected));
      object.add("request", test.text).add_or_null("profile", test.profile).add("place", test.place);
      object.add_raw("passed", failure.empty() ? "true" : "false").add_or_null("message", failure);
    }
    fmt::print("{}\n",
               JsonObject().add("errors", errors).add("warnings", warnings).add("tests", objects).str());
  }

  void print_faults() const {
    for (const std::string& error : errors) fmt::print(stderr, "postern: {}\n", error);
    for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
    for (const auto& [test, failure] : tests) {
      if (!failure.empty())
        fmt::print(stderr, "{}: the test `{}: {}` fails: {}\n", test.place, action_name(test.expected),
                   test.text, failure);
    }
  }
};

int check_policy(const CheckOptions& options) {
  const PolicyFile file(options);
  const Settings settings = file.read();
  const DryRun dry_run(settings);
  Review review{.warnings = warnings_of(settings)};
  for (const auto& [team, error] : settings.team_errors) review.errors.push_back(error);
  for (const PolicyTest& test : settings.tests) review.tests.push_back({test, failure_of(test, dry_run)});
  if (options.json) {
    review.print_json();
    return review.exit_code(options.strict);
  }
  review.print_faults();
  if (!options.replay.empty()) replay(options.replay, settings, dry_run);
  if (options.expand) fmt::print("{}", file.expanded());
  fmt::print(options.expand ? stderr : stdout, "{}: {}, {}, {}; {} passed, {} failed\n", file.path().string(),
             counted(settings.rules.size(), "rule"), counted(settings.credentials.size(), "credential"),
             counted(review.warnings.size(), "warning"),
             counted(review.tests.size() - review.failed(), "test"), review.failed());
  return review.exit_code(options.strict);
}

int check(const CheckOptions& options) {
  try {
    return check_policy(options);
  } catch (const SetupError& error) {
    if (options.json) Review{.errors = {error.what()}}.print_json();
    throw;
  }
}

int schema(const Locations& /*options*/) {
  fmt::print("{}\n", trim(policy_schema()));
  return 0;
}

}  // namespace

void add_check(const Flags& parent) {
  const auto [flags, options] =
      parent.add("check", "Validate the policy, warn of risky rules, and run its tests", check);
  flags.footer("Needs no secret. Exits with 1 if a test fails, 2 if the policy is invalid.");
  flags.toggle("--expand", options.expand, "Print the policy with its presets written out");
  flags.list("--replay", options.replay, "AUDIT_FILE", "Show what it would decide differently")
      .excludes("--expand");
  flags.toggle("--strict", options.strict, "Exit with 1 on a warning too");
  const Flag json =
      flags.toggle("--json", options.json, "Print errors, warnings and tests as one JSON object");
  json.excludes("--expand");
  json.excludes("--replay");
  parent.add("schema", "Print the policy's JSON Schema, for editors and CI", schema);
}

}  // namespace postern::cli
