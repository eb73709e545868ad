#include "sandbox/home/ask_registry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "policy/config/proxy_url.h"
#include "sandbox/home/known_tools.h"
#include "sandbox/linux/links.h"
#include "sandbox/linux/process.h"

namespace postern {
namespace {

namespace fs = std::filesystem;

// This runs outside the sandbox, so nothing that the agent may have written can be on the way.
std::vector<std::string> trusted_folders() {
  const Path project = fs::current_path();
  const bool is_project = !is_within(fs::weakly_canonical(home_folder()), project);
  const std::string path = environment_variable("PATH").value_or("");
  std::vector<std::string> folders;
  for (const Path folder : split(path, ':')) {
    std::error_code missing;
    const Path real = fs::canonical(folder, missing);
    const bool is_agents =
        is_project && (is_within(real, project) || sandbox::crosses_writable_link(folder, {project}));
    if (folder.is_absolute() && !missing && !is_agents) folders.push_back(folder);
  }
  return folders;
}

struct Question {
  std::string tool;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<Path> settings;  // beside the tool's own, on which the answer turns
};

std::string stamp_of_settings(const Path& tool, const Question& question) {
  const Path program = fs::canonical(tool);
  std::string stamp;
  for (const Path& file : {program, program.parent_path() / "../npmrc", tool.parent_path() / "../etc/npmrc"})
    stamp += stamp_of(file) + "\n";
  for (const Path& file : question.settings) stamp += stamp_of(file) + "\n";
  for (const std::string& variable : question.environment) {
    if (lowered(variable).starts_with("npm_") || variable.starts_with("PREFIX="))
      stamp += variable + stamp_of(variable.substr(variable.find('=') + 1)) + "\n";
  }
  return to_hex(sha256(stamp));
}

std::optional<std::string> ask_for_registry(Question question, const Path& state) {
  const std::vector<std::string> folders = trusted_folders();
  const auto folder = std::ranges::find_if(
      folders, [&](const Path& one) { return access((one / question.tool).c_str(), X_OK) == 0; });
  if (folder == folders.end()) return std::nullopt;
  const Path tool = Path(*folder) / question.tool;
  const std::string stamp = stamp_of_settings(tool, question) + " ";
  const bool may_keep = !state.empty() && access((state / "version").c_str(), W_OK) == 0;
  const Path file = state / (question.tool + "-registry");
  const Result<std::string> kept = may_keep ? read_file(file, 4096) : Error{};
  if (kept && kept->starts_with(stamp)) return kept->substr(stamp.size());

  question.arguments.insert(question.arguments.begin(), {tool, "config", "get"});
  question.environment.push_back(fmt::format("PATH={}", fmt::join(folders, ":")));
  const Result<std::string> answer = sandbox::output_of(question.arguments, question.environment);
  // Without npm's answer nothing starts, so that failure costs no later run any time.
  if (!answer && question.tool == "npm") return std::nullopt;
  std::string registry = answer ? without_logins(std::string(trim(*answer))) : "";
  if (may_keep) replace_file(file, stamp + registry, 0600);
  return registry;
}

}  // namespace

std::optional<std::string> ask_npm_for_registry(const Path& state) {
  Question question{"npm",
                    {"registry", "--no-update-notifier", "--logs-max=0"},
                    {},
                    {"/etc/npmrc", home_folder() / ".npmrc"}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    if (name != "PATH" && !name.starts_with("NODE_")) question.environment.emplace_back(*entry);
  }
  return ask_for_registry(std::move(question), state);
}

// Corepack's stand-in for Yarn is not to download one for this.
std::optional<std::string> ask_yarn_for_own_registry(const Path& state) {
  const std::string corepacks =
      environment_variable("COREPACK_HOME").value_or(sandbox::users_path(".cache/node/corepack"));
  return ask_for_registry({"yarn",
                           {"registry", "--no-default-rc"},
                           {"HOME=/dev/null", "COREPACK_ENABLE_NETWORK=0", "COREPACK_HOME=" + corepacks},
                           {Path(corepacks) / "lastKnownGood.json"}},
                          state);
}

}  // namespace postern
