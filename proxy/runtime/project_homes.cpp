#include "proxy/runtime/project_homes.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/text.h"
#include "sandbox/linux/process.h"
#include "sandbox/project/project_folders.h"
#include "sandbox/project/records.h"

namespace postern {
namespace {

namespace fs = std::filesystem;

// Its one record reads `path PATH`. It is never replaced, since runs hold a lock on it.
Fd open_mark(const Path& folder) {
  Fd file(open((folder / "project").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  require(static_cast<bool>(file), "cannot write in " + folder.string());
  return file;
}

Path project_of(const StateFolder& state, const Path& folder) {
  std::vector<Path> candidates;
  for (const sandbox::Record& record : sandbox::read_records(folder / "project"))
    candidates.emplace_back(record.back());
  for (const sandbox::Root& root : sandbox::ProjectFolders::remembered({.folder = folder}))
    candidates.push_back(root.path);
  const auto found =
      std::ranges::find(candidates, folder, [&](const Path& path) { return state.project_folder(path); });
  return found != candidates.end() ? *found : Path();
}

// An agent decides how deep a home is, and what in it is closed or is a link. These programs deal with that.
sandbox::Outcome run_coreutil(std::string_view name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), sandbox::find_system_program(name, "coreutils"));
  return sandbox::run_program({.arguments = std::move(arguments), .patience = std::chrono::minutes(30)});
}

Status remove_tree(const Path& path) {
  if (std::error_code missing; fs::is_directory(fs::symlink_status(path, missing)))
    run_coreutil("chmod", {"-R", "u+rwX", path});
  return run_coreutil("rm", {"-rf", "--one-file-system", path}).status;
}

}  // namespace

Fd use_project(const StateFolder& state, const Path& project) {
  const Path folder = state.project_folder(project);
  while (true) {
    fs::create_directories(folder);
    Fd file = open_mark(folder);
    require(flock(file.get(), LOCK_SH) == 0, "cannot lock the project's state");
    if (!leads_to(folder / "project", file)) continue;  // it was being removed
    require(write_all(file.get(), sandbox::as_records_file({{"path", project}})),
            "cannot write " + (folder / "project").string());
    return file;
  }
}

// Not if it merely cannot be reached.
bool ProjectHome::is_gone() const {
  std::error_code error;
  return !project.empty() && fs::status(project, error).type() == fs::file_type::not_found;
}

uint64_t ProjectHome::bytes() const {
  const std::string output = run_coreutil("du", {"--summarize", "--block-size=1", folder}).output;
  return parse_decimal(output.substr(0, output.find('\t'))).value_or(0);
}

std::vector<ProjectHome> list_projects(const StateFolder& state) {
  const Path doctors = state.project_folder("doctor");
  std::vector<ProjectHome> homes;
  for (const fs::directory_entry& entry : fs::directory_iterator(doctors.parent_path())) {
    const Path& folder = entry.path();
    struct stat status{};
    if (folder == doctors || !fs::is_directory(folder) ||
        (stat((folder / "project").c_str(), &status) != 0 && stat(folder.c_str(), &status) != 0))
      continue;
    homes.push_back({folder, project_of(state, folder),
                     std::chrono::system_clock::from_time_t(status.st_mtime), is_there(folder / "home")});
  }
  std::ranges::sort(homes, std::greater(), &ProjectHome::last_used);
  return homes;
}

Result<Path> remove_home(const ProjectHome& home) {
  const Fd mark = open_mark(home.folder);
  if (flock(mark.get(), LOCK_EX | LOCK_NB) != 0) return Error{"a run is using it"};
  Path users_files;
  for (const char* name : {"set-aside", "released"}) {
    if (std::error_code missing; is_there(home.folder / name) && !fs::is_empty(home.folder / name, missing))
      users_files = home.folder / name;
  }
  Status removed = remove_tree(home.folder / "home-copies");
  if (removed)
    removed = remove_tree(home.is_gone() && users_files.empty() ? home.folder : home.folder / "home");
  if (!removed)
    return Error{printable(removed.error().message.substr(0, removed.error().message.find('\n')))};
  return home.is_gone() ? users_files : Path();
}

}  // namespace postern
