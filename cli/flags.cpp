#include "cli/flags.h"

#include <CLI/CLI.hpp>

namespace postern::cli {

void Flag::required() const {
  option_.required();
}

void Flag::excludes(const std::string& other) const {
  option_.excludes(other);
}

void Flag::one_of(const std::vector<std::string>& words) const {
  option_.check(CLI::IsMember(words).description(""));
}

Flags Flags::add(const std::string& name, const std::string& what, Locations& locations,
                 std::function<int()> action) const {
  CLI::App& command = *app_.add_subcommand(name, what)->footer("");
  command.callback([&choice = choice_, action = std::move(action)] { choice.action = action; });
  const Flags flags(command, choice_);
  flags.text("--policy", locations.policy, "FILE", "The policy (default: ./postern.yaml)");
  flags.text("--state-dir", locations.state_dir, "DIR",
             "Where the CA and keys are kept (default: $XDG_STATE_HOME/postern)");
  return flags;
}

Flags Flags::group(const std::string& name, const std::string& what) const {
  return {*app_.add_subcommand(name, what)->require_subcommand(1)->footer(""), choice_};
}

Flag Flags::text(const std::string& name, std::string& value, const std::string& type,
                 const std::string& what) const {
  const CLI::Validator not_empty([](const std::string& given) { return given.empty() ? "it is empty" : ""; },
                                 "");
  return Flag(*app_.add_option(name, value, what)->type_name(type)->check(not_empty));
}

Flag Flags::toggle(const std::string& name, bool& value, const std::string& what) const {
  return Flag(*app_.add_flag(name, value, what));
}

void Flags::number(const std::string& name, size_t& value, const std::string& type, const std::string& what,
                   size_t least, size_t most) const {
  app_.add_option(name, value, what)->type_name(type)->check(CLI::Range(least, most).description(""));
}

void Flags::repeated(const std::string& name, std::vector<std::string>& values, const std::string& type,
                     const std::string& what) const {
  app_.add_option(name, values, what)->type_name(type)->allow_extra_args(false);
}

Flag Flags::list(const std::string& name, std::vector<std::string>& values, const std::string& type,
                 const std::string& what) const {
  return Flag(*app_.add_option(name, values, what)->type_name(type));
}

void Flags::ports(const std::string& name, std::vector<uint16_t>& values, const std::string& what) const {
  app_.add_option(name, values, what)
      ->type_name("PORT")
      ->allow_extra_args(false)
      ->check(CLI::Range(1, UINT16_MAX).description(""));
}

void Flags::log_level(std::string& level) const {
  text("--log-level", level, "LEVEL", "error, warn, info or debug; it beats the policy's log_level")
      .one_of({"error", "warn", "info", "debug"});
}

void Flags::footer(const std::string& text) const {
  app_.footer(text);
}

}  // namespace postern::cli
