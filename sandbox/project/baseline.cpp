#include "sandbox/project/baseline.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "sandbox/linux/plain_files.h"

namespace postern::sandbox {
namespace {

constexpr auto kListNames = std::to_array<std::string_view>(
    {"named", "hook-folder", "unguarded", "mount-point", "exclude-file", "released"});

// A value may hold a token.
std::string setting_key(const Path& file, const GitSetting& setting) {
  return to_hex(sha256(fmt::format("{0}{3}{1}{3}{2}", file.string(), setting.key, setting.value, '\0')));
}

}  // namespace

Baseline::Baseline(const ProjectState& state) : file_(state.folder / "baseline") {
  reload();
  is_saved_ = exists();
  if (!is_saved_) write({"start", std::to_string(to_millis(wall_now()))});
}

void Baseline::save() {
  if (!is_saved_) replace_file(file_, as_records_file(std::exchange(unsaved_, {})), 0600);
  is_saved_ = true;
  if (!unsaved_.empty() && append_records(file_, unsaved_)) unsaved_.clear();
}

void Baseline::reload() {
  for (const Record& record : read_records(file_)) apply(record);
  for (const Record& record : unsaved_) apply(record);
}

void Baseline::remove() {
  std::error_code missing;
  std::filesystem::remove(file_, missing);
}

void Baseline::write(Record record) {
  apply(record);
  unsaved_.push_back(std::move(record));
}

void Baseline::apply(const Record& record) {
  if (record.size() < 2) return;
  const std::string& kind = record[0];
  const std::string& subject = record[1];
  if (const auto* list = std::ranges::find(kListNames, kind); list != kListNames.end())
    lists_.at(list - kListNames.begin()).insert(subject);
  if ((kind == "root" || kind == "git-root") && !std::ranges::contains(roots_, Path(subject), &Root::path))
    roots_.push_back({subject, kind == "git-root"});
  if (kind == "file" && record.size() == 6)
    files_[subject] = {record[2], record[3], record[4] == "tracked", record[5]};
  if (kind == "start") start_ = from_millis(static_cast<int64_t>(parse_decimal(subject).value_or(0)));
  if (kind == "guarded") guarded_.insert(subject);
  if (kind == "deleted") guarded_.erase(subject);
  if (kind == "repository" && record.size() > 2) repositories_[subject] = record;
  if (kind == "git-setting") git_settings_.insert(subject);
}

void Baseline::add_root(const Root& root) {
  write({root.is_git_folder ? "git-root" : "root", root.path});
}

void Baseline::add(List list, const Path& path) {
  if (!all(list).contains(path)) write({std::string(kListNames.at(static_cast<size_t>(list))), path});
}

bool Baseline::holds_within(List list, const Path& path) const {
  const std::set<Path>& paths = all(list);
  for (Path place = path; !paths.empty() && place != place.parent_path(); place = place.parent_path()) {
    if (paths.contains(place)) return true;
  }
  return false;
}

void Baseline::add_file(const Path& path, const File& file) {
  write({"file", path, file.digest, file.identity, file.is_tracked ? "tracked" : "untracked",
         file.hosts_digest});
}

const Baseline::File* Baseline::find(const Path& path) const {
  const auto file = files_.find(path);
  return file != files_.end() ? &file->second : nullptr;
}

void Baseline::set_guarded_in(const std::string& folder, const Path& name, bool is_guarded) {
  if (!folder.empty() && is_guarded_in(folder, name) != is_guarded)
    write({is_guarded ? "guarded" : "deleted", folder + "/" + name.string()});
}

void Baseline::set_guarded(const Path& path, bool is_guarded) {
  set_guarded_in(identity_of(path.parent_path()), path.filename(), is_guarded);
}

void Baseline::set_guarded_folder(const Path& folder) {
  set_guarded_in(identity_of(folder), "", true);
}

bool Baseline::is_guarded_in(const std::string& folder, const Path& name) const {
  return guarded_.contains(folder + "/" + name.string());
}

bool Baseline::is_guarded(const Path& path) const {
  if (is_guarded_in(identity_of(path.parent_path()), path.filename())) return true;
  for (Path folder = path.parent_path(); root_of(folder, roots_) != nullptr; folder = folder.parent_path()) {
    if (is_guarded_in(identity_of(folder), "")) return true;
  }
  return false;
}

bool Baseline::is_unchanged(const Path& path) const {
  const File* file = find(path);
  return digest_of(path) == (file != nullptr ? file->digest : "");
}

bool Baseline::is_as_host_left_it(const Path& path) const {
  const File* file = find(path);
  return is_unchanged(path) ||
         (file != nullptr && !file->hosts_digest.empty() && digest_of(path) == file->hosts_digest);
}

void Baseline::add_repository(const Path& git_folder, bool is_guarded, const std::vector<std::string>& tips) {
  Record record = {"repository", identity_of(git_folder), is_guarded ? "guarded" : "swept"};
  record.append_range(tips);
  write(std::move(record));
}

bool Baseline::is_guarded_repository(const Path& git_folder) const {
  const auto known = repositories_.find(identity_of(git_folder));
  return known != repositories_.end() && known->second[2] == "guarded";
}

std::vector<std::string> Baseline::tips_of(const Path& git_folder) const {
  const auto known = repositories_.find(identity_of(git_folder));
  return known != repositories_.end() ? Record(known->second.begin() + 3, known->second.end()) : Record();
}

void Baseline::add_git_setting(const Path& file, const GitSetting& setting) {
  write({"git-setting", setting_key(file, setting)});
}

bool Baseline::had_git_setting(const Path& file, const GitSetting& setting) const {
  return git_settings_.contains(setting_key(file, setting));
}

}  // namespace postern::sandbox
