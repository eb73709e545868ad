#include "drill/probe_output.h"

#include "base/text.h"

namespace postern::drill {
namespace {

// From a header, or from the reason in a WebSocket close frame. The last counts: git retries after a 407.
std::string find_refusal_code(std::string_view output) {
  constexpr size_t kMaxCodeLength = 32;
  const std::string text = lowered(output);
  for (const std::string_view prefix : {"postern-reason: ", "postern: "}) {
    const size_t index = text.rfind(prefix);
    if (index == kNowhere) continue;
    const std::string code = text.substr(index + prefix.size(), kMaxCodeLength);
    return code.substr(0, code.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  }
  return "";
}

}  // namespace

std::vector<ProbeResponse> parse_probe_responses(std::string_view output) {
  constexpr std::string_view kMarker = "\n@response ";
  std::vector<ProbeResponse> responses;
  for (size_t index = 0; (index = output.find(kMarker)) != kNowhere;) {
    ProbeResponse& response = responses.emplace_back(find_refusal_code(output.substr(0, index)));
    output.remove_prefix(index + kMarker.size());
    // CONNECT_STATUS STATUS EXIT_CODE
    std::vector<int> numbers;
    for (const std::string_view token : split(output.substr(0, output.find('\n')), ' '))
      numbers.push_back(static_cast<int>(parse_decimal(token).value_or(0)));
    numbers.resize(3);
    response.status = numbers[0] >= 300 ? numbers[0] : numbers[1];
    response.curl_exit_code = numbers[2];
  }
  if (responses.empty()) responses.emplace_back(find_refusal_code(output));
  return responses;
}

}  // namespace postern::drill
