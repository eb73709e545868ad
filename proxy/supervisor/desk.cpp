#include "proxy/supervisor/desk.h"

#include "base/encoding.h"
#include "base/text.h"
#include "proxy/io/loop.h"
#include "proxy/sources/command.h"

namespace postern {

using net::Task;

Task<> Desk::show_notification(std::string title, std::string text) {
  constexpr auto kQuiet = std::chrono::seconds(5);
  if (net::Clock::now() < next_notification_[title]) co_return;
  next_notification_[title] = net::Clock::now() + kQuiet;
  // A notification's body is markup, and notify-send reads escapes.
  std::vector<std::string> command = {"notify-send", "--app-name=Postern", "--", title,
                                      xml_escaped(replaced(text, "\\", "%5C"))};
  co_await run(std::move(command), kQuiet);
}

// To tmux, # and % start a format, which can run a command, and a last ; starts another command.
Task<> Desk::show_in_tmux(std::string text) {
  if (!environment_variable("TMUX")) co_return;
  std::ranges::replace_if(text, [](char c) { return contains("#%", c); }, '?');
  std::vector<std::string> command = {"tmux", "display-message", "-d", "10000", "postern: " + text + " "};
  co_await run(std::move(command), std::chrono::seconds(5));
}

// One pop-up stays until every question is answered.
Task<> Desk::show_popup() {
  if (watch_command_.empty() || !environment_variable("TMUX") || std::exchange(has_popup_, true)) co_return;
  std::string script;
  for (const std::string& word : watch_command_) script += shell_quoted(word) + " ";
  std::vector<std::string> command = {"tmux", "display-popup", "-E", "-d",  "/",
                                      "-w",   "80%",           "-h", "50%", script};
  co_await run(std::move(command), std::chrono::days(1));
  has_popup_ = false;
}

Task<bool> Desk::run(std::vector<std::string> command, Duration timeout) const {
  const Source source{.command = std::move(command), .timeout = timeout};
  const Result<std::string> output = co_await run_command(source, place_);
  co_return static_cast<bool>(output);
}

}  // namespace postern
