#include "proxy/supervisor/audit_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"

namespace postern {

void AuditFiles::copy(std::string_view lines) {
  const std::lock_guard lock(mutex_);
  if (!copies_[0]) copies_[0] = Fd(memfd_create("audit", MFD_CLOEXEC));
  write_all(copies_[0].get(), lines);
  copied_ += lines.size();
  if (copied_ < kCopySize || !lines.ends_with('\n')) return;
  copies_[1] = std::move(copies_[0]);
  copied_ = 0;
}

// logrotate puts a number or a date after the name.
bool AuditFiles::belongs(const Path& file) const {
  const std::string name = file.filename();
  const std::string own = target_.path.filename();
  if (target_.rotate_size > 0)
    return name.ends_with(".jsonl") && (has_others_ || name.starts_with(target_.path.stem().string()));
  return name.starts_with(own) && name.find_first_not_of(".-0123456789", own.size()) == kNowhere;
}

std::vector<AuditShelf::File> AuditFiles::list() {
  const std::lock_guard lock(mutex_);
  std::vector<Path> paths;
  for (const Fd& copy : copies_) {
    if (copy) paths.emplace_back(fmt::format("/proc/self/fd/{}", copy.get()));
  }
  std::error_code missing;
  if (paths.empty() && target_.path != "-") {
    for (const auto& entry : std::filesystem::directory_iterator(
             std::filesystem::absolute(target_.path).parent_path(), missing)) {
      // The agent of a run may be able to make a link there.
      if (belongs(entry.path()) &&
          (!entry.is_symlink(missing) || entry.path().filename() == target_.path.filename()))
        paths.push_back(entry.path());
    }
  }
  listed_.clear();
  std::vector<AuditShelf::File> files;
  for (const Path& path : paths) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    listed_.emplace(path.filename(), path);
    files.push_back({path.filename(), from_millis((status.st_mtime + 1) * 1000)});
  }
  return files;
}

Fd AuditFiles::open(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = listed_.find(name);
  if (found == listed_.end()) return {};
  const bool may_be_link = copies_[0] || copies_[1] || name == target_.path.filename();
  return Fd(::open(found->second.c_str(),
                   O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (may_be_link ? 0 : O_NOFOLLOW)));
}

}  // namespace postern
