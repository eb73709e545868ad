#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/owned.h"
#include "sandbox/linux/plain_files.h"
#include "sandbox/linux/process.h"

namespace postern::sandbox {

// Where a folder, a file or a link named .git leads. Empty if nowhere.
Path git_folder_behind(const Path& pointer);
// The .git file of the worktree whose folder in a repository this is. Empty if there is none.
Path worktree_pointer_of(const Path& git_folder);

// By the same hash as the id `like`.
std::string blob_id(std::string_view bytes, std::string_view like);
// Whether this is the content of the blob with that id.
bool is_blob(const std::optional<FileContent>& content, std::string_view id);

// A work tree, as its git sees it. The agent may have written all of it, so git is asked only what makes it
// run nothing. Where git fails, or is not installed, nothing is tracked. Paths are absolute.
class Repository : Pinned {
 public:
  Repository(Path top, Path git_folder) : top_(std::move(top)), git_folder_(std::move(git_folder)) {}

  const Path& top() const { return top_; }
  std::string index_stamp() const { return stamp_of(git_folder_ / "index"); }
  std::string relative(const Path& file) const { return file.native().substr(top_.native().size() + 1); }
  // With the configuration and the hooks, which worktrees share.
  Path common_folder() const;
  // A command is changing the work tree, and has yet to write the index.
  bool is_busy() const { return is_there(git_folder_ / "index.lock"); }

  // Of the file's blob in the index as it is now. Empty if it is not tracked.
  std::string blob_of(const Path& file);
  bool tracks_below(const Path& folder);
  const Status& index_status() const { return index_status_; }
  bool has_blob(const std::string& bytes) const;
  std::set<Path> ignored_among(const std::vector<Path>& files, const Path& global_ignore_file) const;

  // The commits that the branches, the tags and HEAD name.
  std::vector<std::string> tips() const;
  // For each of `files`, the blobs that these commits and their ancestors gave it, and an empty id if one
  // removed it. A commit after ^ is left out with its ancestors. A very long history is not read to its end.
  std::map<Path, std::set<std::string>> versions(const std::vector<Path>& files,
                                                 const std::vector<std::string>& commits) const;

  // Has `reader` read the pack that a push of these revisions would send. None stands for all refs.
  Status pack(const std::vector<std::string>& revisions, const std::function<void(int)>& reader) const;

 private:
  Outcome ask(Invocation invocation) const;
  void read_index();

  Path top_;
  Path git_folder_;
  std::string index_stamp_;
  Status index_status_ = Ok{};
  std::string listing_;
  std::vector<std::string_view> entries_;  // of the listing, sorted by path
};

// The repositories that files lie in.
class Repositories {
 public:
  // The nearest first.
  std::vector<Repository*> around(const Path& file);
  Repository* nearest(const Path& file);
  Repository* tracking(const Path& file);

 private:
  std::map<std::pair<Path, Path>, Repository> known_;
};

}  // namespace postern::sandbox
