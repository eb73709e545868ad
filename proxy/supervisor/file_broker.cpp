#include "proxy/supervisor/file_broker.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <utility>

#include "ca/certificate.h"
#include "sandbox/linux/process.h"

namespace postern {
namespace {

constexpr auto kResolversFiles = std::to_array<std::string_view>(
    {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/host.conf", "/dev/urandom"});

// openssl-rehash(1): eight hexadecimal digits, a dot and a number.
bool is_system_root(std::string_view path) {
  const size_t slash = path.rfind('/');
  const std::string_view name = path.substr(slash + 1);
  const std::string folders =
      environment_variable(X509_get_default_cert_dir_env()).value_or(X509_get_default_cert_dir());
  return path == ca::system_roots_file().native() ||
         (name.find_first_not_of("0123456789abcdef") == 8 && name[8] == '.' &&
          parse_decimal(name.substr(9)) && std::ranges::contains(split(folders, ':'), path.substr(0, slash)));
}

Result<Fd, int> opened(int descriptor) {
  if (descriptor < 0) return errno;
  return Fd(descriptor);
}

Result<Fd, int> call_on_database(const std::string& path, std::string_view suffix, int flags) {
  // Never a rollback journal: one can name any file for the next reader to delete.
  const bool is_journal = suffix == "-wal" || suffix == "-shm";
  if (!is_journal && (flags == FileCall::kUnlink || (!suffix.empty() && suffix != ".lock"))) return EACCES;
  if (flags == FileCall::kUnlink) return unlink(path.c_str()) == 0 ? Result<Fd, int>(Fd()) : errno;
  return opened(
      open(path.c_str(),
           (flags & (O_ACCMODE | O_CREAT | O_EXCL)) | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK, 0600));
}

}  // namespace

void FileBroker::set_database(std::string database) {
  const std::lock_guard lock(mutex_);
  database_ = std::move(database);
}

void FileBroker::set_roots(const std::vector<Path>& files) {
  std::map<std::string, std::string> roots;
  for (const Path& file : files) {
    for (const ca::Certificate& certificate : ca::read_certificates(file))
      roots[file] += ca::to_pem(certificate.get());
  }
  const std::lock_guard lock(mutex_);
  // The old policy may stay in force.
  roots.merge(roots_);
  roots_ = std::move(roots);
}

void FileBroker::serve(const Fd& socket) const {
  FileCall asked;
  for (ssize_t size = 0; std::cmp_greater_equal(
           size = TEMP_FAILURE_RETRY(recv(socket.get(), &asked, sizeof asked, 0)), sizeof asked.flags);) {
    const Result<Fd, int> result = call({asked.path.data(), size - sizeof asked.flags}, asked.flags);
    const auto error = std::bit_cast<std::array<char, sizeof(int)>>(result ? 0 : result.error());
    send_with(socket, {error.data(), error.size()},
              result && *result ? std::vector{result->get()} : std::vector<int>());
  }
}

Result<Fd, int> FileBroker::call(const std::string& path, int flags) const {
  const std::lock_guard lock(mutex_);
  if (!database_.empty() && path.starts_with(database_))
    return call_on_database(path, std::string_view(path).substr(database_.size()), flags);
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != O_RDONLY || path.contains('\0')) return EACCES;
  if (const auto roots = roots_.find(path); roots != roots_.end()) {
    Fd copy;
    return try_setup([&] { copy = sandbox::memory_file(roots->second); }) ? Result<Fd, int>(std::move(copy))
                                                                          : EMFILE;
  }
  if (!std::ranges::contains(kResolversFiles, path) && !is_system_root(path)) return ENOENT;
  return opened(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
}

}  // namespace postern
