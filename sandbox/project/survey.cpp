#include "sandbox/project/survey.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <deque>

#include "base/owned.h"
#include "base/text.h"
#include "sandbox/linux/plain_files.h"

namespace postern::sandbox {
namespace {

struct Found {
  std::string path;
  PathKind kind;
  int type;
  ino_t inode;

  std::string_view name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
};

std::optional<Found> look_up(const Path& path, PathKind kind) {
  struct stat status{};
  if (const Fd place = open_plainly(path); !place || fstat(place.get(), &status) != 0) return std::nullopt;
  return Found{path, kind, static_cast<int>(IFTODT(status.st_mode)), status.st_ino};
}

class Walk {
 public:
  Walk(Survey& survey, size_t root_size) : survey_(survey), root_size_(root_size) {}

  void from(const std::optional<Found>& start) {
    if (start) note(*start);
    for (; !waiting_.empty(); waiting_.pop_front()) read(waiting_.front());
  }

 private:
  // Another user's folder is closed to the agent too, but the agent could open the user's own.
  std::vector<Found> list(const std::string& folder) {
    constexpr size_t kLongestPath = 3000;
    Fd opened =
        folder.size() <= kLongestPath ? open_plainly(AT_FDCWD, (folder + "/.").c_str(), O_RDONLY) : Fd();
    const Owned<DIR, closedir> listing(opened ? fdopendir(opened.release()) : nullptr);
    if (!listing) {
      const bool is_closed = folder.size() > kLongestPath || errno == EACCES || errno == EPERM;
      require(is_closed || errno == ENOENT || errno == ENOTDIR || errno == ELOOP,
              "cannot look into " + printable(folder));
      if (struct stat status{}; is_closed && lstat(folder.c_str(), &status) == 0 &&
                                (status.st_uid == geteuid() || folder.size() > kLongestPath))
        survey_.closed.emplace_back(folder);
    }
    std::vector<Found> entries;
    for (const dirent* entry = nullptr; listing && (entry = readdir(listing.get())) != nullptr;) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      Found& found =
          entries.emplace_back(Found{folder + "/" + entry->d_name, {}, entry->d_type, entry->d_ino});
      if (found.type == DT_UNKNOWN) found = look_up(found.path, {}).value_or(found);
    }
    return entries;
  }

  void read(const Found& folder) {
    if (survey_.before_folder && !folder.kind.is_in_git && !folder.kind.is_installed)
      survey_.before_folder(folder.path);
    std::vector<Found> entries = list(folder.path);
    const auto has = [&](std::string_view name) {
      return std::ranges::contains(entries, name, &Found::name);
    };
    // As git itself tells.
    const bool is_git_folder =
        (folder.name() == ".git" || has("HEAD")) && (has("objects") || has("commondir"));
    if (is_git_folder) survey_.git_folders.emplace_back(folder.path);
    // Python's environments are kept under .envs too.
    PathKind kind = folder.kind;
    kind.is_installed |= kind.is_dotenv && (has("pyvenv.cfg") || has("conda-meta"));
    for (Found& entry : entries) {
      entry.kind = kind.of_entry(std::string_view(entry.path).substr(root_size_ + 1));
      if (entry.type == DT_DIR && !kind.is_setting() &&
          entry.name() == (is_git_folder ? "postern" : ".postern")) {
        survey_.stores.emplace_back(entry.path);
      } else if (is_git_folder && entry.name() == "hooks") {
        add_hooks(entry.path);
      } else {
        note(entry);
      }
    }
  }

  void add_hooks(const Path& hooks) {
    const auto first = std::ssize(survey_.settings);
    survey_.add_as_setting(hooks);
    survey_.settings.erase(std::remove_if(survey_.settings.begin() + first, survey_.settings.end(),
                                          [](const Path& hook) { return hook.extension() == ".sample"; }),
                           survey_.settings.end());
  }

  void note(const Found& found) {
    if (found.type == DT_DIR) {
      if ((!survey_.skips_installed || !found.kind.is_installed) && !survey_.hidden.contains(found.path))
        waiting_.push_back(found);
      return;
    }
    const std::string_view name = found.name();
    const bool is_plain = found.type == DT_REG || found.type == DT_LNK;
    if (found.type == DT_SOCK || (found.type == DT_FIFO && found.kind.is_dotenv) ||
        (found.type == DT_REG && name.ends_with(".swp") && name.contains(".env"))) {
      survey_.unmaskable.emplace_back(found.path);
    } else if (is_plain && (found.kind.is_dotenv || (!found.kind.is_setting() && is_sought(found)))) {
      survey_.dotenvs.emplace_back(found.path);
    }
    const bool leads_to_settings =
        found.type == DT_LNK && !found.kind.is_installed && !found.kind.is_in_git && is_above_settings(name);
    if ((is_plain && found.kind.is_setting()) || leads_to_settings) survey_.settings.emplace_back(found.path);
    if (is_plain && found.kind.is_sample) survey_.samples.emplace_back(found.path);
    if (is_plain && name == ".git") survey_.git_pointers.emplace_back(found.path);
  }

  bool is_sought(const Found& found) const {
    const auto [first, last] = survey_.sought.equal_range(found.inode);
    return std::any_of(first, last, [&](const auto& entry) {
      return entry.second == identity_of(found.path).append("/").append(found.name());
    });
  }

  Survey& survey_;
  size_t root_size_;
  std::deque<Found> waiting_;
};

}  // namespace

PathKind Root::kind_of(const Path& inside) const {
  const std::string_view relative = std::string_view(inside.native()).substr(path.native().size());
  return PathKind{.is_in_git = is_git_folder}.of_path(relative.substr(relative.empty() ? 0 : 1));
}

const Root* root_of(const Path& path, const std::vector<Root>& roots) {
  const auto root = std::ranges::find_if(roots, [&](const Root& one) { return is_within(path, one.path); });
  return root != roots.end() ? &*root : nullptr;
}

void Survey::add(const Root& root, const Path& path) {
  Walk(*this, root.path.native().size()).from(look_up(path, root.kind_of(path)));
}

void Survey::add_as_setting(const Path& path) {
  Survey found{.before_folder = before_folder};
  Walk(found, path.native().size()).from(look_up(path, {.setting_end = 1}));
  std::ranges::move(found.settings, std::back_inserter(settings));
  std::ranges::move(found.closed, std::back_inserter(closed));
}

}  // namespace postern::sandbox
