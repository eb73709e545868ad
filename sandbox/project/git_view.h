#pragma once

#include <chrono>
#include <map>
#include <set>

#include "sandbox/project/guard_parts.h"
#include "sandbox/project/users_git.h"

namespace postern::sandbox {

// Tells git inside about the files that have masks, so that no commit holds a mask, and none undoes a change
// that git could not make to such a file. They are ignored, and have a clean filter that gives the index's
// own blob.
class GitView {
 public:
  // For the sandbox's configuration.
  static const std::string_view kFilter;
  // For its PATH. Relative to the private folder, like the next.
  static constexpr const char* kWrapperFolder = "bin";
  // The wrapper makes a file there, and waits until that has gone.
  static constexpr const char* kRequestFolder = "requests";

  GitView(GuardParts parts, const UsersGit& users, const Path& home)
      : parts_(std::move(parts)), users_(users), home_(home) {}

  // `with_placeholders` are private copies that must not be added either. Throws SetupError.
  void follow(const std::set<Path>& with_placeholders);

  // Private copies that git does not ignore.
  std::set<Path> unignored_copies() const;
  // The index has another version of each than the project, since git could not change it.
  std::vector<Path> left_behind() const;
  std::set<Path> copies() const;

 private:
  struct File {
    Mask::Kind kind{};
    Repository* repository = nullptr;
    bool is_folder = false;
    bool is_ignored = false;  // of a private copy, by the user's own rules
    std::string stamp;        // of the file and of the index, at the last look
    std::string index_stamp;
    std::string blob;
    std::string stands_for;  // lines that lead from its mask to the last blob that it had in the index
    bool has_changed_alone = false;  // while git was yet to write the index
    bool is_as_in_index = false;
    bool is_left_behind = false;
  };
  struct Lines {
    std::string ignore;
    std::string attributes;

    bool operator==(const Lines&) const = default;
  };
  struct Written {
    std::string stamp;
    std::string lines;
    Path name;
    std::optional<std::chrono::steady_clock::time_point> missing_since;

    bool is_just_removed(const Path& file);
  };

  Repository* guarded_repository_of(const Path& path) const;
  void list_files();
  bool look_at(const Path& path, File& file, std::vector<Path>& left);
  void add_lines(const Path& path, const File& file, bool has_placeholders,
                 std::map<Path, Lines>& lines) const;
  bool write_in_repository(const Path& file, const std::string& lines);
  void write_in_home(const Path& name, const std::string& users, const std::string& lines) const;

  GuardParts parts_;
  const UsersGit& users_;
  PrivateFolder home_;
  std::optional<uint64_t> revision_;
  std::map<Path, File> files_;
  std::map<Path, Lines>
      lines_;  // by git folder; the empty path is for the repositories that are yet to be made
  std::optional<Lines> in_home_;
  std::map<Path, Written> written_;
  bool has_wrapper_ = false;
};

}  // namespace postern::sandbox
