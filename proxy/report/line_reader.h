#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/files.h"

namespace postern {

// Splits a file or pipe into lines, in bounded memory. It decompresses gzip with any number of members, and
// removes each line's UTF-8 byte order mark and CR.
class LineReader {
 public:
  // With `may_grow`, the end of a plain file and a pause of a pipe are temporary: read_line() can be called
  // again later.
  explicit LineReader(Fd file, bool may_grow = false);
  LineReader(LineReader&& other) noexcept;
  ~LineReader();

  // The next line, valid until the next call, or nullopt at the end of the available input. Fails on a read
  // error, on truncated or corrupt gzip, and on a line that exceeds SealedLine::kLongest.
  Result<std::optional<std::string_view>> read_line();

  // Of the last line returned, from 1.
  uint64_t get_line_number() const { return line_number_; }
  // Whether the last line returned had no newline.
  bool is_unterminated() const { return is_unterminated_; }
  // With `may_grow`: the line that has no newline yet. read_line() returns it once it has one.
  std::string_view get_partial_line() const;
  // Whether no more lines can come.
  bool has_ended() const { return has_ended_; }
  // Whether the file has been deleted, or truncated below what has been read.
  bool is_stale() const;
  // Whether a Postern process holds the file's lock, and so may be in the middle of a write.
  bool has_writer() const;

 private:
  class Inflater;

  Result<bool> fill();
  Result<bool> read_block(Buffer& buffer);
  std::string_view take_line(size_t size);

  Fd file_;
  bool may_grow_;
  bool is_regular_ = false;
  bool is_format_known_ = false;
  bool has_ended_ = false;
  bool is_unterminated_ = false;
  std::unique_ptr<Inflater> inflater_;
  Buffer compressed_;
  Buffer text_;
  size_t scanned_size_ = 0;  // this prefix of text_ has no newline
  uint64_t line_number_ = 0;
};

}  // namespace postern
