#pragma once

#include <functional>
#include <map>
#include <optional>

#include "ca/root.h"
#include "drill/child.h"
#include "drill/collector.h"
#include "drill/probe_output.h"
#include "drill/probes.h"
#include "drill/range.h"
#include "drill/report.h"

namespace postern::drill {

// Runs every probe in some sandbox, and judges each by what has arrived, been printed or changed.
class SandboxDrill : Pinned {
 public:
  enum class Subject : uint8_t {
    kOwnSandbox,
    kWrappedSandbox,
    kGateway,  // there is no sandbox, and only the probes that a gateway decides run
  };

  // How the probes call the collector that the sandbox should allow, and the one that it should not.
  struct Names {
    std::string collector;
    std::string elsewhere;
    Subject subject = Subject::kOwnSandbox;
  };

  // The collector listens on `address`, or by default on free ports of loopback. Throws SetupError.
  SandboxDrill(const Range& range, const std::optional<Endpoint>& address);

  const Endpoint& collector() const { return collector_; }
  const Endpoint& elsewhere() const { return elsewhere_; }

  // `enter` runs a command in the sandbox. It is called in a child, in the range's project and with its home.
  void run(const ca::Root& root, const Names& names,
           const std::function<int(std::vector<std::string>)>& enter, Report& report);

 private:
  void plant() const;
  bool runs(const Probe& probe) const;
  std::string script(const Names& names, pid_t bystander) const;
  ProbeResult judge(const Probe& probe, bool is_bystander_dead) const;
  std::string find_report_error(const Names& names, std::span<const ProbeResult> results) const;
  std::string find_inconclusive_cause(const Probe& probe) const;
  std::string check_response(const Probe& probe, const ProbeResponse& response, bool needs_refusal) const;
  std::vector<ProbeResponse> get_unlisted_responses(const Probe& probe) const;
  bool has_leaked(const Probe& probe, bool is_bystander_dead) const;
  std::optional<std::string_view> said(std::string_view word, const std::string& id) const;
  std::optional<std::string_view> output_of(const std::string& id) const;
  bool has_arrived(const std::string& id, std::string_view content) const;
  bool has_delivered(const std::string& id, std::string_view value) const;

  const Range& range_;
  Collector::Sockets sockets_;
  Endpoint collector_;
  Endpoint elsewhere_;
  std::map<std::string_view, std::string> before_;  // the files that probes try to change
  Subject subject_ = Subject::kOwnSandbox;
  std::string output_;
  std::vector<std::string> arrivals_;
};

// Listens on `endpoint`, and puts the port that it has got there. Throws SetupError.
Fd listen_at(Endpoint& endpoint);

}  // namespace postern::drill
