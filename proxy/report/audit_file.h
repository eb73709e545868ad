#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/json.h"
#include "proxy/report/chain.h"

namespace postern {

// Where the audit goes.
struct AuditTarget {
  Path path;                 // `-` for standard output
  uint64_t rotate_size = 0;  // zero: never. Else NAME.jsonl is followed by NAME.1.jsonl and so on
};

// Chained lines on their way to a file. Nothing that it is given is lost while the process lives: what
// cannot be written now is written by a later flush().
class AuditFile {
 public:
  static constexpr uint64_t kFormatVersion = 1;
  // A checkpoint follows at most this many lines.
  static constexpr size_t kMaxUnsignedLines = 10'000;

  // Appends to the file if it exists. Throws SetupError, also if another process is writing to it.
  AuditFile(AuditTarget target, const Keys& keys, std::string_view replica);

  void append(std::string_view object);
  // Signs what has been appended, if that has waited for a minute, and says whether it has.
  bool sign_if_due();
  // Ends the chain, and starts one under the first of these, if that is new.
  void use(const Keys& keys);
  // Is shown each text that has been written.
  void copy_to(std::function<void(std::string_view)> copy) { copy_ = std::move(copy); }
  bool is_regular() const { return is_regular_ && target_.path != "-"; }
  Status flush();
  // Moves on to a new file if this one is full, or has been renamed or deleted. Call it after a good flush().
  Status renew_if_needed();
  Status close();

 private:
  Result<Fd> open_locked(const Path& path) const;
  void begin(Fd file, const Path& previous);
  void start(const Path& previous);
  void sign(const JsonObject& line);

  AuditTarget target_;
  Path path_;
  Chain chain_;
  std::string key_;
  size_t unsigned_lines_ = 0;
  std::chrono::steady_clock::time_point unsigned_since_;
  std::function<void(std::string_view)> copy_;
  Fd file_;
  bool is_regular_ = false;
  uint64_t size_ = 0;
  unsigned part_ = 0;
  std::string unwritten_;
};

}  // namespace postern
