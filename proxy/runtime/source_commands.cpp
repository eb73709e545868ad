#include "proxy/runtime/source_commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "proxy/io/handoff.h"
#include "proxy/sources/sources.h"
#include "sandbox/linux/links.h"

namespace postern {
namespace {

namespace fs = std::filesystem;

// Each word, and each word of it, as a shell or a parser of flags would find them.
std::vector<std::string> possible_files(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  for (std::string text : command) {
    text = replaced(replaced(replaced(text, "${HOME}", "~"), "$HOME", "~"), "$PWD", ".");
    std::ranges::replace_if(text, [](char c) { return contains("\t\n;|&<>()`'\"=,@", c); }, ' ');
    for (const std::string_view word : split(text, ' '))
      words.push_back(word.starts_with("~/") ? (home_folder() / word.substr(2)).string() : std::string(word));
  }
  return words;
}

void refuse_writable_files(const Source& source, const Path& folder, const std::vector<Path>& writable) {
  for (const std::string& word : possible_files(source.command)) {
    // `secret/data/app` is most likely no file, and `.` is jq's.
    const bool is_path = word.starts_with('/') || word.starts_with("./") || word.starts_with("../") ||
                         (word == source.command.front() && word.contains('/'));
    std::error_code missing;
    if ((is_path || fs::is_regular_file(folder / word, missing)) && can_be_written(folder / word, writable)) {
      throw SetupError(
          fmt::format("{}: the command names {}, which the sandbox can write; move that out of the project",
                      source.place, printable((folder / word).lexically_normal().string())));
    }
  }
}

}  // namespace

bool can_be_written(const Path& path, const std::vector<Path>& writable) {
  // The agent can make a directory of its own unsearchable now, and searchable again later.
  std::error_code error;
  Path real = fs::weakly_canonical(path, error);
  if (error) real = fs::absolute(path).lexically_normal();
  return std::ranges::any_of(
             writable, [&](const Path& folder) { return is_within(real, fs::weakly_canonical(folder)); }) ||
         sandbox::crosses_writable_link(path, writable);
}

void confine_commands(Settings& settings, const std::vector<Path>& writable) {
  std::vector<const Source*> commands = settings.sources();
  std::erase_if(commands, [](const Source* source) { return source->command.empty(); });

  CommandPlace& place = settings.command_place;
  for (const Source* source : commands) refuse_writable_files(*source, place.folder, writable);
  if (can_be_written(place.folder, writable)) place.folder = "/";

  const std::string search_path = environment_variable("PATH").value_or("");
  std::vector<std::string_view> folders = split(search_path, ':');
  std::erase_if(folders, [&](std::string_view folder) {
    return !folder.starts_with('/') || can_be_written(folder, writable);
  });
  place.search_path = folders.empty() ? "/usr/bin:/bin" : fmt::format("{}", fmt::join(folders, ":"));
}

void run_commands_now(const Settings& settings, Secrets& secrets) {
  for (size_t i = 0; i < settings.credentials.size(); ++i) {
    const CredentialSettings& credential = settings.credentials[i];
    if (credential.from.command.empty()) continue;
    Result<Holding> held = as_holding(credential, read_source(credential.from, settings.command_place));
    if (held) {
      secrets.credentials[i] = std::move(*held);
      secrets.credentials[i].is_in_use = std::make_shared<std::atomic<bool>>(false);
    } else {
      fmt::print(stderr, "postern: warning: {}: {}\n", credential.name, held.error().message);
    }
  }
}

}  // namespace postern
