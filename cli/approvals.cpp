#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "base/encoding.h"
#include "cli/admin_client.h"
#include "cli/commands.h"
#include "proxy/state/questions.h"

namespace postern::cli {
namespace {

struct ApprovalsOptions : AdminOptions {
  std::string id;
  std::string pattern;
  std::string lasting = "once";
  bool until_done = false;
  bool json = false;
};

using state::Question;

void answer(AdminClient& api, const std::string& id, std::string_view decision, std::string_view lasting,
            std::string_view pattern = "") {
  JsonObject body = signed_by_user();
  body.add("decision", decision).add("for", lasting).add("pattern", pattern);
  api.ask("POST", "/api/approvals/" + percent_encode(id), body);
}

int answer(const ApprovalsOptions& options, std::string_view decision) {
  AdminClient api(options);
  answer(api, options.id, decision, options.lasting, options.pattern);
  return 0;
}

std::vector<Question> waiting(AdminClient& api) {
  std::vector<Question> questions;
  const JsonValue list = api.ask("GET", "/api/approvals");
  for (const JsonValue& json : list.children()) questions.push_back(*Question::parse(json.str()));
  return questions;
}

std::string described(const Question& question) {
  std::string text = printable(fmt::format("{}  {}  {}", question.id, question.agent, question.str()));
  for (const auto& [label, part] :
       {std::pair{"query: ", question.query}, {"body: ", question.body}, {"", question.reason}}) {
    if (!part.empty()) text += fmt::format("\n          {}{}", label, printable(part));
  }
  return text;
}

void show_notices(AdminClient& api, std::set<std::string>& shown) {
  const JsonValue list = api.ask("GET", "/api/notices");
  for (const JsonValue& notice : list.children()) {
    if (shown.insert(notice["id"].text()).second)
      fmt::print("\n{}\n", printable(fmt::format("{}  {}", notice["since"].text(), notice["text"].text())));
  }
}

// A line, unless none comes for a moment. It is `quit` at the input's end.
std::optional<std::string> read_reply() {
  constexpr int kMoment = 250;
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, kMoment) <= 0) return std::nullopt;
  std::string line;
  for (char c = 0; c != '\n'; line += c) {
    if (read(STDIN_FILENO, &c, 1) != 1) return "quit";
  }
  return lowered(trim(line));
}

// False if the person has had enough.
bool put_to_person(AdminClient& api, const Question& question) {
  const std::map<std::string, std::pair<const char*, const char*>> replies = {{"o", {"allow", "once"}},
                                                                              {"s", {"allow", "session"}},
                                                                              {"a", {"allow", "always"}},
                                                                              {"d", {"deny", "once"}},
                                                                              {"n", {"deny", "session"}}};
  fmt::print("\n{}\n", described(question));
  // What was typed before the question could be read was meant for something else.
  if (isatty(STDIN_FILENO) != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    tcflush(STDIN_FILENO, TCIFLUSH);
  }
  for (std::optional<std::string> reply = ""; reply != "quit" && reply != "q"; reply = read_reply()) {
    if (!std::ranges::contains(waiting(api), question.id, &Question::id)) {
      fmt::print("It is no longer waiting.\n");
      return true;
    }
    if (reply && replies.contains(*reply)) {
      answer(api, question.id, replies.at(*reply).first, replies.at(*reply).second);
      return true;
    }
    if (reply)
      fmt::print(
          "Allow [o]nce, this [s]ession or [a]lways; [d]eny, or [n]ot this session; [q]uit. Then Enter: ");
    static_cast<void>(std::fflush(stdout));
  }
  return false;
}

int approvals_list(const ApprovalsOptions& options) {
  AdminClient api(options);
  if (options.json) {
    fmt::print("{}\n", api.ask("GET", "/api/approvals").str());
    return 0;
  }
  const std::vector<Question> questions = waiting(api);
  for (const Question& question : questions) fmt::print("{}\n", described(question));
  if (questions.empty()) fmt::print(stderr, "No request is waiting.\n");
  return 0;
}

int approvals_allow(const ApprovalsOptions& options) {
  return answer(options, "allow");
}

int approvals_deny(const ApprovalsOptions& options) {
  return answer(options, "deny");
}

int approvals_watch(const ApprovalsOptions& options) {
  AdminClient api(options);
  if (!options.until_done) fmt::print("Requests that need an answer will appear here.\n");
  for (std::set<std::string> shown;;) {
    if (!options.until_done) show_notices(api, shown);
    static_cast<void>(std::fflush(stdout));
    const std::vector<Question> questions = waiting(api);
    if (questions.empty() ? options.until_done : !put_to_person(api, questions.front())) return 0;
    if (questions.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

int approvals_grants(const ApprovalsOptions& options) {
  const JsonValue grants = AdminClient(options).ask("GET", "/api/grants");
  if (options.json) {
    fmt::print("{}\n", grants.str());
    return 0;
  }
  for (const JsonValue& grant : grants.children()) {
    const Question asked{
        .method = grant["method"].text(), .url = grant["url"].text(), .detail = grant["detail"].text()};
    fmt::print("{}\n",
               printable(fmt::format("{}  {} {}  by {} for {}", grant["id"].text(), grant["decision"].text(),
                                     grant["pattern"].is_string() ? grant["pattern"].text() : asked.str(),
                                     grant["approver"].text(), grant["holder"].text())));
  }
  if (grants.children().empty()) fmt::print(stderr, "There are no grants.\n");
  return 0;
}

int approvals_forget(const ApprovalsOptions& options) {
  AdminClient(options).ask("DELETE", "/api/grants/" + percent_encode(options.id));
  return 0;
}

}  // namespace

void add_approvals(const Flags& parent) {
  const Flags approvals =
      parent.group("approvals", "Requests that wait for a person, and the grants that answers leave");
  add_listing(approvals, "list", "Show the requests that are waiting", approvals_list);
  const auto [watch, watching] = add_remote(approvals, "watch", "Answer them as they come", approvals_watch);
  watch.toggle("--until-done", watching.until_done, "Stop when none is waiting");
  const auto allow = add_remote(approvals, "allow", "Let one through", approvals_allow);
  const auto deny = add_remote(approvals, "deny", "Refuse one", approvals_deny);
  for (const auto& [flags, options] : {allow, deny}) {
    flags.text("ID", options.id, "", "As `approvals list` shows it").required();
    flags.text("--for", options.lasting, "once|session|always", "How long the answer lasts (default: once)");
    flags.text("--pattern", options.pattern, "PATTERN",
               "What it covers, in place of that method, host and path");
  }
  add_listing(approvals, "grants", "Show the grants", approvals_grants);
  const auto [forget, forgetting] = add_remote(approvals, "forget", "Take one back", approvals_forget);
  forget.text("ID", forgetting.id, "", "As `approvals grants` shows it").required();
}

}  // namespace postern::cli
