#pragma once

#include <array>
#include <cstddef>

namespace postern {

// Blocks that have been given back, kept for the next that needs their size. A request takes some forty
// buffers and coroutine frames, and malloc's own cache has room for seven of a size, none above 1 KiB.
class BlockCache {
 public:
  static constexpr size_t kMostBytes = 4 << 20;
  static constexpr size_t kMostBytesOfOneSize = 1 << 20;

  // How much can be used of a block that is asked for with this size.
  static size_t rounded(size_t size);
  void* take(size_t size);
  // With the size that it was taken with, here or from another BlockCache.
  void give_back(void* block, size_t size) noexcept;
  // Frees what is kept, and keeps nothing afterwards.
  void close();
  size_t bytes_kept() const { return bytes_; }

 private:
  static constexpr size_t kFineStep = 32;
  static constexpr size_t kLargestFine = 4 << 10;
  static constexpr size_t kCoarseStep = 16 << 10;
  static constexpr size_t kLargest = 320 << 10;

  struct Block {
    Block* next;
  };
  struct Shelf {
    Block* top;
    size_t bytes;
  };

  static void* pop(Shelf& shelf);
  Shelf& shelf_for(size_t rounded_size);

  std::array<Shelf, 1 + kLargestFine / kFineStep + kLargest / kCoarseStep> shelves_{};
  size_t bytes_ = 0;
  bool is_closed_ = false;
};

// The same with this thread's own BlockCache. Under ASan there are none, so that it sees each block's ends.
size_t block_size(size_t size);
void* take_block(size_t size);
void give_back_block(void* block, size_t size) noexcept;

}  // namespace postern
