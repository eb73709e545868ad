#include "proxy/runtime/live_runs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "proxy/runtime/sandbox_plan.h"
#include "sandbox/linux/join.h"
#include "sandbox/linux/process.h"
#include "sandbox/project/records.h"

namespace postern {
namespace {

// A file for each run, which is locked for as long as that lasts. Its records read
//
//   init PID IDENTITY, about TEXT, variable NAME VALUE, memory BYTES, processes COUNT, command NAME,
//   and for each credential, credential LENGTH KEYED_HASH PLACEHOLDER.
Path runs_of(const StateFolder& state, const Path& project) {
  return state.project_folder(project) / "runs";
}

Hmac hasher_of(const StateFolder& state) {
  return Hmac(derive_key(state.own_key(), "live run"));
}

struct FoundRun {
  std::string id;
  std::vector<sandbox::Record> records;

  std::vector<sandbox::Record> all(std::string_view kind, size_t fields) const {
    std::vector<sandbox::Record> found;
    std::ranges::copy_if(records, std::back_inserter(found), [&](const sandbox::Record& one) {
      return one.front() == kind && one.size() == fields;
    });
    return found;
  }
};

// Those of the nearest project, at or above this folder, that has any.
std::vector<FoundRun> find_runs(const StateFolder& state) {
  std::vector<FoundRun> runs;
  for (Path folder = std::filesystem::current_path(); runs.empty() && folder != folder.parent_path();
       folder = folder.parent_path()) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(runs_of(state, folder), missing)) {
      const Fd file(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
      if (!file || entry.path().has_extension()) continue;
      if (flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
        unlink(entry.path().c_str());
      } else if (FoundRun run{entry.path().filename(), sandbox::read_records(entry.path())};
                 !run.all("init", 3).empty()) {
        runs.push_back(std::move(run));
      }
    }
  }
  return runs;
}

FoundRun choose(std::vector<FoundRun> runs, const std::string& id) {
  if (runs.empty()) throw SetupError("no `postern run` is under way in this folder, or in one above it");
  std::string list;
  for (FoundRun& run : runs) {
    if (id.empty() ? runs.size() == 1 : run.id == id) return std::move(run);
    for (const sandbox::Record& about : run.all("about", 2))
      list += fmt::format("\n  {}  {}", run.id, about[1]);
  }
  throw SetupError(fmt::format("{}; name one of these with --run:{}",
                               id.empty() ? "this project has several runs" : "there is no such run", list));
}

// The user's shell may have put a real value in. This process knows those only by their hashes.
std::vector<std::string> with_their_placeholders(std::vector<std::string> words, const FoundRun& run,
                                                 Hmac hasher) {
  for (const sandbox::Record& credential : run.all("credential", 4)) {
    const size_t length = parse_decimal(credential[1]).value_or(1);
    for (std::string& word : words) {
      for (size_t at = 0; at + length <= word.size(); ++at) {
        if (to_hex(hasher.of({std::string_view(word).substr(at, length)})) == credential[2])
          word.replace(at, length, credential[3]);
      }
    }
  }
  return words;
}

}  // namespace

LiveRun::LiveRun(const StateFolder& state, const sandbox::Plan& plan, pid_t init, const Policy& policy)
    : file_(runs_of(state, plan.working_folder) / to_hex(random_bytes(3))) {
  constexpr size_t kLongestShown = 60;
  constexpr size_t kShortestDistinct = 8;
  const std::string command =
      printable(fmt::format("{}", fmt::join(plan.command, " ")).substr(0, kLongestShown));
  std::vector<sandbox::Record> records = {
      {"init", std::to_string(init), sandbox::identity_of_sandbox(init)},
      {"about", fmt::format("since {}: {}", format_time(wall_now()), command)}};
  for (const auto& [name, value] : plan.environment) records.push_back({"variable", name, value});
  for (const std::string& name : plan.commands) records.push_back({"command", name});
  if (plan.limits.memory) records.push_back({"memory", std::to_string(*plan.limits.memory)});
  if (plan.limits.processes) records.push_back({"processes", std::to_string(*plan.limits.processes)});
  Hmac hasher = hasher_of(state);
  for (const Credential& credential : policy.keyring().credentials()) {
    for (const SharedSecret& secret : credential.secrets()) {
      const std::string_view value = secret->reveal();
      if (value.size() >= kShortestDistinct && !credential.placeholders.empty())
        records.push_back({"credential", std::to_string(value.size()), to_hex(hasher.of({value})),
                           credential.placeholders.front()});
    }
  }
  // On a full disk the run goes on, and cannot be joined.
  std::error_code full;
  std::filesystem::create_directories(file_.parent_path(), full);
  const Path fresh = Path(file_).concat(".new");
  lock_ = Fd(open(fresh.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!lock_ || flock(lock_.get(), LOCK_EX) != 0 ||
      !write_all(lock_.get(), sandbox::as_records_file(records)) || rename(fresh.c_str(), file_.c_str()) != 0)
    unlink(fresh.c_str());
}

LiveRun::~LiveRun() {
  unlink(file_.c_str());
}

int exec_in_run(const StateFolder& state, const std::string& id, const std::vector<std::string>& command) {
  const FoundRun run = choose(find_runs(state), id);
  sandbox::Plan plan{.command = with_their_placeholders(command, run, hasher_of(state)),
                     .working_folder = std::filesystem::current_path()};
  for (const sandbox::Record& variable : run.all("variable", 3)) plan.environment[variable[1]] = variable[2];
  take_terminal_variables(plan.environment);
  // The sandbox could read this process's arguments, in the moment before its child becomes the command.
  if (plan.command != command) {
    plan.command.insert(plan.command.begin(),
                        {"/proc/self/exe", "exec", "--state-dir", state.path(), "--run", run.id, "--"});
    sandbox::execute(plan.command, sandbox::as_environment(plan.environment));
  }
  for (const sandbox::Record& name : run.all("command", 2)) plan.commands.push_back(name[1]);
  for (const sandbox::Record& limit : run.all("memory", 2)) plan.limits.memory = parse_decimal(limit[1]);
  for (const sandbox::Record& limit : run.all("processes", 2))
    plan.limits.processes = parse_decimal(limit[1]);
  const sandbox::Record init = run.all("init", 3).front();
  return sandbox::run_in_sandbox(static_cast<pid_t>(parse_decimal(init[1]).value_or(0)), init[2], plan);
}

}  // namespace postern
