#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/rig/process.h"

namespace postern::rig {

// A real Redis on a Unix socket and a port of loopback, which keeps nothing on disk.
class Redis : Pinned {
 public:
  // `{port}` in a flag stands for the port.
  explicit Redis(std::vector<std::string> flags = {"--port", "{port}"});

  std::string address() const { return "127.0.0.1:" + port_; }
  void start();
  void kill() { server_.reset(); }
  // What redis-cli prints for these lines.
  std::string run(const std::string& commands) const;

 private:
  Scratch folder_;
  std::string port_;
  std::vector<std::string> flags_;
  std::optional<Process> server_;
};

}  // namespace postern::rig
