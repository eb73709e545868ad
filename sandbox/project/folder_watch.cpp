#include "sandbox/project/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace postern::sandbox {

FolderWatch::FolderWatch() : queue_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

void FolderWatch::add(const Path& folder) {
  const int watch =
      inotify_add_watch(queue_.get(), folder.c_str(),
                        IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE | IN_ONLYDIR | IN_DONT_FOLLOW);
  if (watch >= 0) folders_[watch] = folder;
  // Nothing can be read in a directory that is gone or closed.
  is_complete_ = is_complete_ && (watch >= 0 || errno == ENOENT || errno == ENOTDIR || errno == EACCES);
}

void FolderWatch::add_within_limit(const Path& directory) {
  if (folders_.size() < kMostFolders) return add(directory);
  is_complete_ = false;
}

void FolderWatch::close_in_background() {
  closer_ = std::jthread([queue = std::move(queue_)]() mutable { queue = Fd(); });
}

FolderWatch::Changes FolderWatch::take() {
  alignas(inotify_event) std::array<char, 64 << 10> events{};
  const ssize_t size = read(queue_.get(), events.data(), events.size());
  Changes changes;
  for (ssize_t at = 0; at < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(events.data() + at);
    const auto is = [&](uint32_t kind) { return (event->mask & kind) != 0; };
    if (const auto folder = folders_.find(event->wd); folder != folders_.end() && event->len > 0) {
      (is(IN_DELETE) ? changes.deleted : changes.written).push_back(folder->second / event->name);
    }
    if (is(IN_IGNORED)) folders_.erase(event->wd);
    changes.has_missed_some |= is(IN_Q_OVERFLOW);
    at += static_cast<ssize_t>(sizeof *event + event->len);
  }
  return changes;
}

}  // namespace postern::sandbox
