#include "sandbox/project/masked_files.h"

#include <fmt/core.h>

#include "policy/credentials/placeholders.h"
#include "policy/inspect/formats.h"

namespace postern::sandbox {
namespace {

bool holds_credential(const std::string& text, const Policy& policy) {
  return !with_placeholders(text, policy.keyring().credentials()).replacements.empty();
}

// What git has, the agent can read anyway. A mask on it would only keep git from removing it, as in a new
// worktree.
bool is_in_git(const Dotenv& file, const Policy& policy, Repositories& repositories) {
  const Repository* repository = repositories.nearest(file.path);
  return repository != nullptr && !holds_credential(file.text, policy) && repository->has_blob(file.text);
}

}  // namespace

// A link that the agent has made must not have Postern read, and show in part, a file from elsewhere.
void MaskedFiles::add(const Path& path, Role role, const Path& held) {
  std::error_code missing;
  const Path real = held.empty() && std::filesystem::is_symlink(path, missing)
                        ? std::filesystem::canonical(path, missing)
                        : path;
  const auto hides_it = [&](const Path& folder) { return is_within(real, folder); };
  if (role != Role::kSource &&
      (real.empty() || root_of(real, shown_) == nullptr || std::ranges::any_of(hidden_, hides_it)))
    return;
  if (files_.size() == kMostFiles && !files_.contains(real)) {
    has_too_many_ = true;
    return;
  }
  File& file = files_.try_emplace(real, File{{real}, role}).first->second;
  if (!held.empty()) file.held = held;
  if (role < file.role) file = {{real}, role, file.held};
}

void MaskedFiles::add(const Survey& found) {
  for (const Path& path : found.dotenvs) add(path, Role::kDotenv);
  // Later ones may be the agent's guesses at a password.
  for (const Path& path : has_started_ ? std::vector<Path>() : found.samples) {
    if (const std::optional<FileContent> sample = read_plainly(path, kLargestFile))
      rules_.add_sample(as_plain_utf8(sample->bytes));
  }
}

bool MaskedFiles::read_again() {
  bool has_changed = false;
  for (auto& [path, file] : files_) {
    const Path& source = !file.held.empty() && digest_of(path).empty() ? file.held : path;
    const std::string stamp = stamp_of(source);
    if (stamp == std::exchange(file.stamp, stamp) || stamp.empty()) continue;
    read(file, source);
    has_changed = true;
  }
  // One that is gone and has had no mask needs no more looks.
  std::erase_if(files_, [](const auto& entry) {
    return entry.second.stamp.empty() && !entry.second.is_masked && entry.second.role != Role::kSource;
  });
  return has_changed;
}

void MaskedFiles::read(File& file, const Path& source) {
  const std::optional<FileContent> content =
      read_plainly(source, file.role == Role::kSetting ? kLargestContent : kLargestFile);
  if (!content && !open_plainly(source)) return;
  const std::string saved = content && !content->is_link ? content->bytes : "";
  file.is_stale = true;
  file.is_unreadable = !content;
  file.size = saved.size();
  file.mode = content ? content->mode | S_IRUSR : file.mode;
  file.text = saved.contains('\0') && file.role != Role::kSetting ? as_plain_utf8(saved) : saved;
  file.secrets = file.role != Role::kSetting ? secrets_in_dotenv(file.text) : std::vector<DotenvSecret>();
  for (const DotenvSecret& secret : file.secrets) rules_.learn(secret);
}

bool MaskedFiles::put_secrets_in(Secrets& secrets) const {
  std::vector<Guarded> guarded;
  std::set<std::string> stand_ins(secrets.stand_ins.begin(), secrets.stand_ins.end());
  std::set<std::string_view> seen;
  size_t size = 0;
  for (const auto& [path, file] : files_) {
    for (const DotenvSecret& secret : file.secrets) {
      if (rules_.is_public(secret) || size > kMostSecretBytes) continue;
      stand_ins.insert(rules_.stand_in(secret));
      for (const std::string& reading : secret.readings) {
        if (!seen.insert(reading).second) continue;
        guarded.push_back({"protected:" + printable(secret.name), std::make_shared<const Secret>(reading)});
        size += reading.size();
      }
    }
  }
  const auto value_of = [](const Guarded& entry) { return entry.value->reveal(); };
  const bool is_same = std::ranges::equal(guarded, secrets.discovered, {}, value_of, value_of);
  secrets.discovered = std::move(guarded);
  secrets.stand_ins.assign(stand_ins.begin(), stand_ins.end());
  return !is_same;
}

Status MaskedFiles::check_limits() const {
  if (has_too_many_) return Error{fmt::format("the sandbox can see more than {} .env files", kMostFiles)};
  Secrets secrets;
  put_secrets_in(secrets);
  size_t size = 0;
  for (const Guarded& entry : secrets.discovered) size += entry.value->reveal().size();
  if (size <= kMostSecretBytes) return Ok{};
  return Error{fmt::format("the .env files hold more than {} KiB of secrets", kMostSecretBytes >> 10)};
}

bool MaskedFiles::holds_known_secret(const File& file, const Policy& policy) const {
  const auto is_known = [&](const Match& match) {
    const std::string_view found =
        std::string_view(file.text).substr(match.begin + match.label, match.end - match.begin - match.label);
    return match.kind == Match::Kind::kSecret && (match.format == nullptr || !match.format->is_password()) &&
           !file.text_from_git.contains(found) &&
           std::ranges::none_of(readable_values_,
                                [&](std::string_view value) { return value.contains(found); });
  };
  return holds_credential(file.text, policy) ||
         std::ranges::any_of(policy.detector().scan(file.text, {}).matches, is_known);
}

void MaskedFiles::note_readable(const File& file) {
  for (const DotenvSecret& secret : file.secrets) {
    if (file.is_masked && !rules_.is_revealed(secret)) continue;
    readable_values_.insert(secret.value);
    readable_values_.insert(secret.readings.begin(), secret.readings.end());
    if (!rules_.is_public(secret) && !rules_.is_revealed(secret) && !secret.readings.empty())
      readable_.insert(file.path);
  }
}

std::map<Path, Mask> MaskedFiles::masks(const Policy& policy, Repositories& repositories,
                                        const std::function<bool(const Path&)>& is_hosts) {
  std::map<Path, Mask> masks;
  for (auto& [path, file] : files_) {
    if (!file.is_stale) continue;
    const bool is_users = file.is_masked || !has_started_ || is_hosts(path) || file.is_unreadable;
    const bool is_known = !is_users && holds_known_secret(file, policy);
    if (is_known && is_in_git(file, policy, repositories)) {
      file.text_from_git = file.text;
      continue;
    }
    if (is_users || is_known) {
      // Git takes a file of another length for changed without reading it.
      const size_t longest = repositories.tracking(path) != nullptr ? file.size : kNowhere;
      std::string text = file.role == Role::kSetting
                             ? with_placeholders(file.text, policy.keyring().credentials()).text
                             : masked_dotenv(file, rules_, policy, longest);
      file.is_masked =
          file.is_masked || file.role == Role::kSource || file.is_unreadable || text != file.text;
      if (longest != kNowhere && text.size() < longest) text.resize(longest, '\n');
      if (file.is_masked) masks[path] = {Mask::Kind::kContent, std::move(text), false, file.mode};
    }
    note_readable(file);
  }
  return masks;
}

void MaskedFiles::settle() {
  has_started_ = true;
  for (auto& [path, file] : files_) file.is_stale = false;
}

std::vector<Path> MaskedFiles::paths() const {
  std::vector<Path> all;
  all.reserve(files_.size());
  for (const auto& [path, file] : files_) all.push_back(path);
  return all;
}

std::vector<Path> MaskedFiles::masked() const {
  std::vector<Path> all = paths();
  std::erase_if(all, [&](const Path& path) { return !files_.at(path).is_masked; });
  return all;
}

}  // namespace postern::sandbox
