#include "cli/review.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "cli/commands.h"
#include "proxy/supervisor/state_folder.h"
#include "sandbox/project/project_folders.h"
#include "sandbox/project/review.h"

namespace postern::cli {
namespace {

struct ReviewOptions : Locations {
  bool lists = false;
  std::vector<std::string> keep;
  std::vector<std::string> drop;
};

using sandbox::Review;
using Items = std::vector<Review::Item>;

bool is_at_terminal() {
  return isatty(STDERR_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

// A line, in small letters. Nothing at the input's end, on a signal that a run has blocked, or after two
// minutes.
std::optional<std::string> ask_at_terminal(std::string_view question) {
  constexpr int kPatienceMilliseconds = 120'000;
  // The command may have left the terminal raw, and keys or a terminal's replies in its queue.
  termios mode{};
  tcgetattr(STDIN_FILENO, &mode);
  mode.c_lflag |= ICANON | ECHO | ISIG;
  mode.c_iflag |= ICRNL;
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &mode);
  fmt::print(stderr, "{}", question);
  sigset_t endings{};
  sigemptyset(&endings);
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) sigaddset(&endings, number);
  const Fd signals(signalfd(-1, &endings, SFD_CLOEXEC));
  std::array<pollfd, 2> awaited{{{STDIN_FILENO, POLLIN, 0}, {signals.get(), POLLIN, 0}}};
  poll(awaited.data(), awaited.size(), kPatienceMilliseconds);
  std::array<char, 256> line{};
  const ssize_t size = (awaited[0].revents & POLLIN) != 0 ? read(STDIN_FILENO, line.data(), line.size()) : 0;
  if (size > 0) return lowered(trim({line.data(), static_cast<size_t>(size)}));
  fmt::print(stderr, "\n");
  return std::nullopt;
}

std::string indented(std::string_view difference) {
  std::string text;
  for (const std::string_view line : split(difference, '\n')) {
    if (!line.empty())
      text += fmt::format("    {}\n", printable(replaced(replaced(line, "\t", "    "), "\r", "")));
  }
  return text;
}

std::string described(const Review::Item& item, const Review& review, const sandbox::ProjectState& state) {
  const char* origin =
      item.origin == Review::Origin::kPrivateCopy ? "changed in the sandbox's copy" : "held back";
  const std::optional<sandbox::FileContent> content = review.content_of(item);
  return fmt::format(
      "{}, {} at {}\n{}", state.shown(item.path), origin, format_time(item.time),
      content ? indented(sandbox::difference(item.path, *content))
              : fmt::format("    It is a folder, or too large to show: {}\n", printable(item.file.string())));
}

// The nearest folder that runs have started in, or else this one.
sandbox::ProjectState project_around(const StateFolder& state) {
  const Path here = std::filesystem::current_path();
  for (Path folder = here; folder != folder.parent_path(); folder = folder.parent_path()) {
    if (is_there(state.project_folder(folder))) return state.project_state(folder);
    if (is_there(folder / ".git") || is_there(folder / ".postern")) break;
  }
  return state.project_state(here);
}

class Reviewer {
 public:
  explicit Reviewer(const StateFolder& state)
      : state_(project_around(state)),
        runs_(state_),
        review_(state_, sandbox::ProjectFolders::remembered(state_)) {
    const Fd lock = lock_folder(state_.folder);
    fmt::print(stderr, "{}", sandbox::sweep_after_crash(state_, runs_));
  }

  void list() const {
    std::set<Path> paths;
    for (const Review::Item& item : review_.items()) paths.insert(item.path);
    for (const Path& path : paths) fmt::print("{}\n", shown_here(path));
  }

  // Every path is looked up before any file is touched.
  void keep_and_drop(const std::vector<std::string>& kept, const std::vector<std::string>& dropped) const {
    std::map<Path, Review::Item> newest;
    for (const Review::Item& item : named(kept)) newest.insert_or_assign(item.path, item);
    const Items to_drop = named(dropped);
    for (const Review::Item& item : to_drop) {
      if (newest.contains(item.path))
        throw SetupError(fmt::format("{} is to be both kept and dropped", shown_here(item.path)));
    }
    for (const auto& [path, item] : newest) keep(item);
    for (const Review::Item& item : to_drop) review_.drop(item);
  }

  void go_through() const {
    Items items = review_.items();
    if (items.empty()) fmt::print(stderr, "Nothing is waiting for review.\n");
    std::ranges::stable_sort(items, std::greater(), &Review::Item::time);
    for (const Review::Item& item : items) {
      // Keeping a later version takes care of the one that it was made from.
      if (item.origin != Review::Origin::kPrivateCopy && !is_there(item.file)) continue;
      require(write_all(STDOUT_FILENO, described(item, review_, state_)), "cannot write to stdout");
      if (is_at_terminal() && !put_to_person(item)) return;
    }
    if (!items.empty() && !is_at_terminal())
      fmt::print(stderr, "To act on one: postern review --keep PATH, or postern review --drop PATH\n");
  }

  void tidy() const {
    const Fd lock = lock_folder(state_.folder);
    if (runs_.leave()) review_.tidy();
  }

 private:
  static std::string shown_here(const Path& path) {
    return printable(path.lexically_proximate(std::filesystem::current_path()).string());
  }

  Items named(const std::vector<std::string>& names) const {
    const Items all = names.empty() ? Items() : review_.items();
    Items found;
    for (const std::string& name : names) {
      const Path given = (std::filesystem::absolute(name) / "").lexically_normal().parent_path();
      const size_t before = found.size();
      std::ranges::copy_if(all, std::back_inserter(found), [&](const Review::Item& item) {
        return is_within(item.path, given) || shown_here(item.path) == name;
      });
      if (found.size() == before)
        throw SetupError(fmt::format(
            "nothing at {} is waiting for review; `postern review --list` shows what is", printable(name)));
    }
    return found;
  }

  void keep(const Review::Item& item) const {
    const Fd lock = lock_folder(state_.folder);
    if (review_.keep(item))
      fmt::print(stderr, "The project had another {}, which is now waiting for review in its turn.\n",
                 shown_here(item.path));
    // Or a run that is under way would take it for new.
    sandbox::Baseline baseline(state_);
    if (!baseline.exists()) return;
    baseline.add_file(item.path, {sandbox::digest_of(item.path), sandbox::identity_of(item.path)});
    baseline.save();
  }

  // False if the person has had enough.
  bool put_to_person(const Review::Item& item) const {
    while (true) {
      const std::string reply =
          ask_at_terminal("[k]eep it in the project, [d]rop it for good, [s]kip, [q]uit? ").value_or("q");
      if (reply == "k" || reply == "keep") keep(item);
      if (reply == "d" || reply == "drop") review_.drop(item);
      if (is_any_of_ignoring_case(reply, std::array{"k", "keep", "d", "drop", "s", "skip", ""})) return true;
      if (reply == "q" || reply == "quit") return false;
    }
  }

  sandbox::ProjectState state_;
  sandbox::RunLock runs_;
  Review review_;
};

int review(const ReviewOptions& options) {
  const StateFolder state(options);
  const Reviewer reviewer(state);
  if (options.lists) {
    reviewer.list();
  } else if (options.keep.empty() && options.drop.empty()) {
    reviewer.go_through();
  } else {
    reviewer.keep_and_drop(options.keep, options.drop);
  }
  reviewer.tidy();
  return 0;
}

}  // namespace

sandbox::KeepQuestion keep_question(const sandbox::ProjectState& state) {
  if (!is_at_terminal()) return {};
  return [&state](const std::vector<sandbox::NewFile>& files) {
    std::set<Path> kept;
    fmt::print(stderr, "postern: {} appeared during the run, and your tools would obey {}.\n",
               files.size() == 1 ? "a file has" : fmt::format("{} files have", files.size()),
               files.size() == 1 ? "it" : "them");
    for (const sandbox::NewFile& file : files) {
      const std::optional<sandbox::FileContent> content = sandbox::read_plainly(file.path);
      fmt::print(stderr, "\n{}\n{}", state.shown(file.path),
                 content ? indented(sandbox::difference({}, *content)) : "");
      const std::string reply =
          ask_at_terminal("Keep it? If not, it waits in `postern review`. [y]es, [N]o, [q] for no to all: ")
              .value_or("q");
      if (reply == "q") break;
      if (is_any_of_ignoring_case(reply, std::array{"y", "yes", "k", "keep"})) kept.insert(file.path);
    }
    return kept;
  };
}

void add_review(const Flags& parent) {
  const auto [flags, options] =
      parent.add("review", "Keep or drop the tool settings that runs have made or changed", review);
  flags.toggle("--list", options.lists, "Print their paths, one a line");
  flags.list("--keep", options.keep, "PATH", "Put these in the project").excludes("--list");
  flags.list("--drop", options.drop, "PATH", "Delete these for good").excludes("--list");
  flags.footer(
      "With no flag it shows each difference, and at a terminal asks. A folder stands for all in it.");
}

}  // namespace postern::cli
