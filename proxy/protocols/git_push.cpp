#include "proxy/protocols/git_push.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "policy/content/git.h"

namespace postern::http {
namespace {

constexpr std::string_view kFlush = "0000";

// gitprotocol-common(5): four hexadecimal digits give the length, their own included.
std::string packet(std::string_view payload) {
  return fmt::format("{:04x}{}", payload.size() + kFlush.size(), payload);
}

std::string in_band(char band, std::string_view bytes) {
  constexpr size_t kLongest = 995;
  std::string packets;
  for (size_t at = 0; at < bytes.size(); at += kLongest)
    packets += packet(band + std::string(bytes.substr(at, kLongest)));
  return packets;
}

// Rejects every ref with `summary`, and shows `details` to the person. None if the request was not a push
// after all, or did not ask for a report.
//
// command = old-id SP new-id SP name, and the first goes on with NUL capability-list
std::optional<std::string> report_for(std::string_view start, std::string_view summary,
                                      std::string_view details) {
  const auto read = read_packets(start);
  if (!read || !*read) return std::nullopt;
  const std::optional<std::vector<std::string_view>>& packets = *read;
  // Before a large push git sends an empty one, and would show nothing but the status of its refusal.
  if (packets->empty()) return "";
  std::string_view capabilities;
  std::string report = packet("unpack ok\n");
  for (const std::string_view line : *packets) {
    const size_t zero = line.find('\0');
    if (zero != kNowhere) capabilities = line.substr(zero + 1);
    const std::vector<std::string_view> words = split(trim(line.substr(0, zero)), ' ');
    constexpr size_t kLongestName = 4096;
    if (words.size() == 3 && words[2].starts_with("refs/") && words[2].size() <= kLongestName)
      report += packet(fmt::format("ng {} {}\n", words[2], summary.substr(0, kLongestName)));
  }
  report += kFlush;
  if (!capabilities.contains("report-status")) return std::nullopt;
  if (!capabilities.contains("side-band")) return report;
  return in_band('\2', details).append(in_band('\1', report)).append(kFlush);
}

}  // namespace

bool is_git_push(const RequestHead& head) {
  const Field* type = find_field(head.fields, "Content-Type");
  return head.body.follows && type != nullptr &&
         iequals(type->value, "application/x-git-receive-pack-request");
}

bool GitPushProtocol::wants_more(std::string_view body_start) const {
  return lacks_commands(body_start);
}

int GitPushProtocol::refuse(Downstream& client, const Rejection& rejection) const {
  const ReasonInfo& info = describe(rejection.refusal.reason);
  Refusal told = rejection.refusal;
  if (told.reason == Reason::kSecretDetected)
    told.hint +=
        "\nA secret has to go from every commit that holds it; a later commit that deletes it is not enough. "
        "`postern scan --git BRANCH`, outside the sandbox, shows what a push would meet.";
  const std::optional<std::string> report =
      report_for(rejection.body_start, fmt::format("Postern, {}: {}", info.code, told.message),
                 Rejection{told, rejection.id, rejection.request}.text());
  if (!report || info.fault != Fault::kPolicy) return Protocol::refuse(client, rejection);
  respond(client, 200,
          {{"Postern-Reason", std::string(info.code)},
           {"Content-Type", "application/x-git-receive-pack-result"},
           {"Cache-Control", "no-store"}},
          *report);
  return 200;
}

}  // namespace postern::http
