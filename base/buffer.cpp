#include "base/buffer.h"

#include <algorithm>
#include <cstring>

namespace postern {

std::span<char> Buffer::prepare(size_t size) {
  constexpr size_t kSmallest = 1000;
  const size_t queued = end_ - begin_;
  if (queued == 0) begin_ = end_ = 0;
  if (capacity() - end_ < size) {
    // Sliding is allowed only when it frees as much as it moves, which keeps the cost linear.
    if (queued + size <= capacity() && begin_ >= queued) {
      std::memmove(data_.get(), data_.get() + begin_, queued);
    } else {
      const size_t wanted = block_size(std::max(2 * queued + size, kSmallest));
      Block larger(static_cast<char*>(take_block(wanted)), {wanted});
      std::copy_n(data_.get() + begin_, queued, larger.get());
      data_ = std::move(larger);
    }
    begin_ = 0;
    end_ = queued;
  }
  return {data_.get() + end_, capacity() - end_};
}

void Buffer::append(std::string_view bytes) {
  std::copy(bytes.begin(), bytes.end(), prepare(bytes.size()).data());
  commit(bytes.size());
}

std::string_view Buffer::take(size_t at_most) {
  const std::string_view taken = view().substr(0, at_most);
  consume(taken.size());
  return taken;
}

void Buffer::shrink() {
  if (empty()) *this = Buffer();
}

}  // namespace postern
