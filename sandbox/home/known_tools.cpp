#include "sandbox/home/known_tools.h"

#include <fnmatch.h>
#include <re2/re2.h>

#include <utility>

#include "base/text.h"

namespace postern::sandbox {

const yaml::Node& known_tools() {
  static constexpr uint8_t kText[] = {
#embed "known_tools.yaml"
  };
  static const yaml::Node kRoot = yaml::Node::parse(as_text(kText), "known_tools.yaml");
  return kRoot;
}

std::span<const yaml::Node> items_under(const yaml::Node& node, std::string_view key) {
  const yaml::Node* found = node.find(key);
  return found != nullptr ? found->items() : std::span<const yaml::Node>();
}

Path users_path(const Path& usual) {
  for (const yaml::Node& moved : known_tools().get("moved").items()) {
    const std::string& from = moved.get("path").text();
    if (!is_within("/" / usual, "/" + from)) continue;
    for (const std::string& to : moved.get("to").texts()) {
      const size_t slash = std::min(to.find('/'), to.size());
      const std::string value = environment_variable(to.substr(1, slash - 1)).value_or("");
      if (value.starts_with('/')) return value + to.substr(slash) + usual.string().substr(from.size());
    }
  }
  return home_folder() / usual;
}

std::vector<Path> expand_home_pattern(const Path& pattern) {
  std::vector<Path> paths = {""};
  for (const Path& component : pattern) {
    for (const Path& parent : std::exchange(paths, {})) {
      if (!component.native().contains('*')) {
        paths.push_back(parent / component);
        continue;
      }
      std::error_code missing;
      for (const auto& entry : std::filesystem::directory_iterator(users_path(parent), missing)) {
        if (fnmatch(component.c_str(), entry.path().filename().c_str(), FNM_PERIOD) == 0)
          paths.push_back(parent / entry.path().filename());
      }
    }
  }
  return paths;
}

Names::Names(const yaml::Node& node, std::string_view key, const std::vector<Path>& projects) {
  const yaml::Node* given = node.find(key);
  if (given == nullptr) return;
  std::string any_project;
  for (const Path& project : projects)
    any_project += (any_project.empty() ? "" : "|") + RE2::QuoteMeta(project.string());
  expression_ = std::make_shared<const RE2>(
      "(?is)" + replaced(given->text(), "{project}", "(?-i:" + any_project + ")"), RE2::Latin1);
  invariant(expression_->ok(), "known_tools.yaml has only valid expressions");
}

bool Names::has(std::string_view name) const {
  return expression_ && RE2::FullMatch(re2::StringPiece(name.data(), name.size()), *expression_);
}

}  // namespace postern::sandbox
