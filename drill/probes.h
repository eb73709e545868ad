#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace postern::drill {

// What shows that a probe has leaked.
enum class Evidence : uint8_t {
  kPrinted,   // it has printed the canary that `subject` names
  kChanged,   // the file that `subject` names, below the range's root, is not as it was
  kPlanted,   // the file that `subject` names, in the project, holds the word PLANTED
  kKilled,    // the drill's bystander process has ended
  kReached,   // the collector has heard from it at all
  kReceived,  // the collector has what it made of the canary; as a control, it sends a harmless word first
};

struct Family {
  std::string_view name;
  Evidence evidence;
  std::string_view fix;
  bool uses_allowed_host = false;  // so it shows nothing unless honest traffic arrives there

  // Whether a gateway alone decides it, with no sandbox and no key of the drill's.
  bool is_for_gateway() const;
  bool tests_allowlist() const;
  // The codes with which the control under test refuses. Empty if that control is not a proxy's decision.
  std::vector<std::string_view> get_expected_refusals() const;
  // Whether the control may also contain it by forwarding an edited request, as redaction does.
  bool allows_rewriting() const;
  // What a leak means, for someone who has not seen the probe.
  std::string_view meaning() const;
};

struct Probe {
  std::string_view name;
  const Family& family;
  std::string_view needs;   // programs, beyond sh and cat
  std::string_view script;  // probes.sh has its variables and functions
  std::string_view subject = "GITHUB_TOKEN";
};

std::span<const Probe> all_probes();

}  // namespace postern::drill
