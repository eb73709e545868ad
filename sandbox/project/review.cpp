#include "sandbox/project/review.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "migrations/migrations.h"
#include "sandbox/linux/process.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

std::vector<Path> entries_of(const Path& folder) {
  std::error_code missing;
  if (!fs::is_directory(fs::symlink_status(folder, missing))) return {};
  return {fs::directory_iterator(folder, missing), {}};
}

WallTime time_of_change(const Path& file) {
  struct stat status{};
  lstat(file.c_str(), &status);
  return from_millis(status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1'000'000);
}

}  // namespace

Review::Review(const ProjectState& state, std::vector<Root> roots)
    : state_(state), roots_(std::move(roots)), copies_(state) {
  if (!std::ranges::contains(roots_, state.project, &Root::path)) roots_.push_back({state.project});
}

std::vector<Review::Item> Review::items() const {
  std::vector<Item> all;
  for (const Path& run : entries_of(fs::weakly_canonical(state_.folder) / "set-aside")) {
    for (const Path& file : entries_of(run))
      add_set_aside(file, (state_.project / migrations::decode_set_aside_path(file)).lexically_normal(),
                    time_of_change(file), all);
  }
  std::set<Path> listed;
  for (const Root& root : roots_) {
    for (const auto& [path, file, time] : HeldFiles(root).list()) {
      if (listed.insert(file).second) all.push_back({path, Origin::kHeldBack, time, file});
    }
  }
  for (PrivateCopies::Change& change : copies_.changes())
    all.push_back({change.path, Origin::kPrivateCopy, change.time, {}, change});
  std::ranges::stable_sort(all, {}, [](const Item& item) { return std::tie(item.path, item.time); });
  return all;
}

void Review::add_set_aside(const Path& file, const Path& path, WallTime time,
                           std::vector<Item>& items) const {
  if (std::error_code missing; !fs::is_directory(fs::symlink_status(file, missing)))
    items.push_back({path, Origin::kSetAside, time, file});
  for (const Path& entry : entries_of(file)) add_set_aside(entry, path / entry.filename(), time, items);
}

std::optional<FileContent> Review::content_of(const Item& item) const {
  return item.origin == Origin::kPrivateCopy ? copies_.content_of(item.change) : read_plainly(item.file);
}

// The item, whole and on the project's file system, so that one rename puts it in place.
Path Review::draft_of(const Item& item) const {
  if (item.origin == Origin::kHeldBack) return item.file;
  const std::optional<FileContent> content = content_of(item);
  if (!content)
    throw SetupError(
        fmt::format("{} is too large, or no plain file; move it yourself", printable(item.file.string())));
  Path draft = item.path.parent_path() / (".postern-" + to_hex(random_bytes(8)));
  require(create_plainly(draft, *content), "cannot write " + state_.shown(item.path));
  return draft;
}

bool Review::keep(const Item& item) const {
  if (!make_folders(item.path.parent_path())) {
    throw SetupError(fmt::format(
        "cannot make the folder of {}: {}", state_.shown(item.path),
        errno == ENOTDIR || errno == ELOOP ? "a file or a link is in the way" : last_system_error()));
  }
  const Path draft = draft_of(item);
  const auto is_superseded = [&, kept = digest_of(draft)](const Path& file) {
    const std::string digest = digest_of(file);
    return digest.empty() || digest == kept || digest == item.change.original_digest;
  };
  const bool displaces = !is_superseded(item.path);
  try {
    const Root* root = root_of(item.path, roots_);
    if (displaces) HeldFiles(root != nullptr ? *root : Root{item.path.parent_path()}).hold(item.path);
    require(move_plainly(draft, item.path, true), "cannot write " + state_.shown(item.path));
  } catch (const SetupError&) {
    if (draft != item.file) remove_plainly(draft);
    throw;
  }
  if (draft != item.file) drop(item);
  if (!listed_) listed_ = items();
  for (auto other = std::ranges::lower_bound(*listed_, item.path, {}, &Item::path);
       other != listed_->end() && other->path == item.path; ++other) {
    if (other->origin != Origin::kPrivateCopy && is_superseded(other->file)) drop(*other);
  }
  return displaces;
}

bool Review::keep_newest(const Path& path) const {
  const std::vector<Item> all = items();
  const auto newest = std::ranges::find(all.rbegin(), all.rend(), path, &Item::path);
  return newest != all.rend() && keep(*newest);
}

void Review::drop(const Item& item) const {
  if (item.origin == Origin::kPrivateCopy) return copies_.remove(item.change.name);
  std::error_code error;
  fs::remove_all(item.file, error);
  if (error)
    throw SetupError(fmt::format("cannot remove {}: {}", printable(item.file.string()), error.message()));
}

void Review::tidy() const {
  copies_.remove_unchanged();
  for (const Root& root : roots_) HeldFiles(root).tidy();
}

std::string difference(const Path& path, const FileContent& content) {
  if (content.is_link) return fmt::format("+a link to {}\n", content.bytes);
  const std::optional<FileContent> present = read_plainly(path);
  const Outcome diff = run_program(
      {.arguments = {find_system_program("diff", "diffutils"), "--unified", "--text",
                     "--label=", "--label=", present && !present->is_link ? path : "/dev/null", "-"},
       .input = content.bytes,
       .longest_output = 4 * kLargestContent});
  return diff.output.substr(std::min(diff.output.find("@@"), diff.output.size()));
}

}  // namespace postern::sandbox
