#include "sandbox/project/known_files.h"

#include "base/text.h"
#include "base/yaml.h"

namespace postern::sandbox {
namespace {

constexpr uint8_t kKnownFiles[] = {
#embed "known_files.yaml"
};

class PathPatterns {
 public:
  explicit PathPatterns(const yaml::Node& list) {
    for (const yaml::Node& group : list.items()) {
      for (const std::string& text : group.texts()) {
        std::vector<Name>& pattern = patterns_.emplace_back();
        for (const std::string_view name : split(text, '/')) {
          const std::vector<std::string_view> ends = split(name, '*');
          pattern.insert(pattern.begin(), {std::string(ends.front()),
                                           std::string(ends.size() > 1 ? ends.back() : ""), ends.size() > 1});
        }
      }
    }
  }

  bool match_end_of(std::string_view path) const {
    const std::string_view last = path.substr(path.rfind('/') + 1);
    return std::ranges::any_of(patterns_, [&](const std::vector<Name>& pattern) {
      return pattern.front().matches(last) && matches(pattern, path);
    });
  }

  bool start_with(std::string_view name) const {
    return std::ranges::any_of(
        patterns_, [&](const std::vector<Name>& pattern) { return pattern.back().matches(name); });
  }

 private:
  struct Name {
    std::string start;
    std::string end;
    bool has_star;

    bool matches(std::string_view name) const {
      return (has_star ? name.size() >= start.size() + end.size() : name.size() == start.size()) &&
             iequals(name.substr(0, start.size()), start) &&
             iequals(name.substr(name.size() - end.size()), end);
    }
  };

  static bool matches(const std::vector<Name>& pattern, std::string_view path) {
    return std::ranges::all_of(pattern, [&](const Name& name) {
      const size_t slash = path.rfind('/');
      const std::string_view last =
          std::exchange(path, path.substr(0, slash == kNowhere ? 0 : slash)).substr(slash + 1);
      return !last.empty() && name.matches(last);
    });
  }

  std::vector<std::vector<Name>> patterns_;  // each from its last name to its first
};

struct KnownFiles {
  yaml::Node root = yaml::Node::parse(as_text(kKnownFiles), "known_files.yaml");
  PathPatterns settings{root.get("settings")};
  PathPatterns not_settings{root.get("not_settings")};
  PathPatterns hook_folders{root.get("hook_folders")};
  PathPatterns dotenvs{root.get("dotenvs")};
  PathPatterns installed{root.get("installed")};
  std::vector<std::string> sample_words = root.get("sample_words").texts();

  bool has_sample_word(std::string_view name) const {
    const std::string words = replaced(replaced(name, "-", "."), "_", ".");
    return std::ranges::any_of(split(words, '.'), [&](std::string_view word) {
      return is_any_of_ignoring_case(word, sample_words);
    });
  }
};

const KnownFiles& known_files() {
  static const KnownFiles known;
  return known;
}

}  // namespace

bool is_above_settings(std::string_view name) {
  return known_files().settings.start_with(name);
}

std::vector<std::string> usual_hook_folders() {
  return known_files().root.get("hook_folders").texts();
}

PathKind PathKind::of_entry(std::string_view path) const {
  const KnownFiles& known = known_files();
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (is_in_git || name == ".git") return {.is_installed = is_installed, .is_in_git = true};
  if (is_installed) return {.is_installed = true};
  PathKind kind{.setting_end = setting_end};
  if (is_setting() && (known.not_settings.match_end_of(path) || known.hook_folders.match_end_of(path)))
    kind.setting_end = 0;
  if (!is_setting() && known.settings.match_end_of(path)) kind.setting_end = path.size();
  const bool is_named_so = known.dotenvs.match_end_of(path);
  kind.is_sample = (is_named_so || name.starts_with("env.")) && known.has_sample_word(name);
  kind.is_dotenv = is_named_so && !kind.is_sample;
  kind.is_installed = !kind.is_setting() && !kind.is_dotenv && known.installed.match_end_of(path);
  return kind;
}

PathKind PathKind::of_path(std::string_view path) const {
  PathKind kind = *this;
  for (size_t end = 0; end < path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    kind = kind.of_entry(path.substr(0, end));
  }
  return kind;
}

}  // namespace postern::sandbox
