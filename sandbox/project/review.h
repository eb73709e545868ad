#pragma once

#include <optional>
#include <vector>

#include "sandbox/project/held_files.h"
#include "sandbox/project/private_copies.h"

namespace postern::sandbox {

// All that waits for the user to keep it or drop it. These throw SetupError, and then nothing is lost.
class Review {
 public:
  enum class Origin : uint8_t {
    kHeldBack,
    kPrivateCopy,
    kSetAside,  // in the state directory
  };

  struct Item {
    Path path;  // in the project
    Origin origin;
    WallTime time;
    Path file;                     // unless it is a copy
    PrivateCopies::Change change;  // if it is
  };

  Review(const ProjectState& state, std::vector<Root> roots);

  // By path, and the versions of one path from the oldest to the newest.
  std::vector<Item> items() const;
  // Nothing for a folder, and for what is too large.
  std::optional<FileContent> content_of(const Item& item) const;

  // Puts it in the project. Another file that is there is held back in its turn, unless the item was made
  // from that. Says whether one was.
  bool keep(const Item& item) const;
  bool keep_newest(const Path& path) const;
  void drop(const Item& item) const;
  // Only while no run is under way.
  void tidy() const;

 private:
  void add_set_aside(const Path& file, const Path& path, WallTime time, std::vector<Item>& items) const;
  Path draft_of(const Item& item) const;

  const ProjectState& state_;
  std::vector<Root> roots_;
  PrivateCopies copies_;
  mutable std::optional<std::vector<Item>> listed_;  // at the first keep(), for all that follow
};

// A unified diff from what the project has at `path`. It is not safe for a terminal.
std::string difference(const Path& path, const FileContent& content);

}  // namespace postern::sandbox
