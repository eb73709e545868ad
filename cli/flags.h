#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "proxy/supervisor/state_folder.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace postern::cli {

// What a command line has come to.
struct Choice {
  std::vector<std::string> after_dashes;  // the agent's command, which no parser may touch
  std::function<int()> action;            // gives the exit code, or throws SetupError
};

// One flag or argument.
class Flag {
 public:
  explicit Flag(CLI::Option& option) : option_(option) {}

  void required() const;
  void excludes(const std::string& other) const;
  void one_of(const std::vector<std::string>& words) const;

 private:
  CLI::Option& option_;
};

// Those of one command. It keeps CLI11, which is slow to compile, out of the commands' files.
// A name without dashes is an argument's. A value stays as it is unless it is given.
class Flags {
 public:
  Flags(CLI::App& app, Choice& choice) : app_(app), choice_(choice) {}

  // A command under this one. Its options get --policy and --state-dir, and last until it has run.
  template <class Options>
  std::pair<Flags, Options&> add(const std::string& name, const std::string& what,
                                 int (*action)(const Options&)) const {
    const auto options = std::make_shared<Options>();
    return {add(name, what, *options, [options, action] { return action(*options); }), *options};
  }
  Flags group(const std::string& name, const std::string& what) const;

  Flag text(const std::string& name, std::string& value, const std::string& type,
            const std::string& what) const;
  Flag toggle(const std::string& name, bool& value, const std::string& what) const;
  void number(const std::string& name, size_t& value, const std::string& type, const std::string& what,
              size_t least, size_t most) const;
  // One value each time that it is given.
  void repeated(const std::string& name, std::vector<std::string>& values, const std::string& type,
                const std::string& what) const;
  // All the words that follow it.
  Flag list(const std::string& name, std::vector<std::string>& values, const std::string& type,
            const std::string& what) const;
  void ports(const std::string& name, std::vector<uint16_t>& values, const std::string& what) const;
  void log_level(std::string& level) const;
  void take_after_dashes(std::vector<std::string>& words) const { words = choice_.after_dashes; }
  void footer(const std::string& text) const;

 private:
  Flags add(const std::string& name, const std::string& what, Locations& locations,
            std::function<int()> action) const;

  CLI::App& app_;
  Choice& choice_;
};

}  // namespace postern::cli
