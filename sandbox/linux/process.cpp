#include "sandbox/linux/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "base/text.h"

namespace postern::sandbox {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::optional<Path> system_program(std::string_view name) {
  for (const char* folder : {"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin", "/usr/local/sbin"}) {
    if (Path program = Path(folder) / name; access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

Path find_system_program(std::string_view name, std::string_view package) {
  if (const std::optional<Path> program = system_program(name)) return *program;
  throw SetupError(fmt::format("the sandbox needs `{}`; install the package {}", name, package));
}

Fd memory_file(std::string_view content) {
  Fd file(memfd_create("postern", MFD_CLOEXEC));
  require(file && write_all(file.get(), content) && lseek(file.get(), 0, SEEK_SET) == 0,
          "cannot make a file in memory");
  return file;
}

void inherit_only(const std::vector<int>& descriptors) {
  require(close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC) == 0, "cannot close files");
  for (const int descriptor : descriptors)
    require(fcntl(descriptor, F_SETFD, 0) == 0, "cannot pass a file on");
}

std::vector<std::string> as_environment(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> environment;
  environment.reserve(variables.size());
  for (const auto& [name, value] : variables) environment.push_back(fmt::format("{}={}", name, value));
  return environment;
}

void execute(std::vector<std::string> arguments, std::vector<std::string> environment) {
  execve(arguments.front().c_str(), pointers_to(arguments).data(), pointers_to(environment).data());
  throw SetupError(fmt::format("cannot start {}: {}", arguments.front(), last_system_error()));
}

Outcome run_program(Invocation invocation) {
  std::array<Fd, 3> streams = {memory_file(invocation.input), memory_file(""), memory_file("")};
  Fd stream_of_output;
  if (invocation.reader) {
    std::array<int, 2> ends{};
    require(pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
    stream_of_output = Fd(ends[0]);
    streams[STDOUT_FILENO] = Fd(ends[1]);
  }
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, streams.at(stream).get(), stream);
  posix_spawn_file_actions_addchdir_np(&actions, "/");
  pid_t child = 0;
  const int error =
      posix_spawn(&child, invocation.arguments.front().c_str(), &actions, nullptr,
                  pointers_to(invocation.arguments).data(), pointers_to(invocation.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {"", Error{std::generic_category().message(error)}};
  if (invocation.reader) {
    streams[STDOUT_FILENO] = memory_file("");
    invocation.reader(stream_of_output.get());
    stream_of_output = Fd();
  }

  const Fd handle(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  pollfd ended{handle.get(), POLLIN, 0};
  if (handle && poll(&ended, 1, static_cast<int>(invocation.patience.count())) == 0) kill(child, SIGKILL);
  int status = 0;
  if (waitpid(child, &status, 0) != child) return {"", Error{last_system_error()}};
  const auto said_on = [&](int stream) {
    lseek(streams.at(stream).get(), 0, SEEK_SET);
    return read_all(streams.at(stream).get(), invocation.longest_output);
  };
  Result<std::string> output = said_on(STDOUT_FILENO);
  if (!output) return {"", output.error()};
  if (status == 0) return {std::move(*output)};
  const Result<std::string> complaint = said_on(STDERR_FILENO);
  return {std::move(*output),
          Error{complaint && !complaint->empty() ? std::string(trim(*complaint)) : "it failed"}};
}

Result<std::string> output_of(std::vector<std::string> arguments, std::vector<std::string> environment) {
  Outcome outcome = run_program({std::move(arguments), std::move(environment)});
  if (!outcome.status) return outcome.status.error();
  return std::move(outcome.output);
}

void run_helper(const std::vector<std::string>& arguments, std::string_view what) {
  if (const Result<std::string> done = output_of(arguments, {}); !done)
    throw SetupError(fmt::format("{}: {}", what, done.error().message));
}

}  // namespace postern::sandbox
