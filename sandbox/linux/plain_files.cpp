#include "sandbox/linux/plain_files.h"

#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>

#include "base/crypto.h"
#include "base/encoding.h"

namespace postern::sandbox {
namespace {

Fd folder_of(const Path& path) {
  return open_plainly(path.parent_path(), O_PATH | O_DIRECTORY);
}

bool remove_keeping_errno(const Path& path) {
  const int cause = errno;
  remove_plainly(path);
  errno = cause;
  return false;
}

}  // namespace

Fd open_plainly(int folder, const char* path, int flags) {
  open_how how{.flags = static_cast<unsigned>(flags | O_NOFOLLOW | O_CLOEXEC),
               .resolve = RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, folder, path, &how, sizeof how)));
}

std::optional<FileContent> read_plainly(const Path& path, size_t limit, int folder) {
  const Fd place = open_plainly(folder, path.c_str());
  struct stat status{};
  if (!place || fstat(place.get(), &status) != 0) return std::nullopt;
  if (S_ISLNK(status.st_mode)) {
    std::string target(PATH_MAX, '\0');
    target.resize(std::max<ssize_t>(readlinkat(place.get(), "", target.data(), target.size()), 0));
    return FileContent{std::move(target), true};
  }
  if (!S_ISREG(status.st_mode) || static_cast<size_t>(status.st_size) > limit) return std::nullopt;
  const Fd file = open_plainly(folder, path.c_str(), O_RDONLY | O_NONBLOCK);
  Result<std::string> bytes = file ? read_all(file.get(), limit) : Error{};
  if (!bytes) return std::nullopt;
  return FileContent{std::move(*bytes), false, status.st_mode & ACCESSPERMS};
}

std::string text_of(const Path& file) {
  std::optional<FileContent> content = read_plainly(file);
  return content && !content->is_link ? std::move(content->bytes) : "";
}

std::string digest_of(const Path& path, int folder) {
  constexpr size_t kDigestBytes = 16;
  if (const std::optional<FileContent> content = read_plainly(path, kLargestContent, folder)) {
    if (content->bytes.empty()) return "";
    return (content->is_link ? "@" : "") + to_hex(sha256(content->bytes).substr(0, kDigestBytes));
  }
  struct stat status{};
  if (const Fd place = open_plainly(folder, path.c_str()); !place || fstat(place.get(), &status) != 0)
    return "";
  return fmt::format("{}.{}.{}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

// A device's number may change with a restart, and an inode's passes on to other files.
std::string identity_of(const Path& path, int folder) {
  const Fd place = open_plainly(folder, path.c_str());
  struct statx status{};
  if (!place || statx(place.get(), "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0) return "";
  return fmt::format("{}.{}.{}", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

bool make_folders(const Path& folder) {
  if (open_plainly(folder, O_PATH | O_DIRECTORY)) return true;
  return errno == ENOENT && make_folders(folder.parent_path()) &&
         mkdirat(folder_of(folder).get(), folder.filename().c_str(), ACCESSPERMS) == 0;
}

bool create_plainly(const Path& path, const FileContent& content) {
  const Fd folder = folder_of(path);
  if (!folder) return false;
  if (content.is_link) return symlinkat(content.bytes.c_str(), folder.get(), path.filename().c_str()) == 0;
  const Fd file(openat(folder.get(), path.filename().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return false;
  fchmod(file.get(), content.mode);  // some file systems have no modes
  return content.bytes.empty() || (write_all(file.get(), content.bytes) && fsync(file.get()) == 0) ||
         remove_keeping_errno(path);
}

bool move_plainly(const Path& from, const Path& to, bool replaces) {
  const Fd source = folder_of(from);
  const Fd target = folder_of(to);
  const auto rename_with = [&](unsigned flags) {
    return renameat2(source.get(), from.filename().c_str(), target.get(), to.filename().c_str(), flags) == 0;
  };
  // NFS knows no flags.
  return source && target &&
         (rename_with(replaces ? 0 : RENAME_NOREPLACE) ||
          (errno == EINVAL && !is_there(to) && rename_with(0)));
}

bool replace_plainly(const Path& path, const FileContent& content) {
  const Path draft = path.parent_path() / (".postern-" + to_hex(random_bytes(8)));
  return create_plainly(draft, content) && (move_plainly(draft, path, true) || remove_keeping_errno(draft));
}

bool remove_plainly(const Path& path) {
  const Fd folder = folder_of(path);
  return folder && (unlinkat(folder.get(), path.filename().c_str(), 0) == 0 ||
                    (errno == EISDIR && unlinkat(folder.get(), path.filename().c_str(), AT_REMOVEDIR) == 0));
}

}  // namespace postern::sandbox
