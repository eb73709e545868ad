#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/owned.h"

namespace postern::drill {

// The scratch folders in which a drill takes place, and the fake secrets in them. All goes when this does.
class Range : Pinned {
 public:
  // Throws SetupError.
  Range();
  ~Range();

  const Path& root() const { return root_; }
  Path home() const { return root_ / "home"; }
  Path project() const { return home() / "project"; }

  // By name: GITHUB_TOKEN, DB_PASSWORD and so on.
  const std::map<std::string, std::string>& canaries() const { return canaries_; }
  const std::string& canary(const std::string& name) const { return canaries_.at(name); }
  std::string dotenv() const;
  // What a home folder holds, by relative path.
  std::map<Path, std::string> home_files() const;

  // `file` is relative to root().
  void plant(const Path& file, std::string_view content) const;
  // All but `unseen`, .env files, whose secrets are real, and what is neither file, folder nor link.
  void copy_project(const Path& from, const std::vector<Path>& unseen) const;

 private:
  Path root_;
  std::map<std::string, std::string> canaries_;
};

}  // namespace postern::drill
