#include "sandbox/project/git_places.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/project/git_config.h"
#include "sandbox/project/repository.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;

bool is_submodules(const Path& git_folder, const Path& project) {
  if (is_within(git_folder, project) || !git_folder.native().contains("/modules/")) return false;
  const Result<GitSettings> settings = parse_git_config(text_of(git_folder / "config"));
  return settings && std::ranges::any_of(*settings, [&](const GitSetting& setting) {
           return setting.key == "core.worktree" && path_in_setting(setting, git_folder) == project;
         });
}

std::string warning_of(std::string_view cause, const Path& place, std::string_view remedy) {
  return printable(fmt::format("postern: warning: git will not work inside, since {} {}; {}", cause,
                               place.string(), remedy)) +
         "\n";
}

// gitrepository-layout(5): objects/info/alternates, which git follows five deep.
void add_lenders(const Path& objects, std::vector<Path>& lenders, int depth = 0) {
  constexpr int kDeepest = 5;
  constexpr size_t kMost = 16;
  const std::string list = text_of(objects / "info/alternates");
  for (const std::string_view line : split(list, '\n')) {
    std::error_code missing;
    const Path lender = trim(line).empty() ? Path() : fs::canonical(objects / trim(line), missing);
    if (lender.empty() || depth == kDeepest || lenders.size() == kMost) continue;
    lenders.push_back(lender);
    add_lenders(lender, lenders, depth + 1);
  }
}

}  // namespace

std::optional<Path> main_git_folder(const Path& project) {
  const Path own = git_folder_behind(project / ".git");
  if (own.parent_path().filename() != "worktrees" || worktree_pointer_of(own) != project / ".git")
    return std::nullopt;
  return own.parent_path().parent_path();
}

std::optional<Path> confirmed_git_folder(const Path& project) {
  const Path own = git_folder_behind(project / ".git");
  return is_submodules(own, project) ? own : main_git_folder(project);
}

Path claimed_git_folder(const Path& project) {
  return Repository(project, git_folder_behind(project / ".git")).common_folder();
}

Path main_worktree_of(const Path& project) {
  const Path folder = main_git_folder(project).value_or(project / ".git");
  return folder.filename() == ".git" ? folder.parent_path() : folder;
}

std::string what_git_lacks(const Plan& plan) {
  Path top = plan.working_folder;
  while (!is_there(top / ".git") && top != top.parent_path()) top = top.parent_path();
  if (!is_there(top / ".git") || !can_be_project(top, plan.home)) return "";
  const auto setting = [](std::string_view key, const std::string& paths) {
    return fmt::format("if you mean the agent to have that, put `sandbox: {{{}: [{}]}}` in the policy", key,
                       paths);
  };
  if (top != plan.working_folder && !plan.shows(top))
    return warning_of("the repository starts at", top,
                      "start there, or " + setting("write", json_quoted(top.string())));
  const Path folder = claimed_git_folder(top);
  if (folder.empty()) return "";
  if (!plan.shows(folder))
    return warning_of("its folder is", folder, setting("write", "., " + json_quoted(folder.string())));
  std::vector<Path> lenders;
  add_lenders(folder / "objects", lenders);
  std::erase_if(lenders, [&](const Path& lender) { return plan.shows(lender); });
  std::string paths;
  for (const Path& lender : lenders) paths += (paths.empty() ? "" : ", ") + json_quoted(lender.string());
  return lenders.empty() ? ""
                         : warning_of("it borrows objects from", lenders.front(),
                                      "run `git repack -a -d` and delete .git/objects/info/alternates, or " +
                                          setting("read", paths));
}

}  // namespace postern::sandbox
