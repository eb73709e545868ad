#include "sandbox/linux/commands.h"

#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "sandbox/linux/process.h"
#include "sandbox/linux/toolchains.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

void add_starting_with(const Path& folder, std::string_view start, std::set<Path>& paths) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    const std::string name = entry.path().filename();
    const bool is_its_own =
        name.starts_with(start) && (name.size() == start.size() || !is_letter(name[start.size()]));
    if (is_its_own && entry.is_directory(missing)) paths.insert(fs::canonical(entry));
  }
}

// A library cannot be mapped from where nothing may be executed.
std::set<Path> system_libraries() {
  std::set<Path> folders;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr/lib", missing)) {
    if (entry.path().filename().string().contains("-linux-")) folders.insert(fs::canonical(entry));
  }
  if (fs::exists("/usr/lib64")) folders.insert(fs::canonical("/usr/lib64"));
  return folders.empty() ? std::set<Path>{"/usr/lib"} : folders;
}

// In /usr, git has lib/git-core and python3.11 has lib/python3. Elsewhere a program has its prefix to itself.
void add_belongings(const Path& program, std::set<Path>& paths) {
  if (program.parent_path().filename() != "bin") return;
  const Path prefix = program.parent_path().parent_path();
  const std::string name = program.filename();
  const std::string stem(name.begin(), std::ranges::find_if_not(name, is_letter));
  for (const char* part : {"lib", "libexec"}) {
    if (prefix == "/usr" && !stem.empty()) add_starting_with(prefix / part, stem, paths);
    if (prefix != "/usr" && fs::is_directory(prefix / part)) paths.insert(fs::canonical(prefix / part));
  }
}

}  // namespace

std::vector<Path> find_executables(const Plan& plan, const Mounts& mounts) {
  if (plan.commands.empty()) return {};
  std::set<Path> programs = {fs::canonical(find_system_program("env", "coreutils"))};
  std::set<Path> folders = system_libraries();
  for (const std::string& name : plan.commands) {
    const std::optional<Path> program = find_program(plan, name);
    if (!program)
      throw SetupError(fmt::format(
          "sandbox.commands names `{}`, which is not on PATH; name a program of the project by its path",
          printable(name)));
    add_belongings(*programs.insert(fs::canonical(*program)).first, folders);
  }
  const std::optional<Path> command = find_program(plan, plan.command.front());
  if (command && !programs.contains(fs::canonical(*command)))
    throw SetupError(
        fmt::format("`{}` is not in sandbox.commands; add it there", printable(plan.command.front())));
  std::erase_if(folders, [&](const Path& folder) { return mounts.writable_root(folder).has_value(); });
  programs.merge(folders);
  std::erase_if(programs, [&](const Path& path) { return !mounts.shows(path); });
  return {programs.begin(), programs.end()};
}

}  // namespace postern::sandbox
