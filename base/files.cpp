#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sys/resource.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace postern {

Fd& Fd::operator=(Fd&& other) noexcept {
  const Fd old(std::exchange(fd_, other.release()));
  return *this;
}

Fd::~Fd() {
  if (fd_ >= 0) close(fd_);
}

std::string last_system_error() {
  return std::generic_category().message(errno);
}

void require(bool ok, std::string_view what) {
  if (!ok) throw SetupError(fmt::format("{}: {}", what, last_system_error()));
}

Result<std::string> read_all(int fd, size_t limit) {
  std::string content;
  std::array<char, 16384> block{};
  while (content.size() <= limit) {
    const ssize_t count = read(fd, block.data(), block.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) return Error{last_system_error()};
    if (count > 0) content.append(block.data(), count);
  }
  return Error{fmt::format("it is larger than {} KiB", limit >> 10)};
}

Result<std::string> read_file(const Path& path, size_t limit) {
  // Opening a pipe that has no writer must not hang; reading one may wait.
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const bool opened = file && fcntl(file.get(), F_SETFL, 0) == 0;
  Result<std::string> content = opened ? read_all(file.get(), limit) : Error{last_system_error()};
  if (!content) return Error{fmt::format("cannot read {}: {}", path.string(), content.error().message)};
  return content;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

void replace_file(const Path& path, std::string_view content, mode_t mode) {
  std::string draft = path.string() + ".XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (file && fchmod(file.get(), mode) == 0 && write_all(file.get(), content) && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = last_system_error();
  if (file) unlink(draft.c_str());
  throw SetupError(fmt::format("cannot write {}: {}", path.string(), cause));
}

Fd lock_folder(const Path& folder) {
  Fd lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  require(lock && flock(lock.get(), LOCK_EX) == 0, "cannot lock " + folder.string());
  return lock;
}

bool leads_to(const Path& path, const Fd& file) {
  struct stat named{};
  struct stat held{};
  return stat(path.c_str(), &named) == 0 && fstat(file.get(), &held) == 0 && named.st_dev == held.st_dev &&
         named.st_ino == held.st_ino;
}

std::string stamp_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

bool is_within(const Path& path, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

void raise_file_limit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

Path home_folder() {
  if (const auto home = environment_variable("HOME")) return *home;
  if (const passwd* user = getpwuid(getuid())) return user->pw_dir;
  throw SetupError("cannot tell where the home folder is: set HOME");
}

bool is_there(const Path& path) {
  std::error_code missing;
  return std::filesystem::exists(std::filesystem::symlink_status(path, missing));
}

}  // namespace postern
