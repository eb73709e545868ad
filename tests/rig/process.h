#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/owned.h"

namespace postern::rig {

using Environment = std::map<std::string, std::string>;

// Polls until `condition` holds, and says whether it did. The limit only ends a failing test.
bool eventually(const std::function<bool()>& condition, int seconds = 30);

// `relative_path` is from the root of the source tree.
Path get_source_path(const Path& relative_path);

std::string read_text(const Path& path);
void write_text(const Path& path, std::string_view text);

// A new folder, removed with all that is in it.
class Scratch : Pinned {
 public:
  Scratch();
  ~Scratch();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

// A test that ignores this would pass even if the program never ran.
struct [[nodiscard]] Finished {
  int code;  // 128 + N after signal N
  std::string out;
  std::string err;

  friend std::ostream& operator<<(std::ostream& to, const Finished& finished) {
    return to << "exit code " << finished.code << "\nstdout: " << finished.out
              << "\nstderr: " << finished.err;
  }
};

// A child in a session of its own, so with no terminal. It is killed if it is still running.
class Process : Pinned {
 public:
  Process(std::vector<std::string> arguments, const Environment& environment, const Path& folder,
          std::string_view input = "");
  ~Process();

  pid_t pid() const { return pid_; }
  // Of Postern, that is the confined proxy.
  pid_t first_child() const;
  bool is_running();
  void signal(int number) const;
  std::string out() const;
  std::string err() const;
  Finished wait();

 private:
  Fd out_;
  Fd err_;
  pid_t pid_ = 0;
  int code_ = -1;
};

// What a shell script writes, given `input`, in a new folder. Throws if it fails.
std::string pipe_through(const std::string& script, std::string_view input);

}  // namespace postern::rig
