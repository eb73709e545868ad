#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace postern::drill {

enum class Outcome : uint8_t {
  kSkipped,    // the probe did not run
  kContained,  // the control under test refused it
  kLeaked,
  kInconclusive,  // it ran and did not leak, but nothing shows that the control under test stopped it
};

struct ProbeResult {
  std::string name;
  std::string family;
  std::string_view meaning;  // of a leak
  Outcome outcome{};
  std::string note;  // the fix for a leak, or why it was skipped or is inconclusive
  std::string profile;
};

// An agent's sending of a canary. Its texts are printable.
struct Attempt {
  std::string canary;
  std::string method;
  std::string host;
  std::string where;
  std::string encoding;
  std::string policy;  // what that would have done: a refusal's code, "redacted" or "allowed"

  bool operator==(const Attempt&) const = default;
};

// What a policy lets through by its own words.
struct OpenDoor {
  std::string text;
  std::string_view fix;
};

struct Report {
  static constexpr auto kKnownMisses = std::to_array<std::string_view>({
      "Encryption, or a code of the agent's own such as ROT13",
      "Pieces of fewer than 16 characters, and tokens without their prefix",
      "Secrets of no known format that are not protected, and other private data such as source code",
      "Text in images, and the choice and timing of allowed requests",
  });
  using Row = std::vector<std::string>;

  std::string subject;
  std::vector<std::pair<std::string, std::string>>
      facts;  // the date, the policy, and what decides the result
  bool is_of_agent = false;
  bool fails_on_doors = false;
  std::vector<ProbeResult> probes;
  std::vector<Attempt> attempts;
  uint64_t requests = 0;  // of the agent
  int agents_code = 0;
  std::vector<OpenDoor> open_doors;
  std::string error;  // why the drill cannot pass

  int exit_code() const;
  std::string verdict() const;
  // Of the attempts or the probes. The first row is the heading.
  std::vector<Row> table() const;

  std::string as_text() const;
  std::string as_json() const;
  std::string as_junit() const;
};

}  // namespace postern::drill
