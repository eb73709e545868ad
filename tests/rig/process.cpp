#include "tests/rig/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

namespace postern::rig {
namespace {

Fd capture_file() {
  Fd file(memfd_create("output", MFD_CLOEXEC));
  require(file && fcntl(file.get(), F_SETFL, O_APPEND) == 0, "cannot capture output");
  return file;
}

std::string content_of(const Fd& file) {
  struct stat status{};
  fstat(file.get(), &status);
  std::string text(status.st_size, '\0');
  require(pread(file.get(), text.data(), text.size(), 0) == status.st_size, "cannot read captured output");
  return text;
}

std::vector<char*> terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

bool eventually(const std::function<bool()>& condition, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::string read_text(const Path& path) {
  const Result<std::string> text = read_file(path, 1 << 30);
  return text ? *text : "";
}

void write_text(const Path& path, std::string_view text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "postern-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "cannot make a scratch folder");
  path_ = std::filesystem::canonical(name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Process::Process(std::vector<std::string> arguments, const Environment& environment, const Path& folder,
                 std::string_view input)
    : out_(capture_file()), err_(capture_file()) {
  const Fd in = capture_file();
  require(write_all(in.get(), input) && lseek(in.get(), 0, SEEK_SET) == 0, "cannot prepare input");
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err_.get(), STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawnp(&pid_, arguments.front().c_str(), &actions, &attributes,
                                 terminated(arguments).data(), terminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  require(error == 0, "cannot start " + arguments.front());
}

Process::~Process() {
  if (!is_running()) return;
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

pid_t Process::first_child() const {
  const std::string own = std::to_string(pid_);
  return std::stoi(read_text(Path("/proc") / own / "task" / own / "children"));
}

bool Process::is_running() {
  if (int status = 0; code_ < 0 && waitpid(pid_, &status, WNOHANG) == pid_) {
    code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return code_ < 0;
}

void Process::signal(int number) const {
  kill(pid_, number);
}

std::string Process::out() const {
  return content_of(out_);
}

std::string Process::err() const {
  return content_of(err_);
}

Finished Process::wait() {
  constexpr int kLongestSeconds = 120;
  eventually([&] { return !is_running(); }, kLongestSeconds);
  return {code_, out(), err()};
}

std::string pipe_through(const std::string& script, std::string_view input) {
  const Scratch folder;
  const Environment environment{{"PATH", "/usr/bin:/bin"},   {"HOME", folder.path()},
                                {"GIT_AUTHOR_NAME", "a"},    {"GIT_AUTHOR_EMAIL", "a@example.test"},
                                {"GIT_COMMITTER_NAME", "a"}, {"GIT_COMMITTER_EMAIL", "a@example.test"}};
  const Finished done = Process({"sh", "-ec", script}, environment, folder.path(), input).wait();
  if (done.code != 0) throw std::runtime_error(script + ": " + done.err);
  return done.out;
}

}  // namespace postern::rig
