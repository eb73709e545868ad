#include "proxy/report/audit_writer.h"

#include <fmt/core.h>

#include <unistd.h>
#include <array>
#include <cstring>

#include "base/text.h"
#include "proxy/report/record.h"

namespace postern {
namespace {

bool holds(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

bool has_control(std::string_view line) {
  unsigned found = 0;
  for (const char c : line) found |= static_cast<unsigned char>(c) < ' ' ? 1 : 0;
  return found != 0;
}

bool is_the_proxys(std::string_view line) {
  constexpr size_t kRoomForSeal = 1024;
  constexpr auto kOwnEvents =
      std::to_array<std::string_view>({"start", "close", "checkpoint", "reload", "crash"});
  if (line.size() > SealedLine::kLongest - kRoomForSeal || !line.starts_with(R"({"time":")") ||
      !line.ends_with('}') || has_control(line) || holds(line, R"("replica":")"))
    return false;
  return !holds(line, R"("event":")") || !std::ranges::contains(kOwnEvents, field_of(line, "event"));
}

}  // namespace

AuditWriter::AuditWriter(AuditTarget target, const Keys& keys, std::string_view replica)
    : file_(std::move(target), keys, replica) {
  if (const Status written = file_.flush(); !written) throw SetupError(written.error().message);
}

AuditWriter::~AuditWriter() {
  if (const Status written = file_.close(); !written)
    write_all(STDERR_FILENO, fmt::format("postern: {}; its last lines are lost\n", written.error().message));
}

Audit::Receipt AuditWriter::take(std::string_view lines) {
  const std::lock_guard lock(mutex_);
  Status written = file_.flush();
  if (written) written = file_.renew_if_needed();
  if (!written) return {false, written.error().message};
  size_t refused = 0;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    is_the_proxys(line) ? file_.append(line) : void(++refused);
  }
  if (refused > 0) file_.append(event_line("lost").add("lines", refused).str());
  written = file_.flush();
  return {true, written ? "" : written.error().message};
}

// What cannot be written now is with the next of the proxy's lines.
void AuditWriter::write(const JsonObject& event) {
  const std::lock_guard lock(mutex_);
  file_.append(event.str());
  static_cast<void>(file_.flush());
}

void AuditWriter::sign_if_due() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && file_.sign_if_due()) static_cast<void>(file_.flush());
}

void AuditWriter::use(const Keys& keys) {
  const std::lock_guard lock(mutex_);
  file_.use(keys);
  static_cast<void>(file_.flush());
}

bool AuditWriter::copy_to(std::function<void(std::string_view)> copy) {
  const std::lock_guard lock(mutex_);
  if (!file_.is_regular()) file_.copy_to(std::move(copy));
  return !file_.is_regular();
}

}  // namespace postern
