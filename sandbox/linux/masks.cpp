#include "sandbox/linux/masks.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <span>

#include "base/text.h"
#include "sandbox/linux/plain_files.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;
using Kind = Mask::Kind;

// From here to take_steps(), all runs in Namespace::enter(), beside an agent that may be renaming things.
// So paths are opened once, through no link, and mounts are finished before they are attached.

Fd clone_tree(const Fd& folder, const char* name, uint64_t set, uint64_t clear = 0) {
  constexpr unsigned kWhole = AT_EMPTY_PATH | AT_RECURSIVE;
  Fd tree(open_tree(folder.get(), name, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_SYMLINK_NOFOLLOW | kWhole));
  mount_attr attributes{.attr_set = set, .attr_clr = clear};
  return tree && mount_setattr(tree.get(), "", kWhole, &attributes, sizeof attributes) == 0 ? std::move(tree)
                                                                                            : Fd();
}

bool attach(const Fd& tree, const Fd& target) {
  return tree && target &&
         move_mount(tree.get(), "", target.get(), "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool attach_to_workshop(const Fd& tree) {
  return attach(tree, open_plainly(AT_FDCWD, Mounts::kWorkshop));
}

bool is_same_inode(const struct stat& one, const Fd& other) {
  struct stat status{};
  return fstat(other.get(), &status) == 0 && one.st_dev == status.st_dev && one.st_ino == status.st_ino;
}

struct Step {
  Path folder;
  Path name;
  std::string stand_in;                       // its name in the file system of stand-ins
  std::optional<struct stat> folder_on_host;  // unless it is the sandbox's own
  bool is_folder = false;
  const Mask* mask = nullptr;

  bool make_stand_in(const Fd& root) const {
    if (is_folder) return mkdirat(root.get(), stand_in.c_str(), 0700) == 0;
    if (mask->kind == Kind::kLink) return symlinkat(mask->content.c_str(), root.get(), stand_in.c_str()) == 0;
    const Fd file(openat(root.get(), stand_in.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, mask->mode));
    return file && (mask->kind != Kind::kContent || write_all(file.get(), mask->content));
  }

  bool take(const Fd& stand_ins) const {
    const Fd parent = open_plainly(AT_FDCWD, folder.c_str());
    const Fd target = parent ? open_plainly(parent.get(), name.c_str()) : Fd();
    struct stat status{};
    if (!target || fstat(target.get(), &status) != 0) return false;
    const bool is_in_step =
        S_ISDIR(status.st_mode) == is_folder && (!folder_on_host || is_same_inode(*folder_on_host, parent));
    errno = ESTALE;
    if (!is_in_step) return false;
    switch (mask->kind) {
      case Kind::kPinned: return attach(clone_tree(target, "", 0), target);
      case Kind::kReadOnly: return attach(clone_tree(target, "", MOUNT_ATTR_RDONLY), target);
      // The kernel renames no folder that is a mount point anywhere in the namespace.
      case Kind::kLooselyPinned: {
        const Fd cover = clone_tree(stand_ins, stand_in.c_str(), MOUNT_ATTR_RDONLY);
        const Fd pinned = clone_tree(target, "", MOUNT_ATTR_RDONLY);
        return attach(pinned, open_plainly(stand_ins.get(), stand_in.c_str())) && attach(cover, pinned);
      }
      // The agent may have removed its copy.
      case Kind::kCopy:
        if (attach(clone_tree(open_plainly(AT_FDCWD, mask->content.c_str()), "", 0), target)) return true;
        [[fallthrough]];
      default: return attach(clone_tree(stand_ins, stand_in.c_str(), MOUNT_ATTR_RDONLY), target);
    }
  }
};

// Only what is attached can be cloned, so the stand-ins are in the workshop meanwhile. With loose pins they
// stay there, and each pin has a place of its own among them: what is mounted on a folder goes when the host
// removes that.
bool take_steps(const std::vector<Step>& steps, std::span<int> errors) {
  const Fd context(fsopen("tmpfs", FSOPEN_CLOEXEC));
  if (!context || fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return false;
  const Fd stand_ins(
      fsmount(context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC));
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
  if (!std::ranges::all_of(steps, [&](const Step& step) { return step.make_stand_in(stand_ins); }) ||
      mount_setattr(stand_ins.get(), "", AT_EMPTY_PATH, &read_only, sizeof read_only) != 0 ||
      !attach_to_workshop(stand_ins)) {
    return false;
  }
  for (size_t i = 0; i < steps.size(); ++i) errors[i] = steps[i].take(stand_ins) ? 0 : std::max(errno, 1);
  const auto is_loose_pin = [](const Step& step) { return step.mask->kind == Kind::kLooselyPinned; };
  return std::ranges::any_of(steps, is_loose_pin) || umount2(Mounts::kWorkshop, MNT_DETACH) == 0;
}

// Numbers that a child can write for its parent.
class SharedNumbers : Pinned {
 public:
  explicit SharedNumbers(size_t count)
      : numbers_(static_cast<int*>(mmap(nullptr, count * sizeof(int), PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS, -1, 0)),
                 count) {
    require(numbers_.data() != MAP_FAILED, "cannot protect the project's files");
  }
  ~SharedNumbers() { munmap(numbers_.data(), numbers_.size_bytes()); }

  std::span<int> all() const { return numbers_; }

 private:
  std::span<int> numbers_;
};

bool is_out_of_sight(int error) {
  return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ESTALE || error == EACCES;
}

SetupError cannot_protect(const Path& path, std::string_view cause) {
  return SetupError(
      fmt::format("cannot protect {} ({}), so the command may not run; `postern doctor` checks this machine",
                  printable(path.string()), cause));
}

bool hides(const Mask& mask) {
  return mask.kind == Kind::kEmpty || mask.kind == Kind::kContent;
}

}  // namespace

Masks::Masks(const Plan& plan, const Mounts& mounts) : mounts_(mounts) {
  for (const auto& [path, mask] : plan.masks) {
    std::error_code missing;
    const Path real = fs::canonical(path, missing);
    // Else the agent could point the link elsewhere.
    if (fs::is_symlink(path, missing))
      set_from_plan(fs::canonical(path.parent_path()) / path.filename(),
                    {Kind::kReadOnly, "", mask.pins_folders_above});
    if (!real.empty()) set_from_plan(real, mask);
  }
}

void Masks::set_from_plan(const Path& real, Mask mask) {
  const std::optional<Path> root = mask.pins_folders_above ? mounts_.writable_root(real) : std::nullopt;
  for (Path folder = real.parent_path(); root && folder != *root && is_within(folder, *root);
       folder = folder.parent_path()) {
    if (!entries_.contains(folder)) set(folder, {Kind::kPinned});
  }
  set(real, std::move(mask));
}

void Masks::set(const Path& path, Mask mask) {
  const std::optional<Path> root = mounts_.writable_root(path);
  const bool is_pin = mask.kind == Kind::kPinned || mask.kind == Kind::kLooselyPinned;
  if (!mounts_.shows(path) || (!hides(mask) && !root && mask.kind != Kind::kLink) || (is_pin && root == path))
    return;
  // The workshop would show the folder for a moment.
  if (mask.kind == Kind::kLooselyPinned && (has_started_ || entries_.contains(path))) return;
  for (Path folder = path.parent_path(); folder != folder.parent_path(); folder = folder.parent_path()) {
    if (const Mask* above = find(folder); above != nullptr && above->kind == Kind::kEmpty) return;
  }
  Entry& entry = entries_[path];
  if (entry.mask.kind == Kind::kEmpty || (hides(entry.mask) && !hides(mask))) return;
  if (entry.mask == mask) return;
  entry = {std::move(mask)};
  ++revision_;
}

const Mask* Masks::find(const Path& path) const {
  const auto entry = entries_.find(path);
  return entry != entries_.end() ? &entry->second.mask : nullptr;
}

void Masks::lift(const Path& path, const Fd& folder_on_host) {
  const Mask* mask = find(path);
  if (mask == nullptr || mask->kind != Kind::kCopy) return;
  forget(path);
  struct stat expected{};
  if (fstat(folder_on_host.get(), &expected) != 0) return;
  const Path parent = path.parent_path();
  const Path name = path.filename();
  // If this fails, the copy stays, and git says that it cannot change it.
  static_cast<void>(tree_->enter([&] {
    const Fd folder = open_plainly(parent);
    if (!is_same_inode(expected, folder) || fchdir(folder.get()) != 0) return false;
    while (umount2(name.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW) == 0) continue;
    return true;
  }));
}

bool Masks::needs_laying(const Path& path, Entry& entry) {
  if (struct stat named{};
      entry.covered && lstat(path.c_str(), &named) == 0 && is_same_inode(named, entry.covered))
    return false;
  entry.covered = open_plainly(path);
  if (!entry.covered && !is_out_of_sight(errno)) throw cannot_protect(path, last_system_error());
  return static_cast<bool>(entry.covered);
}

void Masks::lay() {
  waiting_.reset();
  std::vector<Step> steps;
  for (auto& [path, entry] : entries_) {
    if (struct stat status{};
        tree_ && needs_laying(path, entry) && fstat(entry.covered.get(), &status) == 0) {
      Step& step = steps.emplace_back(Step{path.parent_path(),
                                           path.filename(),
                                           std::to_string(steps.size()),
                                           {},
                                           S_ISDIR(status.st_mode),
                                           &entry.mask});
      if (mounts_.shows(step.folder)) stat(step.folder.c_str(), &step.folder_on_host.emplace());
    }
  }
  if (steps.empty()) return;
  const SharedNumbers errors(steps.size());
  if (const Status laid = tree_->enter([&] { return take_steps(steps, errors.all()); }); !laid)
    throw cannot_protect(steps.front().folder / steps.front().name, laid.error().message);
  for (size_t i = 0; i < steps.size(); ++i) {
    const int error = errors.all()[i];
    if (error == 0) continue;
    const Path path = steps[i].folder / steps[i].name;
    waiting_ = cannot_protect(path, std::generic_category().message(error));
    if (!is_out_of_sight(error)) throw SetupError(*waiting_);
    entries_.at(path).covered = Fd();
  }
}

void Masks::lay_all() {
  constexpr int kTries = 5;
  lay();
  for (int tries = 1; waiting_ && tries < kTries; ++tries) lay();
  if (waiting_) throw SetupError(*waiting_);
  has_started_ = true;
  std::erase_if(entries_, [](const auto& entry) { return entry.second.mask.kind == Kind::kLooselyPinned; });
}

std::map<Path, Kind> Masks::kinds() const {
  std::map<Path, Kind> all;
  for (const auto& [path, entry] : entries_) all.emplace_hint(all.end(), path, entry.mask.kind);
  return all;
}

void allow_execution_only(const Namespace& tree, const std::vector<Path>& paths) {
  const Status done = tree.enter([&] {
    mount_attr nothing_runs{.attr_set = MOUNT_ATTR_NOEXEC};
    return mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &nothing_runs, sizeof nothing_runs) == 0 &&
           std::ranges::all_of(paths, [](const Path& path) {
             const Fd target = open_plainly(path);
             return attach(clone_tree(target, "", MOUNT_ATTR_RDONLY, MOUNT_ATTR_NOEXEC), target);
           });
  });
  if (!done) throw SetupError(fmt::format("cannot enforce sandbox.commands: {}", done.error().message));
}

}  // namespace postern::sandbox
