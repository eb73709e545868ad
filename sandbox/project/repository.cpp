#include "sandbox/project/repository.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestListing = 512 << 20;

// Where the one line of `file` points.
Path pointed_to(const Path& file, std::string_view label = "") {
  std::error_code missing;
  const Result<std::string> text = fs::is_regular_file(file, missing) ? read_file(file, 4096) : Error{};
  if (!text || !text->starts_with(label)) return {};
  return fs::canonical(file.parent_path() / trim(std::string_view(*text).substr(label.size())), missing);
}

// An entry of the index reads "MODE ID STAGE\tPATH".
std::string_view path_in(std::string_view entry) {
  return entry.substr(entry.find('\t') + 1);
}

}  // namespace

Path git_folder_behind(const Path& pointer) {
  std::error_code missing;
  return fs::is_directory(pointer, missing) ? fs::canonical(pointer, missing)
                                            : pointed_to(pointer, "gitdir:");
}

Path worktree_pointer_of(const Path& git_folder) {
  return pointed_to(git_folder / "gitdir");
}

std::string blob_id(std::string_view bytes, std::string_view like) {
  constexpr size_t kSha1Digits = 40;
  const std::string object = fmt::format("blob {}{}{}", bytes.size(), '\0', bytes);
  return to_hex(like.size() == kSha1Digits ? sha1(object) : sha256(object));
}

// Git may have turned the line ends.
bool is_blob(const std::optional<FileContent>& content, std::string_view id) {
  if (!content) return id.empty();
  return id == blob_id(content->bytes, id) || id == blob_id(replaced(content->bytes, "\r\n", "\n"), id);
}

Outcome Repository::ask(Invocation invocation) const {
  const std::optional<Path> git = system_program("git");
  if (!git) return {.status = Error{"git is not installed"}};
  invocation.arguments.insert(
      invocation.arguments.begin(),
      {*git, "-C", top_, "--git-dir", git_folder_, "--work-tree", top_, "-c", "core.fsmonitor=", "-c",
       "core.hooksPath=/dev/null", "-c", "core.commitGraph=false"});
  // A partial clone would fetch what it lacks, and grafts and replacements rewrite history.
  invocation.environment = {"GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1",
                            "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/nonexistent"};
  invocation.longest_output = kLongestListing;
  return run_program(std::move(invocation));
}

Status Repository::pack(const std::vector<std::string>& revisions,
                        const std::function<void(int)>& reader) const {
  Invocation packing{.arguments = {"pack-objects", "-q", "--revs", "--stdout", "--delta-base-offset"},
                     .reader = reader};
  if (revisions.empty()) packing.arguments.emplace_back("--all");
  Invocation listing{{"rev-parse"}};
  listing.arguments.append_range(revisions);
  listing.arguments.emplace_back("--");
  const Outcome commits = ask(std::move(listing));
  if (!commits.status) return commits.status;
  packing.input = replaced(commits.output, "--\n", "");
  return ask(std::move(packing)).status;
}

Path Repository::common_folder() const {
  return git_folder_.parent_path().filename() == "worktrees" && is_there(git_folder_ / "commondir")
             ? git_folder_.parent_path().parent_path()
             : git_folder_;
}

void Repository::read_index() {
  const std::string stamp = index_stamp();
  if (std::exchange(index_stamp_, stamp) == stamp) return;
  Outcome listed = stamp.empty() ? Outcome() : ask({{"ls-files", "--stage", "-z"}});
  index_status_ = listed.status;
  listing_ = std::move(listed.output);
  entries_ = split(listing_, '\0');
  entries_.pop_back();
}

std::string Repository::blob_of(const Path& file) {
  read_index();
  const std::string path = relative(file);
  const auto entry = std::ranges::lower_bound(entries_, path, {}, path_in);
  return entry != entries_.end() && path_in(*entry) == path ? std::string(split(*entry, ' ').at(1)) : "";
}

bool Repository::tracks_below(const Path& folder) {
  read_index();
  const std::string start = relative(folder) + "/";
  const auto entry = std::ranges::lower_bound(entries_, start, {}, path_in);
  return entry != entries_.end() && path_in(*entry).starts_with(start);
}

bool Repository::has_blob(const std::string& bytes) const {
  const Outcome id = ask({{"hash-object", "--no-filters", "--stdin"}, {}, bytes});
  return !id.output.empty() && ask({{"cat-file", "-e", std::string(trim(id.output))}}).status;
}

std::set<Path> Repository::ignored_among(const std::vector<Path>& files,
                                         const Path& global_ignore_file) const {
  Invocation invocation{{"-c", "core.excludesFile=" + global_ignore_file.string(), "check-ignore",
                         "--no-index", "-z", "--stdin"}};
  for (const Path& file : files) invocation.input += "./" + relative(file) + '\0';
  const Outcome listed = ask(std::move(invocation));
  std::set<Path> ignored;
  for (const std::string_view path : split(listed.output, '\0'))
    ignored.insert((top_ / path).lexically_normal());
  return ignored;
}

std::vector<std::string> Repository::tips() const {
  const Outcome listed = ask({{"show-ref", "--head", "--hash"}});
  const std::vector<std::string_view> lines = split(listed.output, '\n');
  const std::set<std::string_view> ids(lines.begin(), lines.end() - 1);
  return {ids.begin(), ids.end()};
}

// Each change reads ":MODE MODE ID ID STATUS\0PATH\0".
std::map<Path, std::set<std::string>> Repository::versions(const std::vector<Path>& files,
                                                           const std::vector<std::string>& commits) const {
  constexpr auto kPatience = std::chrono::seconds(2);
  constexpr size_t kMostFiles = 500;
  const auto about_files = [&](std::vector<std::string> arguments, std::string input) {
    arguments.insert(arguments.begin(), "--literal-pathspecs");
    arguments.emplace_back("--");
    for (size_t i = 0; i < std::min(files.size(), kMostFiles); ++i) arguments.push_back(relative(files[i]));
    return ask({std::move(arguments), {}, std::move(input), kPatience}).output;
  };
  std::map<Path, std::set<std::string>> found;
  if (files.empty() || commits.empty()) return found;
  const std::string changing = about_files({"rev-list", "--ignore-missing", "--full-history", "--stdin"},
                                           fmt::format("{}\n", fmt::join(commits, "\n")));
  const std::string changes =
      about_files({"diff-tree", "--stdin", "--root", "-r", "-m", "-z", "--no-commit-id"}, changing);
  const std::vector<std::string_view> fields = split(changes, '\0');
  for (size_t i = 0; i + 2 < fields.size(); i += 2) {
    const std::vector<std::string_view> words = split(fields[i], ' ');
    if (words.size() == 5) found[top_ / fields[i + 1]].emplace(words[4] == "D" ? "" : words[3]);
  }
  return found;
}

std::vector<Repository*> Repositories::around(const Path& file) {
  std::vector<Repository*> found;
  for (Path folder = file.parent_path(); folder != folder.parent_path(); folder = folder.parent_path()) {
    const Path git_folder = is_there(folder / ".git") ? git_folder_behind(folder / ".git") : Path();
    if (!git_folder.empty())
      found.push_back(&known_.try_emplace({folder, git_folder}, folder, git_folder).first->second);
  }
  return found;
}

Repository* Repositories::nearest(const Path& file) {
  const std::vector<Repository*> all = around(file);
  return all.empty() ? nullptr : all.front();
}

Repository* Repositories::tracking(const Path& file) {
  for (Repository* repository : around(file)) {
    if (!repository->blob_of(file).empty()) return repository;
  }
  return nullptr;
}

}  // namespace postern::sandbox
