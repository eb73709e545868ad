#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/crypto.h"

namespace postern {

// Detects duplicate lines. It stores 128 bits of each line's SHA-256, so a forged line cannot pass as a
// duplicate. A table of more than `max_memory_bytes` is kept in an unlinked file in the temporary directory.
class LineSet : Pinned {
 public:
  static constexpr size_t kMaxMemoryBytes = 32 << 20;

  explicit LineSet(size_t max_memory_bytes = kMaxMemoryBytes) : max_memory_bytes_(max_memory_bytes) {}
  ~LineSet();

  // Returns false if `line` was inserted before. Throws SetupError if the table cannot grow.
  bool insert(std::string_view line);

 private:
  using Digest = std::array<uint64_t, 2>;  // all zero in an empty slot

  Digest& find_slot(const Digest& digest);
  void grow_table();

  size_t max_memory_bytes_;
  Sha256 hash_;
  std::span<Digest> slots_;  // open addressing; the size is a power of two
  size_t line_count_ = 0;
};

}  // namespace postern
