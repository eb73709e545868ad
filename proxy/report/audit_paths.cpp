#include "proxy/report/audit_paths.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "base/text.h"

namespace postern {
namespace {

class AuditLister {
 public:
  void add_path(const std::string& name, int depth) {
    struct stat status{};
    if ((name == "-" ? fstat(STDIN_FILENO, &status) : stat(name.c_str(), &status)) != 0) {
      const std::string cause = last_system_error();
      // `audit.keep` may have deleted it since the directory was read.
      if (depth == 0 || is_there(name)) add_error(name, cause);
      return;
    }
    const AuditPath::Id id{status.st_dev, status.st_ino};
    if (!visited_.insert(id).second) return;
    if (S_ISDIR(status.st_mode)) return add_directory(name, depth);
    if (depth > 0 && !S_ISREG(status.st_mode)) return;
    listing_.files.push_back(
        {.name = name,
         .id = id,
         .version = fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
         .is_regular = S_ISREG(status.st_mode),
         .is_from_directory = depth > 0});
  }

  AuditListing take_listing() { return std::move(listing_); }

 private:
  void add_directory(const std::string& name, int depth) {
    constexpr int kMaxDepth = 32;
    if (depth == kMaxDepth) return add_error(name, fmt::format("more than {} nested directories", kMaxDepth));
    std::set<std::string> children;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(name, error), end; entry != end; entry.increment(error)) {
      if (!entry->path().filename().native().starts_with('.')) children.insert(entry->path());
    }
    if (error) add_error(name, error.message());
    for (const std::string& child : children) add_path(child, depth + 1);
  }

  void add_error(const std::string& name, const std::string& cause) {
    listing_.errors.push_back(fmt::format("cannot read {}: {}", without_controls(name), cause));
  }

  AuditListing listing_;
  std::set<AuditPath::Id> visited_;
};

}  // namespace

bool AuditPath::may_be_unrelated() const {
  return is_from_directory &&
         !contains_any_ignoring_case(Path(name).filename().native(), {".json", ".ndjson", ".log", ".gz"});
}

Result<Fd> AuditPath::open() const {
  Fd file(name == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : ::open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return Error{"open() failed: " + last_system_error()};
  return file;
}

AuditListing list_audit_paths(const std::vector<std::string>& names) {
  AuditLister lister;
  for (const std::string& name : names) lister.add_path(name, 0);
  return lister.take_listing();
}

// A NUL is the sign of a zeroed block, of UTF-16, or of a compression other than gzip.
bool resembles_audit_record(std::string_view line) {
  return trim(line).starts_with('{') || line.contains(R"({"time":)") || line.contains(R"("decision":)") ||
         line.contains(R"("chain":)") || line.contains('\0');
}

}  // namespace postern
