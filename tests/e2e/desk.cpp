#include "tests/e2e/desk.h"

#include <sys/mount.h>

namespace postern::e2e {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::string Desk::kCatchUp =
    "(r=/run/postern/private/requests/test; for i in 1 2; do : >$r; while test -e $r; do sleep .002; done; "
    "done); ";

Desk::Desk() {
  write_text(project / "../.gitconfig", "[user]\nname = a\nemail = a@b.test\n[init]\ndefaultBranch = main\n");
}

Desk::~Desk() {
  for (const Path& disk : disks_) umount2(disk.c_str(), MNT_DETACH);
}

std::string Desk::on_host(const std::string& script) const {
  const Finished done = execute({"sh", "-ec", script});
  EXPECT_EQ(done.code, 0) << script << "\n" << done.err;
  return done.out;
}

void Desk::make_repository(const std::string& then) const {
  on_host("git init -q; echo a >a; git add -A; git commit -qm one; " + then);
}

Finished Desk::after_host(const std::string& hosts_script, const std::string& script, Words flags) const {
  const auto process =
      start("until test -e ~/go; do sleep .01; done; rm ~/go; " + kCatchUp + script, std::move(flags));
  on_host(hosts_script + "\nfor home in " + state.string() + "/projects/*/home; do touch $home/go; done");
  Finished done = process->wait();
  done.out.erase(0, done.out.find('\n') + 1);
  return done;
}

void Desk::mount_small_disk(const Path& place) {
  create_directories(place);
  require(mount("tmpfs", place.c_str(), "tmpfs", 0, "size=8m,mode=700") == 0, "cannot mount a small disk");
  disks_.push_back(place);
}

void Desk::fill_disk(const Path& file) const {
  EXPECT_THAT(execute({"cp", "/dev/zero", file}).err, HasSubstr("No space left"));
}

}  // namespace postern::e2e
