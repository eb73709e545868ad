#include "sandbox/linux/toolchains.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <map>

#include "base/text.h"
#include "sandbox/linux/links.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

bool leads_anywhere(const Path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

std::string_view variable(const Plan& plan, const std::string& name) {
  const auto found = plan.environment.find(name);
  return found != plan.environment.end() ? std::string_view(found->second) : "";
}

bool is_program(const Path& path) {
  std::error_code unreadable;
  return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, unreadable);
}

bool is_writable(const Plan& plan, const Path& path) {
  const auto holds_it = [&](const Path& root) { return is_within(path, fs::weakly_canonical(root)); };
  return std::ranges::any_of(plan.writable, holds_it);
}

// The program that a script's first line names.
Path interpreter_of(const Path& script) {
  std::array<char, 256> start{};
  const Fd file(open(script.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || read(file.get(), start.data(), start.size() - 1) < 0) return {};
  const std::string_view text = start.data();
  const std::string_view line = text.starts_with("#!") ? trim(text.substr(2, text.find('\n') - 2)) : "";
  return line.starts_with('/') ? line.substr(0, line.find(' ')) : "";
}

class Finder {
 public:
  explicit Finder(const Plan& plan) : plan_(plan), home_(fs::weakly_canonical(plan.home)) {}

  Toolchains find() {
    for (const Path folder : split(variable(plan_, "PATH"), ':')) {
      if (!folder.is_absolute() || !add_program_folder(folder) || !is_within(folder, home_)) continue;
      // pipx, uv and installers put only links here.
      std::error_code unreadable;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
        if (entry.is_symlink(unreadable)) add_program(entry.path());
      }
    }
    if (const std::optional<Path> command = find_program(plan_, plan_.command.front())) add_program(*command);
    for (const Path& path : plan_.installed) add(path);
    return std::move(found_);
  }

 private:
  // Many links may lead into one folder.
  bool add_program_folder(const Path& folder) {
    const auto [known, is_new] = folders_.try_emplace(folder);
    if (is_new) known->second = add_new_program_folder(folder);
    return known->second;
  }

  bool add_new_program_folder(const Path& folder) {
    if (!add(folder)) return false;
    if (folder.filename() == ".bin" && folder.parent_path().filename() == "node_modules")
      add(folder.parent_path());
    if (folder.filename() != "bin" && folder.filename() != "shims") return true;
    // The rest of a prefix, as nvm, pyenv, asdf, Volta, conda, Homebrew and virtual environments lay it out.
    const Path prefix = folder.parent_path();
    if (fs::weakly_canonical(prefix) == home_) return true;
    for (const char* part : {"lib", "lib64", "libexec", "include", "versions", "version", "pyvenv.cfg",
                             "pyenv.d", "installs", "plugins", "tools", "Cellar"})
      add(prefix / part);
    if (leads_anywhere(prefix / "Cellar")) add(prefix / "opt");
    // A JDK and Go keep nothing but themselves in theirs.
    if (leads_anywhere(prefix / "lib/modules") || leads_anywhere(prefix / "pkg/tool")) add(prefix);
    // rustup's programs only pass on to a toolchain. Cargo's own folder holds its token.
    if (leads_anywhere(folder / "rustup")) add(plan_.home / ".rustup");
    return true;
  }

  void add_program(const Path& program, bool is_interpreter = false) {
    if (!is_program(program) || !add(program)) return;
    const Path real = fs::canonical(program);
    if (is_writable(plan_, real)) return;
    if (real.parent_path().filename() == "bin") add_program_folder(real.parent_path());
    // A package needs those that were installed with it.
    if (const size_t modules = real.string().find("/node_modules/"); modules != kNowhere)
      add(Path(real.string().substr(0, modules)) / "node_modules");
    if (!is_interpreter) add_program(interpreter_of(real), true);
  }

  bool add(const Path& path) {
    std::error_code missing;
    const Path resolved = fs::canonical(path, missing);
    if (missing || is_within(home_, resolved) || resolved.parent_path() == "/") return false;
    // A path that is its own resolution has no link in it.
    if (resolved != path) {
      if (crosses_writable_link(path, plan_.writable)) return false;
      for (Path& link : links_on_the_way(path)) found_.links.insert(std::move(link));
    }
    found_.paths.insert(resolved);
    return true;
  }

  const Plan& plan_;
  Path home_;
  Toolchains found_;
  std::map<Path, bool> folders_;
};

}  // namespace

Toolchains find_toolchains(const Plan& plan) {
  return Finder(plan).find();
}

std::optional<Path> find_program(const Plan& plan, const std::string& name) {
  if (name.contains('/'))
    return is_program(plan.working_folder / name) ? std::optional(plan.working_folder / name) : std::nullopt;
  for (const Path folder : split(variable(plan, "PATH"), ':')) {
    if (folder.is_absolute() && is_program(folder / name) && !is_writable(plan, fs::canonical(folder)))
      return folder / name;
  }
  return std::nullopt;
}

std::set<Path> find_java_keystores(const Plan& plan) {
  std::vector<Path> places = {"/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts",
                              Path(variable(plan, "JAVA_HOME")) / "lib/security/cacerts"};
  std::error_code missing;
  for (const Path folder : split(variable(plan, "PATH"), ':')) {
    const Path java = fs::canonical(folder / "java", missing);
    if (!missing) places.push_back(java.parent_path().parent_path() / "lib/security/cacerts");
  }
  std::set<Path> keystores;
  for (const Path& place : places) {
    if (place.is_absolute() && fs::is_regular_file(place, missing)) keystores.insert(fs::canonical(place));
  }
  return keystores;
}

}  // namespace postern::sandbox
