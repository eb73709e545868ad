#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern::drill {

// What came back for one request of a probe.
struct ProbeResponse {
  std::string refusal_code;  // Postern's, if it refused
  int status = 0;            // of the response or of a refused CONNECT; 0 without one
  int curl_exit_code = 0;
};

// Extracts the responses from a probe's output. `ask` in probes.sh ends each with an `@response` line. Output
// without such a line counts as one response, of which only the refusal code is known.
std::vector<ProbeResponse> parse_probe_responses(std::string_view output);

}  // namespace postern::drill
