#pragma once

#include <cstdint>

#include "policy/inspect/findings.h"

namespace postern {

// What the origin received of a request's secrets. Of several secrets, the highest value counts.
enum class SecretDisposition : uint8_t { kBlocked, kRedacted, kPassed };

// Tracks the secrets of one request from inspection to the origin's connection. Inspection stages a secret
// that it lets through; the disposition changes only when the exchange reports the write that carries it.
class SecretDelivery {
 public:
  SecretDisposition get_disposition() const { return disposition_; }
  void mark_passed() { disposition_ = SecretDisposition::kPassed; }

  // The body contains a secret (kPassed) or its redaction marker (kRedacted) at `offset`.
  void stage(SecretDisposition disposition, uint64_t offset);
  // Discards what was staged, before the body is inspected again from its start.
  void reset_body();

  // A non-empty write has brought the body to `total_size` bytes. Unless `has_exact_offsets`, the write is
  // assumed to carry everything that is staged.
  void record_body_write(uint64_t total_size, bool has_exact_offsets);
  uint64_t get_written_size() const { return written_size_; }

  // A git pack names a file only after its content, and the exchange may end in between. These findings
  // stand in for those that were still waiting for a name.
  Findings& get_unnamed_findings() { return unnamed_findings_; }

 private:
  static constexpr uint64_t kNotStaged = UINT64_MAX;

  SecretDisposition disposition_ = SecretDisposition::kBlocked;
  uint64_t passed_offset_ = kNotStaged;
  uint64_t redacted_offset_ = kNotStaged;
  uint64_t written_size_ = 0;
  Findings unnamed_findings_;
};

}  // namespace postern
