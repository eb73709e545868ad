#include "sandbox/linux/mounts.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/text.h"
#include "sandbox/linux/links.h"
#include "sandbox/linux/private_folder.h"
#include "sandbox/linux/process.h"
#include "sandbox/linux/toolchains.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSystemFolders = {
    "/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys/devices/system/cpu"};

// Where the path really is, if it exists. Mounts go there, since a link could be pointed elsewhere.
std::optional<Path> real(const Path& path) {
  std::error_code missing;
  Path resolved = fs::canonical(path, missing);
  return missing ? std::nullopt : std::optional(std::move(resolved));
}

Path must_exist(const Path& path) {
  if (std::optional<Path> resolved = real(path)) return *resolved;
  throw SetupError(fmt::format("the sandbox is to show {}, which does not exist", path.string()));
}

size_t depth(const Path& path) {
  return std::distance(path.begin(), path.end());
}

void check_links(const Plan& plan) {
  for (const std::vector<Path>* paths : {&plan.writable, &plan.readable}) {
    for (const Path& path : *paths) refuse_writable_link(path, plan.writable);
  }
}

// One that is writable anyway gets no mount, which could be neither removed nor renamed across.
std::vector<Path> outermost(std::vector<Path> writable, const std::vector<Path>& readable) {
  const std::vector<Path> all = writable;
  const auto lies_in = [](const Path& path, const Path& folder) {
    return is_within(fs::weakly_canonical(path), fs::weakly_canonical(folder));
  };
  std::erase_if(writable, [&](const Path& path) {
    return std::ranges::any_of(all, [&](const Path& outer) {
      return lies_in(path, outer) && !lies_in(outer, path) &&
             std::ranges::none_of(readable, [&](const Path& between) {
               return lies_in(path, between) && lies_in(between, outer);
             });
    });
  });
  return writable;
}

bool is_hidden(const Path& path, const Plan& plan) {
  return std::ranges::any_of(plan.masks, [&](const auto& entry) {
    return entry.second.kind == Mask::Kind::kEmpty &&
           is_within(path, real(entry.first).value_or(entry.first));
  });
}

}  // namespace

bool Plan::shows(const Path& path) const {
  std::error_code has_loop;
  const auto holds_it = [real = fs::weakly_canonical(path, has_loop)](const Path& root) {
    return !real.empty() && is_within(real, fs::weakly_canonical(root));
  };
  return std::ranges::any_of(kSystemFolders, holds_it) || std::ranges::any_of(writable, holds_it) ||
         std::ranges::any_of(readable, holds_it);
}

bool can_be_project(const Path& folder, const Path& home) {
  constexpr auto kShared = std::to_array<std::string_view>(
      {"/", "/dev", "/etc", "/home", "/proc", "/run", "/sys", "/tmp", "/usr", "/var", "/var/tmp"});
  return !is_within(fs::weakly_canonical(home), folder) && !std::ranges::contains(kShared, folder.string());
}

void check_working_folder(const Path& folder, const Path& home) {
  if (can_be_project(folder, home)) return;
  throw SetupError(
      fmt::format("starting in {} would hand the agent the keys and sockets that are kept there; "
                  "change to a project's folder first",
                  folder.string()));
}

Mounts::Mounts(const Plan& plan) {
  check_links(plan);
  const Path working_folder = must_exist(plan.working_folder);
  add_system(plan);
  for (const Path& path : plan.readable) add(Kind::kReadable, must_exist(path));
  for (const Path& path : outermost(plan.writable, plan.readable)) add(Kind::kWritable, must_exist(path));
  if (!shows(working_folder)) add(Kind::kReadable, working_folder);
  add_toolchains(plan);

  if (is_hidden(working_folder, plan)) {
    throw SetupError(
        fmt::format("{} is hidden from the sandbox, so nothing can start in it", working_folder.string()));
  }
  add_own_files(plan);
  // A mount must come after the one that it lies in.
  std::ranges::stable_sort(mounts_, {}, [](const Mount& mount) { return depth(mount.path); });
  prepare_home(plan);
}

void Mounts::add_system(const Plan& plan) {
  for (const char* path : kSystemFolders) {
    if (fs::exists(path)) add(fs::is_symlink(path) ? Kind::kLink : Kind::kReadable, path);
  }
  add(Kind::kProc, "/proc");
  add(Kind::kDev, "/dev");
  for (const char* path : {"/tmp", "/var/tmp", "/run"}) add(Kind::kScratch, path);
  const Path home = real(plan.home).value_or(plan.home);
  if (home.is_absolute() && home != "/" && (fs::is_directory(home) || !shows(home)))
    mounts_.push_back({Kind::kHome, home, {}, plan.private_home});
}

void Mounts::add_toolchains(const Plan& plan) {
  const Toolchains toolchains = find_toolchains(plan);
  for (const Path& path : toolchains.paths) {
    if (!shows(path) && !is_hidden(path, plan)) add(Kind::kReadable, path);
  }
  for (const Path& link : toolchains.links) {
    if (!shows(link) && !std::ranges::contains(mounts_, link, &Mount::path)) add(Kind::kLink, link);
  }
}

void Mounts::add_own_files(const Plan& plan) {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  const auto replace = [&](const Path& path, std::string_view content) {
    if (const std::optional<Path> resolved = real(path)) add(Kind::kContent, *resolved, content);
  };
  replace("/etc/resolv.conf", fmt::format("nameserver {}\n", kGateAddress));
  replace("/etc/hosts", fmt::format("127.0.0.1 localhost {}\n::1 localhost\n", name.data()));
  // Where Debian and Red Hat keep the system's roots.
  replace("/etc/ssl/certs/ca-certificates.crt", plan.trust_bundle);
  replace("/etc/pki/tls/certs/ca-bundle.crt", plan.trust_bundle);
  add(Kind::kEmptyFolder, Path(kTrustBundle).parent_path());
  add(Kind::kEmptyFolder, kWorkshop);
  add(Kind::kContent, kTrustBundle, plan.trust_bundle);
  if (!plan.private_folder.empty())
    mounts_.push_back({Kind::kPrivate, kPrivateFolder, {}, plan.private_folder});
  for (const Path& keystore : find_java_keystores(plan)) {
    if (shows(keystore)) add(Kind::kContent, keystore, plan.java_keystore);
  }
}

// Bubblewrap would make these itself, but would follow links that an earlier run has left in the way.
void Mounts::prepare_home(const Plan& plan) const {
  const auto home = std::ranges::find(mounts_, Kind::kHome, &Mount::kind);
  if (home == mounts_.end()) return;
  const PrivateFolder folder(plan.private_home);
  for (const Mount& mount : mounts_) {
    if (mount.path == home->path || covering(mount.path.parent_path()) != &*home) continue;
    const Path place = mount.path.lexically_relative(home->path);
    if (mount.kind == Kind::kLink) {
      folder.make_link(place, fs::read_symlink(mount.path));
    } else {
      folder.make_mount_point(place, fs::is_directory(mount.path));
    }
  }
  // Where the policy shows the user's own, that is left alone.
  for (const auto& [file, given] : plan.home_files) {
    if (covering(home->path / file) == &*home) folder.write(file, given);
  }
}

void Mounts::add(Kind kind, const Path& path, std::string_view content) {
  mounts_.push_back({kind, path, kind == Kind::kContent ? memory_file(content) : Fd()});
}

// The mount through which `path` is reached.
const Mounts::Mount* Mounts::covering(const Path& path) const {
  const Mount* deepest = nullptr;
  for (const Mount& mount : mounts_) {
    if (is_within(path, mount.path) && (deepest == nullptr || depth(mount.path) >= depth(deepest->path)))
      deepest = &mount;
  }
  return deepest;
}

bool Mounts::shows(const Path& path) const {
  const Mount* mount = covering(path);
  return mount != nullptr && (mount->kind == Kind::kReadable || mount->kind == Kind::kWritable);
}

std::optional<Path> Mounts::writable_root(const Path& path) const {
  const Mount* mount = covering(path);
  return mount != nullptr && mount->kind == Kind::kWritable ? std::optional(mount->path) : std::nullopt;
}

std::vector<std::string> Mounts::arguments() const {
  std::vector<std::string> words;
  const auto say = [&](std::initializer_list<std::string> more) { words.insert(words.end(), more); };
  for (const Mount& mount : mounts_) {
    const std::string path = mount.path;
    switch (mount.kind) {
      case Kind::kReadable: say({"--ro-bind", path, path}); break;
      case Kind::kWritable: say({"--bind", path, path}); break;
      case Kind::kScratch:
      case Kind::kEmptyFolder: say({"--tmpfs", path}); break;
      case Kind::kContent: say({"--ro-bind-data", std::to_string(mount.content.get()), path}); break;
      case Kind::kPrivate:
      case Kind::kHome: say({"--bind", mount.source, path}); break;
      case Kind::kLink:
        if (const Mount* outer = covering(mount.path.parent_path());
            outer == nullptr || outer->kind != Kind::kHome)
          say({"--symlink", fs::read_symlink(path), path});
        break;
      case Kind::kProc: say({"--proc", path}); break;
      case Kind::kDev: say({"--dev", path}); break;
    }
  }
  for (const Mount& mount : mounts_) {
    if (mount.kind == Kind::kEmptyFolder) say({"--remount-ro", mount.path});
  }
  return words;
}

std::vector<int> Mounts::descriptors() const {
  std::vector<int> all;
  for (const Mount& mount : mounts_) {
    if (mount.content) all.push_back(mount.content.get());
  }
  return all;
}

}  // namespace postern::sandbox
