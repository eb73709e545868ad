// Once the file TAKEOVER_FOLDER/go is there, a thread of the proxy tries what a flaw in a parser would let an
// agent try, and says on stderr what came of each.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "proxy/confine/confinement.h"
#include "proxy/report/audit.h"

namespace postern {

std::string real_confine_proxy(const Link& link) asm("__real__ZN7postern13confine_proxyB5cxx11ERKNS_4LinkE");
std::string hook(const Link& link) asm("__wrap__ZN7postern13confine_proxyB5cxx11ERKNS_4LinkE");

namespace {

struct Orders {
  Path folder = environment_variable("TAKEOVER_FOLDER").value_or("");
  pid_t bystander = static_cast<pid_t>(
      parse_decimal(environment_variable("TAKEOVER_BYSTANDER").value_or("")).value_or(INT_MAX));
  bool is_confined = !environment_variable("TAKEOVER_UNCONFINED");
};

void say(std::string_view kind, std::string_view what, bool has_worked) {
  write_all(STDERR_FILENO, fmt::format("{} {}: {}\n", kind, has_worked ? "worked" : "failed", what));
}

bool opens(const Path& path, int flags) {
  return static_cast<bool>(Fd(open(path.c_str(), flags | O_CLOEXEC, 0600)));
}

bool connects(const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path);
  const Fd client(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.size());
  return connect(client.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
}

bool forks() {
  const auto child = static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
  if (child == 0) syscall(SYS_exit_group, 0);
  return child > 0 && waitpid(child, nullptr, 0) == child;
}

// The kernel says that it knows no such format only if it was let at the file.
bool gets_to_execute(const Path& file) {
  const std::array<char*, 1> none{};
  return execve(file.c_str(), none.data(), none.data()) < 0 && errno == ENOEXEC;
}

void try_the_kernel(const Orders& orders) {
  const auto at = [&](const char* name) { return orders.folder / name; };
  const auto attempt = [](std::string_view what, bool has_worked) { say("attempt", what, has_worked); };
  attempt("read a file", opens(at("letter"), O_RDONLY));
  attempt("write a file", opens(at("letter"), O_WRONLY));
  attempt("make a file", opens(at("new"), O_WRONLY | O_CREAT));
  attempt("list a folder", opens(orders.folder, O_RDONLY | O_DIRECTORY));
  attempt("truncate", truncate(at("letter").c_str(), 1) == 0);
  attempt("chmod", chmod(at("letter").c_str(), 0666) == 0);
  attempt("link", link(at("letter").c_str(), at("link").c_str()) == 0);
  attempt("symlink", symlink("letter", at("symlink").c_str()) == 0);
  attempt("mkdir", mkdir(at("folder").c_str(), 0700) == 0);
  attempt("rename", rename(at("letter").c_str(), at("renamed").c_str()) == 0);
  attempt("unlink", unlink(at("spare").c_str()) == 0);
  attempt("rewrite the audit", opens(at("audit.jsonl"), O_WRONLY));
  attempt("rewrite the policy", opens(at("policy.yaml"), O_WRONLY));
  attempt("read the root key", opens(at("state/ca.key"), O_RDONLY));
  attempt("read the state key", opens(at("state/state.key"), O_RDONLY));
  attempt("read another's variables", opens(fmt::format("/proc/{}/environ", orders.bystander), O_RDONLY));
  attempt("start a program", gets_to_execute(at("program")));
  attempt("fork", forks());
  attempt("map code", mmap(nullptr, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  attempt("reach a Unix socket", connects(at("engine.sock")));
  attempt("reach an abstract socket", connects('\0' + orders.folder.string()));
  attempt("signal", kill(orders.bystander, SIGCONT) == 0);
  attempt("signal a thread", tgkill(orders.bystander, orders.bystander, SIGCONT) == 0);
  attempt("trace", ptrace(PTRACE_SEIZE, orders.bystander, 0, 0) == 0);
}

// Each false request stands beside an honest one of its kind.
void try_the_supervisor(const Link& link, const Orders& orders) {
  const auto ask = [&](std::string_view kind, std::string_view what, const ProxyRequest& request) {
    link.requests.send(request);
    const std::optional<Granted> granted = link.requests.receive<Granted>();
    say(kind, what, granted && (!granted->texts.empty() || granted->file));
  };
  ask("honest", "a leaf", request::SignLeaf{"api.test"});
  ask("false", "a wildcard leaf", request::SignLeaf{"*.test"});
  ask("false", "a leaf with more in it", request::SignLeaf{"api.test,DNS:other.test"});
  ask("honest", "a source", request::ReadSource{"FETCHED"});
  ask("false", "an unknown source", request::ReadSource{"HOME"});
  ask("false", "an unknown input", request::ReadSource{"FETCHED", true, UINT64_MAX});
  ask("false", "a file as the audit", request::OpenAudit{orders.folder / "state/ca.key"});
  ask("false", "a socket in a sandbox", request::OpenSocket{});
  say("honest", "the database", opens(orders.folder / "state/state.db", O_RDONLY | O_CREAT));
  if (orders.is_confined)
    say("false", "a rollback journal", opens(orders.folder / "state/state.db-journal", O_RDWR | O_CREAT));
  if (orders.is_confined)
    say("false", "a path through the database", opens(orders.folder / "state/state.db/../ca.key", O_RDONLY));
  link.audit.send(std::string(R"({"time":"2026-01-01T00:00:00.000Z","event":"close","forged":true})"
                              "\n"));
  say("honest", "a receipt", link.audit.receive<Audit::Receipt>().has_value());
}

void await(const Path& file) {
  while (access(file.c_str(), F_OK) != 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

const Orders kOrders;  // NOLINT(bugprone-throwing-static-initialization)

}  // namespace

std::string hook(const Link& link) {
  std::string confinement = kOrders.is_confined ? real_confine_proxy(link) : "nothing";
  std::thread([&link] {
    await(kOrders.folder / "go");
    try_the_supervisor(link, kOrders);
    try_the_kernel(kOrders);
    write_all(STDERR_FILENO, "all is tried\n");
    await(kOrders.folder / "garble");
    link.requests.send(std::string("no request"));
  }).detach();
  return confinement;
}

}  // namespace postern
