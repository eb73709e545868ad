#include "sandbox/home/base_urls.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "policy/config/dotenv.h"
#include "policy/config/presets.h"
#include "sandbox/home/document.h"
#include "sandbox/home/known_tools.h"

namespace postern::sandbox {
namespace {

class BaseUrlCollector {
 public:
  void add_variables() {
    for (const yaml::Node& variable : variables_.entries())
      add_url(variable.text(), environment_variable(variable.key()).value_or(""), "$" + variable.key());
  }

  // `entry` is an item of base_urls.files in known_tools.yaml.
  void add_file(const yaml::Node& entry, const Path& path) {
    constexpr size_t kMaxFileBytes = 16 << 20;
    std::error_code missing;
    // The agent runs as this user, so it cannot read such a file either.
    if (!std::filesystem::is_regular_file(path, missing) || access(path.c_str(), R_OK) != 0) return;
    const Result<std::string> text = read_file(path, kMaxFileBytes);
    if (!text) throw SetupError(printable(text.error().message));
    if (entry.get("format").text() == "dotenv")
      return add_assignments(entry.get("keys"), *text, printable(path.string()));
    const Syntax syntax = entry.get("format").text() == "json" ? Syntax::kJson : Syntax::kToml;
    const Result<Document> document = parse_document(*text, syntax);
    if (document) {
      add_members(entry, *document, printable(path.string()));
    } else if (lowered(*text).contains("base_url")) {
      throw SetupError(fmt::format("cannot read the model API's base URL from {}: {}",
                                   printable(path.string()), document.error().message));
    }
  }

  const std::string& get_lines() const { return lines_; }

 private:
  void add_assignments(const yaml::Node& keys, const std::string& text, const std::string& source) {
    for (const DotenvEntry& assignment : parse_dotenv(as_plain_utf8(text))) {
      if (const yaml::Node* dialect = keys.find(assignment.name))
        add_url(dialect->text(), assignment.value, fmt::format("{} in {}", assignment.name, source));
    }
  }

  void add_members(const yaml::Node& entry, const Document& table, const std::string& source) {
    const yaml::Node* keys = entry.find("keys");
    for (const auto& member : table) {
      if (member.value().is_object()) add_members(entry, member.value().get_object(), source);
      const std::string key(member.key());
      const yaml::Node* dialect = variables_.find(key);
      if (dialect == nullptr && keys != nullptr) dialect = keys->find(key);
      if (dialect != nullptr && member.value().is_string())
        add_url(dialect->text(), member.value().get_string(), fmt::format("{} in {}", key, source));
    }
  }

  void add_url(const std::string& dialect, std::string_view value, const std::string& source) {
    constexpr size_t kMaxTotalBytes = 64 << 10;
    // Any other value names no HTTP server.
    if (!iequals(trim(value).substr(0, 4), "http")) return;
    const Result<std::string> url = Mirror::clean_url(value);
    if (!url) throw SetupError(fmt::format("{} is not a valid http or https URL", source));
    lines_ += fmt::format("{} {}\n", dialect, *url);
    if (lines_.size() > kMaxTotalBytes)
      throw SetupError(fmt::format("{}: the base URLs exceed {} bytes in total", source, kMaxTotalBytes));
  }

  const yaml::Node& variables_ = known_tools().get("base_urls").get("variables");
  std::string lines_;
};

// Only `start` if it is in no repository.
std::vector<Path> list_up_to_repository_root(const Path& start) {
  std::vector<Path> directories = {start};
  while (!is_there(directories.back() / ".git")) {
    if (!directories.back().has_relative_path()) return {start};
    directories.push_back(directories.back().parent_path());
  }
  return directories;
}

}  // namespace

std::string find_base_urls(const Path& project) {
  BaseUrlCollector collector;
  collector.add_variables();
  const std::vector<Path> directories = list_up_to_repository_root(project);
  std::vector<std::pair<const yaml::Node*, Path>> project_files;
  for (const yaml::Node& entry : known_tools().get("base_urls").get("files").items()) {
    for (const Path pattern : entry.get("path").texts()) {
      if (pattern.is_absolute()) {
        collector.add_file(entry, pattern);
        continue;
      }
      for (const Path& path : expand_home_pattern(pattern)) collector.add_file(entry, users_path(path));
      for (const Path& directory : directories) project_files.emplace_back(&entry, directory / pattern);
    }
  }
  for (const auto& [entry, path] : project_files) collector.add_file(*entry, path);
  return collector.get_lines();
}

}  // namespace postern::sandbox
