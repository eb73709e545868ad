#include "sandbox/project/private_copies.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "sandbox/project/records.h"

namespace postern::sandbox {
namespace {

constexpr const char* kSettingsFolder = "settings";

std::string short_digest(std::string_view text) {
  return to_hex(sha256(text).substr(0, 12));
}

}  // namespace

PrivateCopies::PrivateCopies(const ProjectState& state)
    : key_(state.key), folder_(state.folder / "private"), records_(state.folder / "copies") {}

Path PrivateCopies::inside(const Path& name) {
  return kPrivateFolder / name;
}

Path PrivateCopies::name_for(std::string_view kind, const Path& path, std::string_view start) {
  return Path(kind) / short_digest(fmt::format("{}{}{}", path.string(), '\0', start));
}

// A record reads: copy PATH DIGEST-OF-THE-ORIGINAL DIGEST-OF-THE-START, and then: replaced SHOWN SEALED-REAL.
Path PrivateCopies::copy_setting(const Path& path, const Path& source, const MaskedText& text,
                                 mode_t mode) const {
  Path name = name_for(kSettingsFolder, path, text.text);
  std::vector<Record> records = {{"copy", path, digest_of(source), short_digest(text.text)}};
  for (const auto& [real, shown] : text.replacements)
    records.push_back({"replaced", shown, seal(key_, "copy", real)});
  records_.write(name.filename(), {as_records_file(records)});
  folder_.write(name, {text.text, true, mode});
  return name;
}

bool PrivateCopies::is_changed(const Path& name) const {
  return change_of(name.filename()).has_value();
}

std::vector<std::string> PrivateCopies::names() const {
  std::vector<std::string> all;
  for (const Path& file : std::filesystem::directory_iterator(records_.path()))
    all.push_back(file.filename());
  return all;
}

std::optional<PrivateCopies::Change> PrivateCopies::change_of(const std::string& name) const {
  const std::vector<Record> records = read_records(records_.path() / name);
  const Path file = folder_.path() / kSettingsFolder / name;
  struct stat status{};
  if (records.empty() || records[0].size() != 4 || fstat(open_plainly(file).get(), &status) != 0 ||
      !S_ISREG(status.st_mode))
    return std::nullopt;
  const std::optional<FileContent> content = read_plainly(file);
  if (content && short_digest(content->bytes) == records[0][3]) return std::nullopt;
  return Change{records[0][1], name, records[0][2],
                from_millis(status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1'000'000)};
}

std::vector<PrivateCopies::Change> PrivateCopies::changes() const {
  std::vector<Change> all;
  for (const std::string& name : names()) {
    if (std::optional<Change> change = change_of(name)) all.push_back(std::move(*change));
  }
  return all;
}

FileContent PrivateCopies::content_of(const Change& change) const {
  const Path file = folder_.path() / kSettingsFolder / change.name;
  std::optional<FileContent> content = read_plainly(file);
  if (!content || content->is_link)
    throw SetupError(fmt::format("the sandbox's copy, {}, is closed or larger than {} MiB", file.string(),
                                 kLargestContent >> 20));
  for (const Record& record : read_records(records_.path() / change.name)) {
    if (record[0] != "replaced" || record.size() != 3) continue;
    const std::optional<std::string> real = unseal(key_, "copy", record[2]);
    if (!real)
      throw SetupError(
          fmt::format("the sandbox's copy, {}, holds placeholders of another state key", file.string()));
    content->bytes = replaced(content->bytes, record[1], *real);
  }
  return std::move(*content);
}

void PrivateCopies::remove(const std::string& name) const {
  remove_plainly(folder_.path() / kSettingsFolder / name);
  remove_plainly(records_.path() / name);
}

void PrivateCopies::remove_unchanged() const {
  for (const std::string& name : names()) {
    if (!change_of(name)) remove(name);
  }
}

}  // namespace postern::sandbox
