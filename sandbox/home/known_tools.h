#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/yaml.h"

namespace re2 {
class RE2;
}

namespace postern::sandbox {

// known_tools.yaml, which explains itself.
const yaml::Node& known_tools();
std::span<const yaml::Node> items_under(const yaml::Node& node, std::string_view key);

// Where the user keeps what is usually at this path below the home.
Path users_path(const Path& usual);

// Returns the paths, relative to the home, that `pattern` matches. One without a wildcard need not exist.
std::vector<Path> expand_home_pattern(const Path& pattern);

// One of that file's regular expressions. If there is none under the key, it matches nothing.
class Names {
 public:
  Names(const yaml::Node& node, std::string_view key, const std::vector<Path>& projects = {});
  bool has(std::string_view name) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace postern::sandbox
