#include "sandbox/linux/private_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace postern::sandbox {
namespace {

constexpr int kFolderFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

mode_t type_of(const Fd& folder, const Path& name) {
  struct stat status{};
  return fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode & S_IFMT : 0;
}

// Another run may be reading the old one, or have a mount on it.
template <class Make>
bool put_in_place(const Fd& folder, const Path& name, Make make) {
  const std::string fresh = ".postern-" + to_hex(random_bytes(8));
  if (type_of(folder, name) == S_IFDIR)
    renameat(folder.get(), name.c_str(), folder.get(), (fresh + "-old").c_str());
  if (make(fresh.c_str()) && renameat(folder.get(), fresh.c_str(), folder.get(), name.c_str()) == 0)
    return true;
  const int cause = errno;
  unlinkat(folder.get(), fresh.c_str(), 0);
  errno = cause;
  return false;
}

}  // namespace

PrivateFolder::PrivateFolder(const Path& path) {
  std::filesystem::create_directories(path);
  path_ = std::filesystem::canonical(path);
  check(chmod(path.c_str(), 0700) == 0, {});
}

Fd PrivateFolder::open_folder(const Path& folder) const {
  Fd current(open(path_.c_str(), kFolderFlags));
  for (const Path& name : folder) {
    if (type_of(current, name) != S_IFDIR) unlinkat(current.get(), name.c_str(), 0);
    check(mkdirat(current.get(), name.c_str(), 0700) == 0 || errno == EEXIST, folder);
    current = Fd(openat(current.get(), name.c_str(), kFolderFlags));
    check(static_cast<bool>(current), folder);
  }
  return current;
}

void PrivateFolder::write(const Path& file, const PrivateFile& given) const {
  const Fd folder = open_folder(file.parent_path());
  if (given.is_only_a_start && type_of(folder, file.filename()) == S_IFREG) return;
  check(put_in_place(
            folder, file.filename(),
            [&](const char* name) {
              const Fd fresh(openat(folder.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
              return fresh && fchmod(fresh.get(), given.mode) == 0 && write_all(fresh.get(), given.content);
            }),
        file);
}

void PrivateFolder::make_link(const Path& link, const Path& target) const {
  const Fd folder = open_folder(link.parent_path());
  check(put_in_place(folder, link.filename(),
                     [&](const char* name) { return symlinkat(target.c_str(), folder.get(), name) == 0; }),
        link);
}

void PrivateFolder::make_mount_point(const Path& place, bool is_folder) const {
  if (is_folder) {
    open_folder(place);
  } else {
    write(place, {.is_only_a_start = true});
  }
}

void PrivateFolder::check(bool ok, const Path& place) const {
  require(ok, "cannot write " + printable((path_ / place).string()));
}

}  // namespace postern::sandbox
