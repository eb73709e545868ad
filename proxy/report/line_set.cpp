#include "proxy/report/line_set.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/files.h"

namespace postern {
namespace {

// The blocks are reserved now, because a full disk would later raise SIGBUS.
Fd create_table_file(size_t size) {
  const Path directory = std::filesystem::temp_directory_path();
  const std::string error_prefix = "cannot store the index of duplicate lines in " + directory.string();
  std::string name = directory / "postern-lines-XXXXXX";
  Fd file(mkostemp(name.data(), O_CLOEXEC));
  require(file && unlink(name.c_str()) == 0, error_prefix);
  errno = posix_fallocate(file.get(), 0, static_cast<off_t>(size));
  require(errno == 0, error_prefix);
  return file;
}

}  // namespace

LineSet::~LineSet() {
  if (!slots_.empty()) munmap(slots_.data(), slots_.size_bytes());
}

bool LineSet::insert(std::string_view line) {
  if (4 * line_count_ >= 3 * slots_.size()) grow_table();
  hash_.add(line);
  Digest digest{};
  std::memcpy(digest.data(), hash_.finish().data(), sizeof digest);
  digest[1] |= 1;
  Digest& slot = find_slot(digest);
  if (slot[1] != 0) return false;
  slot = digest;
  ++line_count_;
  return true;
}

LineSet::Digest& LineSet::find_slot(const Digest& digest) {
  for (size_t index = digest[0];; ++index) {
    Digest& slot = slots_[index & (slots_.size() - 1)];
    if (slot[1] == 0 || slot == digest) return slot;
  }
}

void LineSet::grow_table() {
  constexpr size_t kMinSlotCount = 256;
  const size_t slot_count = std::max(kMinSlotCount, 2 * slots_.size());
  const size_t size = slot_count * sizeof(Digest);
  const Fd file = size > max_memory_bytes_ ? create_table_file(size) : Fd();
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, file.get(), 0);
  require(memory != MAP_FAILED, "cannot map the index of duplicate lines");
  const std::span<Digest> old_slots = std::exchange(slots_, {static_cast<Digest*>(memory), slot_count});
  for (const Digest& digest : old_slots) {
    if (digest[1] != 0) find_slot(digest) = digest;
  }
  if (!old_slots.empty()) munmap(old_slots.data(), old_slots.size_bytes());
}

}  // namespace postern
