#include "policy/inspect/secret_delivery.h"

#include <algorithm>

namespace postern {

void SecretDelivery::stage(SecretDisposition disposition, uint64_t offset) {
  uint64_t& first_offset = disposition == SecretDisposition::kPassed ? passed_offset_ : redacted_offset_;
  first_offset = std::min(first_offset, offset);
}

void SecretDelivery::reset_body() {
  passed_offset_ = redacted_offset_ = kNotStaged;
  written_size_ = 0;
}

void SecretDelivery::record_body_write(uint64_t total_size, bool has_exact_offsets) {
  written_size_ = total_size;
  const uint64_t end_offset = has_exact_offsets ? total_size : kNotStaged;
  if (redacted_offset_ < end_offset) disposition_ = std::max(disposition_, SecretDisposition::kRedacted);
  if (passed_offset_ < end_offset) mark_passed();
}

}  // namespace postern
