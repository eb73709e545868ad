#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/result.h"
#include "proxy/report/chain.h"
#include "proxy/report/line_reader.h"

namespace postern {

struct AuditSummary {
  size_t lines = 0;  // without duplicates
  size_t duplicate_lines = 0;
  size_t processes = 0;
  size_t unclosed_runs = 0;  // processes that left no closing record
  size_t torn_lines = 0;
  size_t other_lines = 0;     // of a log that the audit was mixed with
  size_t unsigned_lines = 0;  // after their process's last checkpoint. Only a public key leaves any
  bool is_closed = false;     // the last line is a closing record
};

// Checks one file, which has the lines of any number of processes, one after another or mixed. An error names
// the first line that does not fit.
class AuditVerifier {
 public:
  enum class UnsignedTail : uint8_t { kReject, kAllow };

  // By the chain, which covers every line.
  explicit AuditVerifier(const Keys& keys);
  // By the checkpoints. UnsignedTail::kAllow applies only to a process that may still be writing.
  explicit AuditVerifier(std::vector<AuditKey> public_keys,
                         UnsignedTail unsigned_tail = UnsignedTail::kReject)
      : public_keys_(std::move(public_keys)), unsigned_tail_(unsigned_tail) {}

  // Call it once. Throws SetupError if `reader` fails.
  Result<AuditSummary> verify(LineReader& reader);
  // Whether any line was, or resembled, an audit record.
  bool has_seen_record() const { return has_seen_record_; }

 private:
  struct Process {
    size_t key = 0;
    std::string previous;
    Sha256 since_checkpoint;
    size_t unsigned_lines = 0;
    size_t first_unsigned_line = 0;
    size_t last_checkpoint = 0;
    bool is_closed = false;
  };

  void take_unsealed(std::string_view line);
  Status take(const SealedLine& sealed, std::string_view line);
  Status start_process(const SealedLine& sealed, std::string_view replica);
  Result<AuditSummary> finish(bool ends_mid_line);
  Status check_unsigned_tail() const;
  bool starts_chain(const SealedLine& line, Process& process);
  Status check_signature(const SealedLine& line, std::string_view whole, Process& process);
  void leave(const Process& process);
  Error altered() const;

  std::vector<Hmac> hmacs_;
  std::vector<AuditKey> public_keys_;
  std::map<std::string, Process, std::less<>> processes_;  // by replica
  std::set<std::string, std::less<>> closed_;  // the last digests of those that have started again
  std::set<std::string, std::less<>> starts_;  // their digests
  UnsignedTail unsigned_tail_ = UnsignedTail::kReject;
  bool has_seen_record_ = false;
  size_t line_number_ = 0;
  AuditSummary summary_;
  std::string last_digest_;
  std::string unsealed_;              // since the last sealed line
  bool has_unsealed_record_ = false;  // one of those is complete JSON, and so was not torn
  size_t first_doubtful_ = 0;         // the first of those that looks like a line of the audit
};

}  // namespace postern
