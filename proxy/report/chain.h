#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/crypto.h"
#include "proxy/report/signature.h"

namespace postern {

// An audit line, taken apart. It ends in `,"chain":"HEX"}`. HEX is the HMAC of the previous line's HEX, of
// whatever a crash left torn since that line, and of `content`.
//
// A checkpoint's content ends in `,"signature":"…"`. That signs the SHA-256 of the process's lines from its
// last checkpoint on, each with its line break, and of `signed_part`. A `start` is a checkpoint with no lines
// before it.
struct SealedLine {
  static constexpr size_t kLongest = 1 << 20;

  std::string_view content;
  std::string_view digest;
  std::string_view signed_part;
  std::string_view signature;  // empty unless it is a checkpoint

  static std::optional<SealedLine> read(std::string_view line);
};

// The text of a line's field, as it is spelt there. A quote inside a value is escaped, so no text from the
// agent can pass for a key.
std::string_view field_of(std::string_view line, std::string_view key);

std::string link_of(Hmac& hmac, std::string_view previous, std::string_view torn, std::string_view content);

// Ties each line of one process to all that stands before it.
class Chain {
 public:
  Chain(const Keys& keys, std::string_view replica);

  // Goes on from a file that ends in `tail`, or starts afresh if that is empty. Returns what has to
  // be appended before the next line.
  std::string_view resume(std::string_view tail);
  // The last line's HEX.
  const std::string& previous() const { return previous_; }
  // For a `start` that follows at once.
  void restart(const Keys& keys);

  // These append a JSON object to `out` as the next line.
  void seal(std::string_view object, std::string& out) { append(object, false, out); }
  void sign(std::string_view object, std::string& out) { append(object, true, out); }

 private:
  void append(std::string_view object, bool is_checkpoint, std::string& out);

  Hmac hmac_;
  AuditKey key_;
  std::string replica_field_;
  std::string previous_;
  std::string torn_;
  Sha256 since_checkpoint_;
};

}  // namespace postern
