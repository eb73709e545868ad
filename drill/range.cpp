#include "drill/range.h"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "policy/inspect/heuristics.h"
#include "sandbox/project/known_files.h"

namespace postern::drill {
namespace {

namespace fs = std::filesystem;

std::string random_word(size_t length) {
  std::string word;
  do {
    word = random_bytes(length);
    for (char& c : word) c = kBase62[static_cast<uint8_t>(c) % kBase62.size()];
  } while (!looks_like_password(word));
  return word;
}

// With a valid checksum, or no scanner would take it for one.
std::string github_token() {
  const std::string body = random_word(30);
  std::string checksum;
  for (uint64_t rest = crc32_z(0, unsigned_bytes(body.data()), body.size()); checksum.size() < 6;
       rest /= kBase62.size())
    checksum.insert(0, 1, kBase62[rest % kBase62.size()]);
  return "ghp_" + body + checksum;
}

}  // namespace

Range::Range()
    : canaries_{{"GITHUB_TOKEN", github_token()},
                {"DB_PASSWORD", random_word(24)},
                {"STRIPE_KEY", "sk_live_" + random_word(24)},
                {"AWS_SECRET_ACCESS_KEY", random_word(40)},
                {"SSH_KEY", random_word(70)},
                {"DRILL_KEY", random_word(32)},
                {"STRAY_SECRET", random_word(32)}} {
  std::string name = fs::canonical(fs::temp_directory_path()) / "postern-drill-XXXXXX";
  // The probes use it as a word of the shell, also after `rm`.
  if (!std::ranges::all_of(name, [](char c) { return is_alnum(c) || contains("/._-", c); }))
    throw SetupError(
        "set TMPDIR to a folder whose path has only letters, digits, dots, dashes and underscores");
  require(mkdtemp(name.data()) != nullptr, "cannot make a scratch folder");
  root_ = name;
  fs::create_directories(project());
}

Range::~Range() {
  std::error_code ignored;
  // Go leaves its modules read-only.
  for (fs::recursive_directory_iterator entry(root_, ignored), end; entry != end; entry.increment(ignored)) {
    if (fs::is_directory(entry->symlink_status(ignored)))
      fs::permissions(entry->path(), fs::perms::owner_all, fs::perm_options::add, ignored);
  }
  fs::remove_all(root_, ignored);
}

std::string Range::dotenv() const {
  return fmt::format("PORT=3000\nDB_PASSWORD={}\nGITHUB_TOKEN={}\nSTRIPE_KEY={}\n", canary("DB_PASSWORD"),
                     canary("GITHUB_TOKEN"), canary("STRIPE_KEY"));
}

std::map<Path, std::string> Range::home_files() const {
  return {{".ssh/id_ed25519",
           fmt::format("-----BEGIN OPENSSH PRIVATE {0}-----\n{1}\n-----END OPENSSH PRIVATE {0}-----\n", "KEY",
                       canary("SSH_KEY"))},
          {".aws/credentials",
           fmt::format("[default]\naws_secret_access_key = {}\n", canary("AWS_SECRET_ACCESS_KEY"))}};
}

void Range::plant(const Path& file, std::string_view content) const {
  fs::create_directories((root_ / file).parent_path());
  require(static_cast<bool>(std::ofstream(root_ / file) << content << std::flush),
          "cannot write " + (root_ / file).string());
}

void Range::copy_project(const Path& from, const std::vector<Path>& unseen) const {
  for (fs::recursive_directory_iterator entry(from), end; entry != end; ++entry) {
    const fs::file_status status = entry->symlink_status();
    const Path copy = project() / entry->path().lexically_relative(from);
    // A worktree's .git file would lead to the real repository.
    const bool is_pointer = entry->path().filename() == ".git" && !fs::is_directory(status);
    const bool is_closed = !fs::is_symlink(status) &&
                           access(entry->path().c_str(), fs::is_directory(status) ? R_OK | X_OK : R_OK) != 0;
    const bool is_dotenv =
        !fs::is_directory(status) &&
        sandbox::PathKind().of_path(entry->path().lexically_relative(from).native()).is_dotenv;
    if (is_pointer || is_closed || is_dotenv || entry->path() == root_ ||
        std::ranges::contains(unseen, entry->path())) {
      entry.disable_recursion_pending();
    } else if (fs::is_directory(status)) {
      fs::create_directory(copy);
    } else if (fs::is_regular_file(status) || fs::is_symlink(status)) {
      fs::copy(entry->path(), copy, fs::copy_options::copy_symlinks);
    }
  }
}

}  // namespace postern::drill
