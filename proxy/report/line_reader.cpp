#include "proxy/report/line_reader.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <cerrno>

#include "base/text.h"
#include "proxy/report/chain.h"

namespace postern {
namespace {

constexpr size_t kReadBlockSize = 64 << 10;
constexpr std::string_view kGzipMagic = "\x1f\x8b";

std::string_view normalize_line(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

// gzread() is not used: it silently ignores whatever follows the last member.
class LineReader::Inflater : Pinned {
 public:
  Inflater() { invariant(inflateInit2(&stream_, MAX_WBITS + 16) == Z_OK, "inflateInit2() has memory"); }
  ~Inflater() { inflateEnd(&stream_); }

  bool is_inside_member() const { return is_inside_member_; }

  // Appends at most one block to `output`. Returns false if it needs more `input`.
  Result<bool> inflate_block(Buffer& input, Buffer& output) {
    if (input.empty() && !is_inside_member_) return false;
    stream_.next_in = unsigned_bytes(input.view().data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = unsigned_bytes(output.prepare(kReadBlockSize).data());
    stream_.avail_out = kReadBlockSize;
    const int code = inflate(&stream_, Z_NO_FLUSH);
    if (code == Z_BUF_ERROR) return false;
    if (code != Z_OK && code != Z_STREAM_END)
      return Error{fmt::format("corrupt gzip data: {}", stream_.msg != nullptr ? stream_.msg : zError(code))};
    input.consume(input.size() - stream_.avail_in);
    output.commit(kReadBlockSize - stream_.avail_out);
    is_inside_member_ = code == Z_OK;
    if (!is_inside_member_) invariant(inflateReset(&stream_) == Z_OK, "inflateReset() has a valid stream");
    return true;
  }

 private:
  z_stream stream_{};
  bool is_inside_member_ = false;
};

LineReader::LineReader(Fd file, bool may_grow) : file_(std::move(file)), may_grow_(may_grow) {
  struct stat status{};
  is_regular_ = fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode);
}

LineReader::LineReader(LineReader&& other) noexcept = default;
LineReader::~LineReader() = default;

Result<std::optional<std::string_view>> LineReader::read_line() {
  constexpr size_t kMaxLineSize = SealedLine::kLongest;
  while (true) {
    const size_t newline = text_.view().find('\n', scanned_size_);
    scanned_size_ = std::min(newline, text_.size());
    if (scanned_size_ > kMaxLineSize)
      return Error{fmt::format("line {} exceeds {} bytes", line_number_ + 1, kMaxLineSize)};
    if (newline != kNowhere) return std::optional(take_line(newline + 1));
    const Result<bool> has_more = fill();
    if (!has_more) return has_more.error();
    if (*has_more) continue;
    if (!has_ended_ || text_.empty()) return std::optional<std::string_view>();
    is_unterminated_ = true;
    return std::optional(take_line(text_.size()));
  }
}

std::string_view LineReader::take_line(size_t size) {
  ++line_number_;
  scanned_size_ = 0;
  return normalize_line(text_.take(size));
}

std::string_view LineReader::get_partial_line() const {
  return normalize_line(text_.view());
}

// Returns false if no more input is available.
Result<bool> LineReader::fill() {
  if (inflater_) {
    const Result<bool> has_inflated = inflater_->inflate_block(compressed_, text_);
    if (!has_inflated || *has_inflated) return has_inflated;
  }
  Result<bool> has_read = read_block(inflater_ ? compressed_ : text_);
  if (!has_read) return has_read;
  if (has_ended_ && inflater_ && inflater_->is_inside_member()) return Error{"truncated gzip data"};
  if (is_format_known_ || text_.empty() || text_.view() == kGzipMagic.substr(0, 1)) return has_read;
  is_format_known_ = true;
  if (text_.view().starts_with(kGzipMagic)) {
    inflater_ = std::make_unique<Inflater>();
    compressed_.append(text_.take(SIZE_MAX));
    scanned_size_ = 0;
  }
  return has_read;
}

Result<bool> LineReader::read_block(Buffer& buffer) {
  constexpr int kPipeIdleMilliseconds = 200;
  if (has_ended_) return false;
  pollfd readable{file_.get(), POLLIN, 0};
  if (!is_regular_ && poll(&readable, 1, may_grow_ ? kPipeIdleMilliseconds : -1) == 0) return false;
  const ssize_t size =
      TEMP_FAILURE_RETRY(read(file_.get(), buffer.prepare(kReadBlockSize).data(), kReadBlockSize));
  if (size < 0) return Error{"read() failed: " + last_system_error()};
  buffer.commit(size);
  has_ended_ = size == 0 && (!may_grow_ || !is_regular_ || inflater_);
  return size > 0;
}

bool LineReader::is_stale() const {
  struct stat status{};
  return is_regular_ && (fstat(file_.get(), &status) != 0 || status.st_nlink == 0 ||
                         status.st_size < lseek(file_.get(), 0, SEEK_CUR));
}

bool LineReader::has_writer() const {
  if (!is_regular_) return false;
  if (flock(file_.get(), LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(file_.get(), LOCK_UN);
  return false;
}

}  // namespace postern
