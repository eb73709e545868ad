#include "proxy/report/audit_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "proxy/report/record.h"

namespace postern {
namespace {

std::string read_tail(int file, uint64_t size) {
  std::string tail(std::min<uint64_t>(size, SealedLine::kLongest), '\0');
  const ssize_t count = pread(file, tail.data(), tail.size(), static_cast<off_t>(size - tail.size()));
  tail.resize(std::max<ssize_t>(count, 0));
  return tail;
}

// A pipe whose reader has stalled must count as a failure, not hold this thread for ever.
ssize_t write_to_pipe(int pipe, std::string_view bytes) {
  constexpr int kPatienceMilliseconds = 1000;
  pollfd room{pipe, POLLOUT, 0};
  if (poll(&room, 1, kPatienceMilliseconds) == 1)
    return write(pipe, bytes.data(), std::min<size_t>(bytes.size(), PIPE_BUF));
  errno = ETIMEDOUT;
  return -1;
}

}  // namespace

AuditFile::AuditFile(AuditTarget target, const Keys& keys, std::string_view replica)
    : target_(std::move(target)), path_(target_.path), chain_(keys, replica), key_(keys.first("audit")) {
  Result<Fd> file = open_locked(path_);
  if (!file) throw SetupError(file.error().message);
  begin(std::move(*file), "");
}

Result<Fd> AuditFile::open_locked(const Path& path) const {
  if (target_.path == "-") return Fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600));
  if (!file)
    return Error{fmt::format("cannot open the audit file {}: {}", path.string(), last_system_error())};
  struct stat status{};
  if (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
      flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return Error{
        fmt::format("another process is writing the audit file {}; give each its own", path.string())};
  }
  return file;
}

void AuditFile::begin(Fd file, const Path& previous) {
  file_ = std::move(file);
  struct stat status{};
  is_regular_ = fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode);
  size_ = is_regular_ ? status.st_size : 0;
  unwritten_ = chain_.resume(read_tail(file_.get(), size_));
  start(previous);
}

void AuditFile::start(const Path& previous) {
  JsonObject line = event_line("start");
  line.add("version", kFormatVersion).add("pid", getpid());
  if (!previous.empty()) line.add("previous", previous.filename().string());
  if (!chain_.previous().empty()) line.add("follows", chain_.previous());
  sign(line);
}

void AuditFile::append(std::string_view object) {
  chain_.seal(object, unwritten_);
  if (unsigned_lines_++ == 0) unsigned_since_ = std::chrono::steady_clock::now();
  if (unsigned_lines_ == kMaxUnsignedLines) sign(event_line("checkpoint"));
}

void AuditFile::sign(const JsonObject& line) {
  chain_.sign(line.str(), unwritten_);
  unsigned_lines_ = 0;
}

bool AuditFile::sign_if_due() {
  const bool is_due =
      unsigned_lines_ > 0 && std::chrono::steady_clock::now() > unsigned_since_ + std::chrono::minutes(1);
  if (is_due) sign(event_line("checkpoint"));
  return is_due;
}

void AuditFile::use(const Keys& keys) {
  if (std::exchange(key_, keys.first("audit")) == keys.first("audit")) return;
  sign(event_line("close"));
  chain_.restart(keys);
  start("");
}

Status AuditFile::flush() {
  std::string_view rest = unwritten_;
  Status result = Ok{};
  while (!rest.empty() && result) {
    const ssize_t count =
        is_regular_ ? write(file_.get(), rest.data(), rest.size()) : write_to_pipe(file_.get(), rest);
    if (count > 0) {
      rest.remove_prefix(count);
      size_ += count;
    } else if (errno != EINTR) {
      result = Error{fmt::format("cannot write the audit to {}: {}", path_.string(), last_system_error())};
    }
  }
  if (copy_) copy_(std::string_view(unwritten_).substr(0, unwritten_.size() - rest.size()));
  unwritten_.erase(0, unwritten_.size() - rest.size());
  return result;
}

Status AuditFile::renew_if_needed() {
  if (!is_regular_ || target_.path == "-") return Ok{};
  const bool is_full = target_.rotate_size > 0 && size_ >= target_.rotate_size;
  if (!is_full && leads_to(path_, file_)) return Ok{};

  Path next = path_;
  if (is_full) next = Path(target_.path).replace_extension(fmt::format("{}.jsonl", part_ + 1));
  Result<Fd> file = open_locked(next);
  if (!file) return file.error();
  sign(event_line("close").add("next", next.filename().string()));
  if (Status written = flush(); !written) return written;
  if (is_full) ++part_;
  begin(std::move(*file), std::exchange(path_, next));
  return flush();
}

Status AuditFile::close() {
  sign(event_line("close"));
  Status written = flush();
  if (is_regular_ && fdatasync(file_.get()) != 0 && written)
    return Error{fmt::format("fdatasync() of the audit {} failed: {}", path_.string(), last_system_error())};
  return written;
}

}  // namespace postern
