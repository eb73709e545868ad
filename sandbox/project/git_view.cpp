#include "sandbox/project/git_view.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sandbox/project/git_patterns.h"
#include "sandbox/project/take_baseline.h"

namespace postern::sandbox {
namespace {

using Kind = Mask::Kind;

constexpr uint8_t kGitWrapper[] = {
#embed "git_wrapper.sh"
};

bool is_secret(Kind kind) {
  return kind == Kind::kContent || kind == Kind::kEmpty;
}

// Two files may have the same mask. One that is not tracked has lines too, by both of git's hashes, so that
// it is never taken for the other.
std::string mask_lines(std::string_view mask, const std::string& blob) {
  constexpr size_t kSha1Digits = 40;
  if (!blob.empty()) return fmt::format("#postern-mask {} {}\n", blob_id(mask, blob), blob);
  return fmt::format("#postern-mask {} -\n#postern-mask {} -\n", blob_id(mask, std::string(kSha1Digits, '0')),
                     blob_id(mask, ""));
}

}  // namespace

// It goes by a masked file's name alone, since the mask moves along with its folder. So it also meets
// ordinary, writable files of that name, and a mask in a place that the index does not have, which it knows
// by the content.
const std::string_view GitView::kFilter = R"([filter "postern"]
	clean = "f() { if test -w \"$1\"; then cat; else git cat-file blob \":0:$1\" 2>/dev/null || \
git cat-file blob \"$(sed -n \"s/^#postern-mask $(git hash-object --stdin) //p\" \"$(git rev-parse --git-path info/attributes)\" | sort -u)\" 2>/dev/null || \
! echo \"postern: $1 is masked, so git cannot add it\" >&2; fi; }; f %f"
	smudge = cat
	required = true
)";

Repository* GitView::guarded_repository_of(const Path& path) const {
  Repository* repository = parts_.repositories.nearest(path);
  return repository != nullptr && parts_.baseline.is_guarded_repository(repository->common_folder())
             ? repository
             : nullptr;
}

void GitView::list_files() {
  std::map<Path, File> files;
  std::map<Repository*, std::vector<Path>> new_copies;
  for (const auto& [path, kind] : parts_.masks.kinds()) {
    const Root* root = root_of(path, parts_.baseline.roots());
    if (root == nullptr || kind == Kind::kPinned || kind == Kind::kLooselyPinned ||
        root->kind_of(path).is_in_git)
      continue;
    if (const auto known = files_.find(path); known != files_.end() && known->second.kind == kind) {
      files.insert(*known);
    } else {
      // Git cannot remove a folder that has a mask either. One that is empty is as well ignored.
      const bool is_folder = static_cast<bool>(open_plainly(path, O_PATH | O_DIRECTORY));
      if (is_folder && kind != Kind::kEmpty &&
          !parts_.baseline.all(Baseline::List::kMountPoint).contains(path))
        continue;
      Repository* repository = guarded_repository_of(path);
      files[path] = {kind, repository, is_folder};
      if (kind == Kind::kCopy && !is_folder && repository != nullptr) new_copies[repository].push_back(path);
    }
  }
  for (const auto& [repository, paths] : new_copies) {
    for (const Path& path : repository->ignored_among(paths, users_.ignore_file)) {
      if (files.contains(path)) files[path].is_ignored = true;
    }
  }
  files_ = std::move(files);
}

// Says whether git is to be told something else now.
bool GitView::look_at(const Path& path, File& file, std::vector<Path>& left) {
  const std::string stamp = stamp_of(path);
  const std::string index_stamp = file.repository->index_stamp();
  if (stamp == file.stamp && index_stamp == file.index_stamp) return false;
  const File before = file;
  file.blob = file.repository->blob_of(path);
  if (stamp != before.stamp || file.blob != before.blob) {
    const Mask* mask = parts_.masks.find(path);
    const Path seen =
        file.kind == Kind::kCopy && mask != nullptr ? parts_.copies.outside(mask->content) : path;
    if (file.kind == Kind::kContent && mask != nullptr && (!file.blob.empty() || file.stands_for.empty()))
      file.stands_for = mask_lines(mask->content, file.blob);
    file.is_as_in_index = !file.blob.empty() && is_blob(read_plainly(seen), file.blob);
    // When the host's git changes both, the file comes first.
    const bool is_hosts_doing = stamp != before.stamp || std::exchange(file.has_changed_alone, false);
    file.is_left_behind =
        !file.is_as_in_index && !is_hosts_doing && (!file.blob.empty() || is_secret(file.kind));
    if (file.is_left_behind && !before.is_left_behind) left.push_back(path);
  }
  file.has_changed_alone = stamp != before.stamp && !before.stamp.empty() &&
                           index_stamp == before.index_stamp && file.repository->is_busy();
  file.stamp = stamp;
  file.index_stamp = index_stamp;
  return file.blob.empty() != before.blob.empty() || file.is_as_in_index != before.is_as_in_index ||
         file.is_left_behind != before.is_left_behind || file.stands_for != before.stands_for;
}

void GitView::add_lines(const Path& path, const File& file, bool has_placeholders,
                        std::map<Path, Lines>& lines) const {
  const auto add = [&](Lines& to, const std::string& relative) {
    if (is_secret(file.kind) || has_placeholders || file.is_folder) to.ignore += git_pattern(relative) + "\n";
    if (file.is_folder) return;
    // A change that the user has made to a read-only file is the agent's to commit.
    if (file.kind == Kind::kReadOnly && (file.is_as_in_index || file.is_left_behind))
      to.attributes += git_pattern(relative) + " filter=postern\n";
    const std::string anywhere =
        is_secret(file.kind) ? "**" + git_pattern(path.filename().string()) + " filter=postern\n" : "";
    if (!to.attributes.contains(anywhere)) to.attributes += anywhere;
  };
  if (file.repository == nullptr) {
    const Path& root = root_of(path, parts_.baseline.roots())->path;
    for (Path top = path.parent_path(); is_within(top, root); top = top.parent_path())
      add(lines[{}], path.lexically_relative(top));
    return;
  }
  const std::string relative = file.repository->relative(path);
  Lines& own = lines[file.repository->common_folder()];
  add(own, relative);
  own.attributes += file.stands_for;
  const bool is_copy = file.kind == Kind::kCopy && !file.is_folder;
  if (relative.contains('\n') || (!is_copy && file.blob.empty())) return;
  std::string_view kind = is_secret(file.kind) ? "masked" : "fixed";
  if (is_copy) kind = file.is_ignored || has_placeholders ? "ignored" : "private";
  own.attributes += fmt::format("#postern {} {}\n", kind, relative);
}

void GitView::follow(const std::set<Path>& with_placeholders) {
  bool has_changed = std::exchange(revision_, parts_.masks.revision()) != parts_.masks.revision();
  if (has_changed) list_files();
  std::vector<Path> left;
  for (auto& [path, file] : files_) has_changed |= file.repository != nullptr && look_at(path, file, left);
  if (!left.empty()) {
    parts_.announce(
        fmt::format("git's index has another version of {} now, but the sandbox cannot change such a file; "
                    "see `git status` outside",
                    parts_.state.shown(left)));
  }
  if (has_changed) {
    for (auto& [folder, lines] : lines_) lines = {};
    for (const auto& [path, file] : files_) add_lines(path, file, with_placeholders.contains(path), lines_);
  }
  Lines for_home = lines_[{}];
  for (const auto& [folder, lines] : lines_) {
    if (folder.empty() || !parts_.baseline.is_guarded_repository(folder)) continue;
    if (!write_in_repository(folder / "info/exclude", lines.ignore)) for_home.ignore += lines.ignore;
    write_in_repository(folder / "info/attributes", lines.attributes);
    // The host can remove that file at any moment. So the lines always stand in both; in another
    // repository the filter passes a writable file on as it is.
    for_home.attributes += lines.attributes;
    if (!has_wrapper_ && lines.attributes.contains("#postern ")) {
      parts_.copies.folder().write(Path(kWrapperFolder) / "git",
                                   {std::string(as_text(kGitWrapper)), false, 0755});
      has_wrapper_ = true;
    }
  }
  if (in_home_ == for_home) return;
  write_in_home(".config/git/ignore", users_.ignore, for_home.ignore);
  write_in_home(".config/git/attributes", users_.attributes, for_home.attributes);
  in_home_ = for_home;
}

// The host may be in the middle of removing the repository, or of saving the file anew. A file made at that
// moment would get in its way.
bool GitView::Written::is_just_removed(const Path& file) {
  constexpr auto kPatience = std::chrono::seconds(3);
  if (name.empty() || is_there(file)) {
    missing_since.reset();
    return false;
  }
  const auto now = std::chrono::steady_clock::now();
  if (!missing_since) missing_since = now;
  return now < *missing_since + kPatience;
}

// The sandbox's has the user's lines, then Postern's in place of those for the host, then any of the agent's.
// False from when the host has removed the file until it is there again, and has had its mask laid.
bool GitView::write_in_repository(const Path& file, const std::string& lines) {
  const bool is_needed = !lines.empty() || parts_.baseline.all(Baseline::List::kExcludeFile).contains(file);
  if (!is_needed && !written_.contains(file)) return true;
  Written& written = written_[file];
  const bool was_missing = written.missing_since.has_value();
  if (written.is_just_removed(file)) return false;
  if (!written.name.empty() && written.lines == lines && written.stamp == stamp_of(file)) return true;
  make_mount_point(file, false, parts_.baseline);
  const std::string stamp = stamp_of(file);
  const std::string text =
      with_own_lines(stamp.empty() ? "" : text_of(std::filesystem::canonical(file)), lines + "#\n");
  const Path name = PrivateCopies::name_for("git", file, text);
  const std::string last = written.name.empty() ? "" : text_of(parts_.copies.folder().path() / written.name);
  parts_.copies.folder().write(name, {text + std::string(after_own_lines(last)), written.name.empty()});
  parts_.masks.set(file, {Kind::kLink, PrivateCopies::inside(name)});
  parts_.watch.add(file.parent_path());
  written = {stamp, lines, name};
  return !was_missing;
}

// Claude Code appends the name of its own settings there, once.
void GitView::write_in_home(const Path& name, const std::string& users, const std::string& lines) const {
  const std::string last = text_of(home_.path() / name);
  // A file without Postern's lines is all the agent's.
  const std::string_view agents = with_own_lines(last, "") == last ? last : after_own_lines(last);
  const std::string text = with_own_lines(users, lines + "#\n").append(agents);
  if (text != last) home_.write(name, {text});
}

std::set<Path> GitView::unignored_copies() const {
  std::set<Path> paths;
  for (const auto& [path, file] : files_) {
    if (file.kind == Kind::kCopy && !file.is_folder && !file.is_ignored) paths.insert(path);
  }
  return paths;
}

std::vector<Path> GitView::left_behind() const {
  std::vector<Path> paths;
  for (const auto& [path, file] : files_) {
    if (file.is_left_behind) paths.push_back(path);
  }
  return paths;
}

std::set<Path> GitView::copies() const {
  std::set<Path> names;
  for (const auto& [file, written] : written_) names.insert(written.name);
  return names;
}

}  // namespace postern::sandbox
