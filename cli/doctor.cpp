#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/commands.h"
#include "drill/child.h"
#include "proxy/confine/confinement.h"
#include "proxy/runtime/policy_file.h"
#include "proxy/sources/sources.h"
#include "sandbox/linux/launcher.h"
#include "sandbox/linux/process.h"

namespace postern::cli {
namespace {

namespace fs = std::filesystem;

// Each check says what it has found, or throws with the fix.

std::string setting(const Path& name) {
  const Result<std::string> text = read_file("/proc/sys" / name, 64);
  return text ? std::string(trim(*text)) : "";
}

std::string check_kernel() {
  utsname system{};
  uname(&system);
  const std::vector<std::string_view> parts = split(system.release, '.');
  const std::pair<uint64_t, uint64_t> version{parse_decimal(parts.front()).value_or(0),
                                              parts.size() > 1 ? parse_decimal(parts[1]).value_or(0) : 0};
  if (version < std::pair<uint64_t, uint64_t>{5, 14})
    throw SetupError(
        fmt::format("Linux {} cannot lay the sandbox's masks or count its processes; update to 5.14 or later",
                    system.release));
  return fmt::format("Linux {}", system.release);
}

std::string check_namespaces() {
  if (setting("user/max_user_namespaces") == "0")
    throw SetupError("they are off; run `sudo sysctl user.max_user_namespaces=10000`");
  if (geteuid() == 0) return "not switched off";
  if (setting("kernel/unprivileged_userns_clone") == "0")
    throw SetupError("they are for root only; run `sudo sysctl kernel.unprivileged_userns_clone=1`");
  const Result<std::string> profile = read_file("/proc/self/attr/current", 4096);
  if (setting("kernel/apparmor_restrict_unprivileged_userns") == "1" &&
      (!profile || trim(*profile) == "unconfined")) {
    throw SetupError(fmt::format(
        "AppArmor forbids them to this program; install Postern's package, or run\n"
        "        echo 'abi <abi/4.0>, profile postern-local \"{}\" flags=(unconfined) {{ userns, }}' |\n"
        "          sudo tee /etc/apparmor.d/postern-local && sudo apparmor_parser -r "
        "/etc/apparmor.d/postern-local",
        fs::read_symlink("/proc/self/exe").string()));
  }
  return "not switched off";
}

std::string version_of(std::string_view name, std::string_view package) {
  const Result<std::string> version =
      sandbox::output_of({sandbox::find_system_program(name, package), "--version"}, {});
  if (!version)
    throw SetupError(fmt::format("`{}` does not run ({}); install the package {} again", name,
                                 printable(version.error().message), package));
  return printable(split(*version, '\n').front());
}

std::string check_policy(const Locations& options) {
  const PolicyFile file(options);
  if (file.is_absent()) return "none here; `postern run` also works with flags alone";
  Settings settings = file.read_accepted(StateFolder(options), PolicyFile::Asking::kNever);
  fetch_all(settings);
  return fmt::format("{}, and its secrets are at hand", file.path().string());
}

// In a child, since there is no way back.
std::string try_confinement() {
  const Fd said = sandbox::memory_file("");
  drill::Child child([&] { return write_all(said.get(), confine()) ? 0 : 1; });
  if (child.wait(std::chrono::seconds(10)) != 0)
    throw SetupError(
        "the proxy cannot be confined, so it will not start; allow seccomp filters to this process");
  lseek(said.get(), 0, SEEK_SET);
  const Result<std::string> text = read_all(said.get(), 4096);
  if (!text) throw SetupError(text.error().message);
  return *text;
}

// Namespaces, capture, mounts, a mask and the filter, in a folder of its own.
std::string try_sandbox(const Locations& options) {
  const Path folder = StateFolder(options).project_folder("doctor");
  fs::create_directories(folder / "project");
  replace_file(folder / "project/masked", "unmasked", 0600);
  sandbox::Launcher launcher({.command = {"/bin/sh", "-c", "test -e masked && ! test -s masked"},
                              .working_folder = folder / "project",
                              .home = home_folder(),
                              .private_home = folder / "home",
                              .writable = {folder / "project"},
                              .masks = {{folder / "project/masked", {sandbox::Mask::Kind::kEmpty}}}});
  const sandbox::Sockets sockets = launcher.take_sockets();
  launcher.await_tree();
  if (launcher.run({}) != 0) throw SetupError("a command ran, but its mask did not hold");
  return "a trial has run";
}

int doctor(const Locations& options) {
  const std::vector<std::pair<std::string_view, std::function<std::string()>>> checks = {
      {"kernel", check_kernel},
      {"user namespaces", check_namespaces},
      {"bubblewrap", [] { return version_of("bwrap", "bubblewrap"); }},
      {"nftables", [] { return version_of("nft", "nftables"); }},
      {"state folder", [&] { return StateFolder(options).path().string(); }},
      {"policy", [&] { return check_policy(options); }},
      {"confinement", try_confinement},
      {"sandbox", [&] { return try_sandbox(options); }},
  };
  int code = 0;
  for (const auto& [name, check] : checks) {
    try {
      fmt::print("ok    {}: {}\n", name, check());
    } catch (const std::runtime_error& error) {
      fmt::print("FIX   {}: {}\n", name, error.what());
      code = 1;
    }
    std::fflush(stdout);
  }
  return code;
}

}  // namespace

void add_doctor(const Flags& parent) {
  const Flags flags =
      parent.add("doctor", "Check that this machine can run the sandbox, and name each fix", doctor).first;
  flags.footer("Exits with 1 if something needs fixing.");
}

}  // namespace postern::cli
