#include "sandbox/linux/network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <net/if.h>
#include <net/route.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstring>

#include "sandbox/linux/plan.h"
#include "sandbox/linux/process.h"

namespace postern::sandbox {
namespace {

constexpr uint16_t kCapturePort = 15129;
constexpr uint16_t kDnsPort = 15053;

constexpr std::string_view kNamespaceAdvice =
    "cannot set up a user namespace (on Ubuntu, install Postern's AppArmor profile; in a container, allow "
    "namespaces or use `postern serve`)";

bool write_setting(const char* path, std::string_view value) {
  const Fd file(open(path, O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), value);
}

// The user becomes root of the new namespace, which is what lets it set the network up.
void enter_namespaces() {
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  // A process that is not dumpable does not own its /proc files.
  prctl(PR_SET_DUMPABLE, 1);
  require(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && write_setting("/proc/self/setgroups", "deny") &&
              write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group),
          kNamespaceAdvice);
  require(prctl(PR_SET_DUMPABLE, 0) == 0, "prctl(PR_SET_DUMPABLE) failed");
}

sockaddr address_of(std::string_view dotted, uint16_t port = 0) {
  const sockaddr_in four{AF_INET, htons(port), {inet_addr(std::string(dotted).c_str())}};
  sockaddr address{};
  std::memcpy(&address, &four, sizeof four);
  return address;
}

void configure_loopback() {
  const Fd control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq device{.ifr_ifrn = {"lo"}, .ifr_ifru = {.ifru_flags = IFF_UP | IFF_LOOPBACK}};
  require(ioctl(control.get(), SIOCSIFFLAGS, &device) == 0, kNamespaceAdvice);

  // With no address beyond loopback, getaddrinfo's AI_ADDRCONFIG finds nothing.
  ifreq address{.ifr_ifrn = {"lo:gate"}, .ifr_ifru = {address_of(kGateAddress)}};
  ifreq mask{.ifr_ifrn = {"lo:gate"}, .ifr_ifru = {address_of("255.255.255.255")}};
  // The firewall sees only connections that have some route.
  std::string name = "lo";
  rtentry route{.rt_dst = address_of("0.0.0.0"),
                .rt_genmask = address_of("0.0.0.0"),
                .rt_flags = RTF_UP,
                .rt_dev = name.data()};
  require(ioctl(control.get(), SIOCSIFADDR, &address) == 0 &&
              ioctl(control.get(), SIOCSIFNETMASK, &mask) == 0 &&
              ioctl(control.get(), SIOCADDRT, &route) == 0,
          "cannot set up the sandbox's network");

  // Lets the agent's own servers use port 80. Containers often keep /proc/sys read-only, which costs only
  // that.
  write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

void capture_traffic(const Path& nft) {
  const std::string rules = fmt::format(R"(
    table ip postern {{
      chain output {{
        type nat hook output priority -100; policy accept;
        udp dport 53 dnat to {0}:{1}
        ip daddr != 127.0.0.0/8 ip daddr != {0} meta l4proto tcp dnat to {0}:{2}
      }}
    }})",
                                        kGateAddress, kDnsPort, kCapturePort);
  run_helper({nft, rules}, "cannot capture the sandbox's traffic; the kernel needs nftables with NAT");
}

Fd bind_inside(int type, uint16_t port) {
  Fd bound(socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const sockaddr address = address_of(kGateAddress, port);
  require(bound && bind(bound.get(), &address, sizeof address) == 0 &&
              (type == SOCK_DGRAM || listen(bound.get(), SOMAXCONN) == 0),
          "cannot listen inside the sandbox");
  return bound;
}

}  // namespace

void route_stand_in_addresses() {
  // Connecting a datagram socket only looks the route up.
  const Fd control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const sockaddr first = address_of("198.18.0.1", 1);
  if (connect(control.get(), &first, sizeof first) == 0) return;
  ifreq address{.ifr_ifrn = {"lo:postern"}, .ifr_ifru = {address_of("198.18.255.254")}};
  ifreq mask{.ifr_ifrn = {"lo:postern"}, .ifr_ifru = {address_of("255.255.0.0")}};
  require(
      ioctl(control.get(), SIOCSIFADDR, &address) == 0 && ioctl(control.get(), SIOCSIFNETMASK, &mask) == 0,
      "cannot give the pod a route for IPv4");
}

Sockets enter_closed_network(const Path& nft) {
  enter_namespaces();
  configure_loopback();
  capture_traffic(nft);
  return {bind_inside(SOCK_STREAM, kProxyPort), bind_inside(SOCK_STREAM, kCapturePort),
          bind_inside(SOCK_DGRAM, kDnsPort)};
}

}  // namespace postern::sandbox
