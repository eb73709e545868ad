#include "proxy/supervisor/state_folder.h"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fcntl.h>
#include <sys/file.h>
#include <cerrno>
#include <ctime>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json_value.h"
#include "base/text.h"
#include "proxy/sources/sources.h"
#include "sandbox/project/git_places.h"

namespace postern {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestFile = 4096;
constexpr size_t kKeyBytes = 32;

void make_private_folder(const Path& path) {
  std::error_code ignored;  // mkdir will say
  fs::create_directories(path.parent_path(), ignored);
  struct stat status{};
  require((mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) && stat(path.c_str(), &status) == 0,
          "cannot make " + path.string());
  if (!S_ISDIR(status.st_mode)) throw SetupError(fmt::format("{} is not a folder", path.string()));
  // Whoever owns the folder, or shares it as /tmp is shared, could plant keys in it.
  if ((status.st_uid != geteuid() && status.st_uid != 0 && geteuid() != 0) ||
      (status.st_mode & S_ISVTX) != 0) {
    throw SetupError(fmt::format(
        "{} is not this user's alone; name a folder of Postern's own with --state-dir", path.string()));
  }
  require((status.st_mode & 077) == 0 || chmod(path.c_str(), 0700) == 0,
          "cannot make private " + path.string());
}

// In a list, a key of several lines is written as a JSON string.
Result<Keys::List> keys_in(std::string_view text, bool is_list) {
  constexpr size_t kMostKeys = 16;
  Keys::List keys;
  for (const std::string_view line : is_list ? split(text, '\n') : std::vector{text}) {
    if (is_list && (trim(line).empty() || trim(line).starts_with('#'))) continue;
    const Result<JsonValue> quoted =
        is_list && trim(line).starts_with('"') ? JsonValue::parse(trim(line)) : Error{};
    if (keys.emplace_back(trim(quoted ? quoted->text() : line)).size() < kKeyBytes)
      return Error{fmt::format("{} needs 32 characters or more; `openssl rand -hex 32` makes one",
                               is_list ? "each" : "it")};
  }
  if (keys.empty() || keys.size() > kMostKeys) return Error{"the list needs from 1 to 16 keys"};
  return keys;
}

// The policy's hash, and if it names lists, teams or a ceiling, one of all those.
std::string acceptance_of(std::string_view content, const Settings& settings) {
  std::string named;
  if (settings.inputs) {
    for (const auto& [file, text] : settings.inputs->all(PolicyInputs::Kind::kFile)) {
      // The machine's lists are not the user's to accept.
      if (!is_within(file, Path(Settings::kSystemCeiling).parent_path()))
        named += sha256(file) + sha256(text);
    }
  }
  return to_hex(sha256(content)) + "\n" + (named.empty() ? "" : to_hex(sha256(named)) + "\n");
}

}  // namespace

StateFolder::StateFolder(const Locations& locations) : path_(path_for(locations)) {
  make_private_folder(path_);
  const Fd lock = lock_folder(path_);
  if (read_or_create("version", kFormatVersion) != kFormatVersion) {
    throw SetupError(
        fmt::format("{} is in a format that only a later release of Postern can read", path_.string()));
  }
}

std::string StateFolder::own_key() const {
  const Fd lock = is_there(path_ / "state.key") ? Fd() : lock_folder(path_);
  std::string key = read_or_create("state.key", lock ? to_hex(random_bytes(kKeyBytes)) : "");
  if (key.size() == 2 * kKeyBytes) return key;
  throw SetupError(
      fmt::format("{} is damaged; restore it, or move it away and lose the placeholders and the means "
                  "to verify old audits",
                  (path_ / "state.key").string()));
}

std::string StateFolder::read_or_create(std::string_view name, std::string_view fresh) const {
  const Path file = path_ / name;
  if (!fs::exists(file)) replace_file(file, std::string(fresh) + "\n", 0600);
  const Result<std::string> content = read_file(file, kLargestFile);
  if (!content) throw SetupError(content.error().message);
  return std::string(trim(*content));
}

void StateFolder::share(const SharedSettings& shared, const CommandPlace& place) {
  shared_ = shared;
  command_place_ = place;
  if (shared.keys) read_keys();
}

void StateFolder::read_keys() {
  const Result<SharedSecret> text = fetch(*shared_.keys, command_place_);
  const Result<Keys::List> keys = text ? keys_in((*text)->reveal(), shared_.has_key_list) : text.error();
  if (!keys) throw SetupError(fmt::format("{}: keys: {}", shared_.keys->place, keys.error().message));
  shared_keys_ = *keys;
}

ca::Root StateFolder::root() const {
  if (!shared_.ca) return ca::Root(path_);
  ca::Root given(shared_.ca->cert, shared_.ca->key);
  given.copy_to(path_);
  return given;
}

std::string StateFolder::store_location() const {
  // SQLite asks for its files by their real paths.
  if (!shared_.redis) return fs::weakly_canonical(path_ / "state.db");
  const Result<SharedSecret> text = fetch(*shared_.redis, command_place_);
  const Result<RedisUrl> url = text ? RedisUrl::parse((*text)->reveal()) : text.error();
  if (!url) throw SetupError(fmt::format("{}: redis: {}", shared_.redis->place, url.error().message));
  return std::string((*text)->reveal());
}

// Replicas must all take the same, so theirs follow the shared keys. Any other is made anew once it is
// deleted.
std::vector<std::string> StateFolder::admin_tokens() const {
  const Fd lock = lock_folder(path_);
  std::vector<std::string> tokens = shared_.keys ? keys().all("admin") : std::vector{random_bytes(kKeyBytes)};
  for (std::string& token : tokens) token = to_hex(token);
  if (shared_.keys) replace_file(path_ / "admin.token", tokens.front() + "\n", 0600);
  tokens.front() = read_or_create("admin.token", tokens.front());
  if (tokens.front().size() < kKeyBytes / 2)
    throw SetupError(
        fmt::format("{} is too short; delete it to have a new one made", (path_ / "admin.token").string()));
  return tokens;
}

void StateFolder::prune_audit(Duration keep) const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_ / "audit", ignored)) {
    if (entry.path().extension() != ".jsonl" || !entry.is_regular_file(ignored) ||
        entry.last_write_time(ignored) > fs::file_time_type::clock::now() - keep)
      continue;
    // Its writer holds a lock on it.
    const Fd file(open(entry.path().c_str(), O_RDONLY | O_CLOEXEC));
    if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0) fs::remove(entry.path(), ignored);
  }
}

Path StateFolder::last_good_file(const Path& folder, const Path& team) {
  return folder / "teams" / to_hex(sha256(team.string()));
}

void StateFolder::keep_last_good(const Settings& settings) const {
  if (settings.teams.empty()) return;
  make_private_folder(path_ / "teams");
  const auto texts = settings.inputs->all(PolicyInputs::Kind::kFile);
  for (const auto& [name, file] : settings.teams) {
    if (settings.team_errors.contains(file)) continue;
    const Result<std::string> kept = read_file(last_good_file(path_, file), Settings::kLargestFile);
    if (!kept || *kept != texts.at(file)) replace_file(last_good_file(path_, file), texts.at(file), 0600);
  }
}

Path StateFolder::default_path() {
  const Path given = environment_variable("XDG_STATE_HOME").value_or("");
  return (given.is_absolute() ? given : home_folder() / ".local/state") / "postern";
}

Path StateFolder::path_for(const Locations& locations) {
  const Path path = fs::absolute(locations.state_dir.empty() ? default_path() : Path(locations.state_dir))
                        .lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

AuditTarget StateFolder::audit_target(const std::string& flag, uint64_t rotate_size) const {
  if (!flag.empty()) return {flag};
  make_private_folder(path_ / "audit");
  // In containers that share a folder, every process may have the same id.
  return {
      path_ / "audit" /
          fmt::format("{:%Y%m%dT%H%M%SZ}-{}.jsonl", fmt::gmtime(std::time(nullptr)), to_hex(random_bytes(4))),
      rotate_size};
}

Path StateFolder::project_folder(const Path& project) const {
  constexpr size_t kLongestName = 40;
  make_private_folder(path_ / "projects");
  return path_ / "projects" /
         fmt::format("{}-{}", printable(project.filename().string()).substr(0, kLongestName),
                     to_hex(sha256(project.string()).substr(0, 8)));
}

Path StateFolder::home_owner(const Path& project) const {
  return is_there(project_folder(project) / "home") ? project : sandbox::main_worktree_of(project);
}

sandbox::ProjectState StateFolder::project_state(const Path& project) const {
  return {project, project_folder(project), masters().front(),
          [this](const Path& policy, std::string_view content) { return is_accepted(policy, content); }};
}

Path StateFolder::acceptance_file(const Path& policy) const {
  return path_ / "trusted" / to_hex(sha256(fs::absolute(policy).lexically_normal().string()));
}

bool StateFolder::is_accepted(const Path& policy, std::string_view content) const {
  const Result<std::string> accepted = read_file(acceptance_file(policy), kLargestFile);
  return accepted && trim(split(*accepted, '\n').front()) == to_hex(sha256(content));
}

bool StateFolder::is_accepted(const Path& policy, std::string_view content, const Settings& settings) const {
  const Result<std::string> accepted = read_file(acceptance_file(policy), kLargestFile);
  return accepted && trim(*accepted) == trim(acceptance_of(content, settings));
}

void StateFolder::accept(const Path& policy, std::string_view content, const Settings& settings) const {
  make_private_folder(path_ / "trusted");
  replace_file(acceptance_file(policy), acceptance_of(content, settings), 0600);
}

void StateFolder::note_served_policy(const Path& policy) const {
  std::error_code missing;
  if (is_in_fleet() || !has_own_root()) return replace_file(path_ / "served-policy", policy.string(), 0600);
  fs::remove(path_ / "served-policy", missing);
}

void StateFolder::check_whole() const {
  const Result<std::string> policy = read_file(path_ / "served-policy", kLargestFile);
  if (!policy || is_in_fleet() || !has_own_root()) return;
  throw SetupError(
      fmt::format("`serve` has used this folder with a `state` or `ca` of its policy's, so add --policy {}; "
                  "if that is over, delete {}",
                  shell_quoted(*policy), (path_ / "served-policy").string()));
}

}  // namespace postern
