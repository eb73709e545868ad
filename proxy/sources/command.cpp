#include "proxy/sources/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>
#include <vector>

#include "base/text.h"
#include "proxy/io/loop.h"

namespace postern {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Path locate(const std::string& program, const Path& folder, std::string_view search_path) {
  if (program.contains('/')) return folder / program;
  for (const Path place : split(search_path, ':')) {
    if (place.is_absolute() && access((place / program).c_str(), X_OK) == 0) return place / program;
  }
  return {};
}

Result<pid_t> spawn(std::vector<std::string> words, const CommandPlace& place, const Fd& output) {
  const std::string search_path =
      place.search_path.value_or(environment_variable("PATH").value_or("/usr/bin:/bin"));
  const Path folder = place.folder.empty() ? "/" : place.folder;
  std::vector<std::string> environment = {"PATH=" + search_path};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("PATH=")) environment.emplace_back(*entry);
  }

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals{};
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, locate(words.front(), folder, search_path).c_str(), &files, &attributes,
                                pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return Error{fmt::format("cannot be started: {}", std::strerror(error))};
  return pid;
}

class Child : Pinned {
 public:
  explicit Child(pid_t pid) : pid_(pid) {}
  ~Child() {
    if (has_ended()) return;
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  bool has_ended() { return has_ended_ = has_ended_ || waitpid(pid_, &status_, WNOHANG) != 0; }
  int code() const { return WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_); }

 private:
  pid_t pid_;
  int status_ = 0;
  bool has_ended_ = false;
};

// The command's end counts, not its pipe's: it may leave an agent of its own running, as `op` and `gpg` do.
net::Task<Result<std::string>> hear_out(const Source& source, const CommandPlace& place) {
  constexpr size_t kLargest = 1 << 20;
  constexpr auto kPause = std::chrono::milliseconds(5);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) co_return Error{"cannot be started: " + last_system_error()};
  const Fd output(ends[0]);
  fcntl(output.get(), F_SETFL, O_NONBLOCK);
  const Result<pid_t> pid = spawn(source.command, place, Fd(ends[1]));
  if (!pid) co_return pid.error();

  Child child(*pid);
  std::string text;
  for (bool is_running = true; is_running;) {
    co_await net::sleep_for(kPause);
    is_running = !child.has_ended();
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = read(output.get(), block.data(), block.size())) > 0;) {
      if (text.append(block.data(), size).size() > kLargest) co_return Error{"writes more than 1 MiB"};
    }
  }
  if (child.code() != 0)
    co_return Error{fmt::format("has exited with {}; run it by hand to see why", child.code())};
  co_return std::move(text);
}

}  // namespace

net::Task<Result<std::string>> run_command(const Source& source, const CommandPlace& place) {
  std::optional<Result<std::string>> output = co_await net::within(source.timeout, hear_out(source, place));
  if (output && *output) co_return std::move(*output);
  const std::string program = printable(Path(source.command.front()).filename().string());
  co_return Error{fmt::format("the command `{}` {}", program,
                              output ? output->error().message : "has outlasted its `timeout`")};
}

}  // namespace postern
