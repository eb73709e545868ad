#include "proxy/report/verifier.h"

#include <fmt/core.h>

#include "base/json_value.h"
#include "base/text.h"
#include "proxy/report/audit_file.h"
#include "proxy/report/audit_paths.h"
#include "proxy/report/line_set.h"

namespace postern {

AuditVerifier::AuditVerifier(const Keys& keys) {
  for (const std::string& key : keys.all("audit")) hmacs_.emplace_back(key);
}

Result<AuditSummary> AuditVerifier::verify(LineReader& reader) {
  LineSet sealed_lines;
  while (true) {
    const Result<std::optional<std::string_view>> line = reader.read_line();
    if (!line) throw SetupError(line.error().message);
    if (!*line) return finish(reader.is_unterminated());
    line_number_ = reader.get_line_number();
    const std::optional<SealedLine> sealed = SealedLine::read(**line);
    if (!sealed) {
      take_unsealed(**line);
    } else if (!sealed_lines.insert(**line)) {
      ++summary_.duplicate_lines;
    } else if (const Status fits = take(*sealed, **line); !fits) {
      return fits.error();
    }
  }
}

void AuditVerifier::take_unsealed(std::string_view line) {
  // Only the `start` after a crash can account for one that a reader would take for the audit's.
  const bool is_doubtful = resembles_audit_record(line);
  ++(is_doubtful ? summary_.torn_lines : summary_.other_lines);
  if (is_doubtful && first_doubtful_ == 0) first_doubtful_ = line_number_;
  has_seen_record_ = has_seen_record_ || is_doubtful;
  has_unsealed_record_ = has_unsealed_record_ || (is_doubtful && JsonValue::parse(trim(line)));
  if (unsealed_.size() <= SealedLine::kLongest) unsealed_.append(line).push_back('\n');
}

Status AuditVerifier::take(const SealedLine& sealed, std::string_view line) {
  has_seen_record_ = true;
  const std::string_view event = field_of(sealed.content, "event");
  const std::string_view replica = field_of(sealed.content, "replica");
  const bool is_start = event == "start";
  if (const Status started = is_start ? start_process(sealed, replica) : Ok{}; !started) return started;
  const auto found = processes_.find(replica);
  if (found == processes_.end()) return altered();
  Process& process = found->second;
  if (!is_start && (process.is_closed || first_doubtful_ != 0)) return altered();
  if (hmacs_.empty()) {
    if (sealed.signature.empty() && (is_start || event == "close" || event == "checkpoint"))
      return Error{
          fmt::format("line {} is a `{}` record without a signature: the file was altered, or only the "
                      "key that wrote it can verify it",
                      line_number_, event)};
    if (Status is_signed = check_signature(sealed, line, process); !is_signed) return is_signed;
  } else if (!is_start &&
             link_of(hmacs_[process.key], process.previous, "", sealed.content) != sealed.digest) {
    return altered();
  }
  process.previous = last_digest_ = sealed.digest;
  summary_.is_closed = process.is_closed = event == "close";
  unsealed_.clear();
  has_unsealed_record_ = false;
  first_doubtful_ = 0;
  return Ok{};
}

Status AuditVerifier::start_process(const SealedLine& sealed, std::string_view replica) {
  if (!starts_.emplace(sealed.digest).second) return altered();
  // A process that this one continues or replaces has ended, so no checkpoint will cover its last lines.
  const std::string_view follows = field_of(sealed.content, "follows");
  for (const auto& [name, process] : processes_) {
    if (process.unsigned_lines > 0 && (name == replica || process.previous == follows)) {
      return Error{
          fmt::format("line {} follows the last checkpoint of a process that has ended: it crashed, or "
                      "the file was altered. Only the key that wrote the file can verify it",
                      process.first_unsigned_line)};
    }
  }
  if (const auto replaced = processes_.find(replica); replaced != processes_.end()) leave(replaced->second);
  Process& process = processes_[std::string(replica)] = Process{.last_checkpoint = line_number_ - 1};
  if (!starts_chain(sealed, process)) return altered();
  return Ok{};
}

// A process goes on from the end of its file, or from its own last line under a new key, or starts afresh.
bool AuditVerifier::starts_chain(const SealedLine& line, Process& process) {
  const std::string_view follows = field_of(line.content, "follows");
  const bool follows_another =
      std::ranges::any_of(processes_, [&](const auto& entry) { return entry.second.previous == follows; });
  if (!follows.empty() && follows != last_digest_ && !follows_another && !closed_.contains(follows))
    return false;
  // A process that is killed may leave half a line in a pipe.
  const bool is_explained =
      first_doubtful_ == 0 || (!summary_.is_closed && !last_digest_.empty() && !has_unsealed_record_);
  if (hmacs_.empty()) return is_explained;
  for (process.key = 0; process.key < hmacs_.size(); ++process.key) {
    Hmac& hmac = hmacs_[process.key];
    if (link_of(hmac, last_digest_, unsealed_, line.content) == line.digest) return true;
    if (is_explained && link_of(hmac, follows, "", line.content) == line.digest) return true;
  }
  return false;
}

Status AuditVerifier::check_signature(const SealedLine& line, std::string_view whole, Process& process) {
  if (process.unsigned_lines++ == 0) process.first_unsigned_line = line_number_;
  // A checkpoint's own digest is outside its signature, and must not be able to hold further members.
  const auto is_hex_digit = [](char c) { return hex_value(c) >= 0; };
  if (line.signature.empty() ? process.unsigned_lines > AuditFile::kMaxUnsignedLines
                             : !std::ranges::all_of(line.digest, is_hex_digit))
    return altered();
  if (!line.signature.empty()) {
    process.since_checkpoint.add(line.signed_part);
    const std::string digest = process.since_checkpoint.finish();
    if (std::ranges::none_of(public_keys_,
                             [&](const AuditKey& key) { return key.has_signed(digest, line.signature); })) {
      return Error{
          process.unsigned_lines == 1 && process.previous.empty()
              ? fmt::format("line {} was altered, or is signed with another key", line_number_)
              : fmt::format(
                    "the checkpoint on line {} does not fit the lines after line {}: the file was altered",
                    line_number_, process.last_checkpoint)};
    }
    process.unsigned_lines = 0;
    process.last_checkpoint = line_number_;
  }
  process.since_checkpoint.add(whole);
  process.since_checkpoint.add("\n");
  return Ok{};
}

void AuditVerifier::leave(const Process& process) {
  summary_.unsigned_lines += process.unsigned_lines;
  summary_.unclosed_runs += process.is_closed ? 0 : 1;
  closed_.insert(process.previous);
}

Error AuditVerifier::altered() const {
  return {fmt::format("line {} does not follow from the lines before it: the file was altered{}",
                      first_doubtful_ != 0 ? first_doubtful_ : line_number_,
                      last_digest_.empty() && !hmacs_.empty()
                          ? ", has lost its start, or was written with another key"
                          : "")};
}

Status AuditVerifier::check_unsigned_tail() const {
  if (!hmacs_.empty() || unsigned_tail_ == UnsignedTail::kAllow) return Ok{};
  if (summary_.unsigned_lines + summary_.torn_lines == 0) return Ok{};
  return Error{
      fmt::format("{} line(s) follow the last checkpoint, so the public key does not cover them: the file "
                  "was altered, is "
                  "still being written, or its process crashed. Pass --allow-unsigned-tail for a file that "
                  "is being written",
                  summary_.unsigned_lines + summary_.torn_lines)};
}

Result<AuditSummary> AuditVerifier::finish(bool ends_mid_line) {
  if (line_number_ == 0) return Error{"the file is empty, and Postern never leaves one so"};
  if (processes_.empty()) return Error{"it holds no line of an audit"};
  for (const auto& [replica, process] : processes_) leave(process);
  // A crash can tear one line, at the very end of a run that is still open.
  const bool could_be_crash =
      first_doubtful_ == line_number_ && ends_mid_line && !summary_.is_closed && !has_unsealed_record_;
  if (first_doubtful_ != 0 && !could_be_crash) return altered();
  if (const Status covered = check_unsigned_tail(); !covered) return covered.error();
  summary_.lines = line_number_ - summary_.duplicate_lines;
  summary_.processes = processes_.size();
  return summary_;
}

}  // namespace postern
