#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace postern {

using Path = std::filesystem::path;

// An owned file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

// The system's words for errno.
std::string last_system_error();
// Throws SetupError, with `what` and errno's words, unless `ok`.
void require(bool ok, std::string_view what);

Result<std::string> read_file(const Path& path, size_t limit);
Result<std::string> read_all(int fd, size_t limit);
bool write_all(int fd, std::string_view bytes);

// Readers see the old file or the whole new one, also after a crash. Throws SetupError.
void replace_file(const Path& path, std::string_view content, mode_t mode);

// Waits until no other process holds the folder, and holds it while the result lives.
Fd lock_folder(const Path& folder);

// Whether anything has this name, if only a link that leads nowhere.
bool is_there(const Path& path);

// Whether `path` still names the file that `file` has open.
bool leads_to(const Path& path, const Fd& file);

// Changes whenever the file does. Empty unless it is a regular file.
std::string stamp_of(const Path& path);

// Whether `path` is `folder` or lies below it. Both must be absolute and normal.
bool is_within(const Path& path, const Path& folder);

// As far as the hard limit allows.
void raise_file_limit();

std::optional<std::string> environment_variable(const std::string& name);
Path home_folder();

}  // namespace postern
