#include "sandbox/linux/pod.h"

#include <fmt/core.h>

#include "sandbox/linux/network.h"
#include "sandbox/linux/process.h"

namespace postern::sandbox {

// One transaction, which replaces that of an earlier start. Only 127.0.0.1 and ::1 count as the pod's own:
// container engines keep their resolvers elsewhere on loopback, and also have a rule of their own for port
// 53, at -100.
void capture_pod(uint16_t port, uint32_t exempt, const std::vector<uint16_t>& published) {
  std::string replies;
  for (const uint16_t open : published)
    replies += fmt::format("tcp sport {} ct direction reply accept\n", open);
  const std::string rules = fmt::format(R"(
    add table inet postern
    delete table inet postern
    table inet postern {{
      chain divert {{
        type nat hook output priority -110; policy accept;
        meta skuid {0} return
        udp dport 53 redirect to :{1}
        ip daddr != 127.0.0.0/8 meta l4proto tcp redirect to :{1}
      }}
      chain confine {{
        type filter hook output priority 0; policy drop;
        meta skuid {0} accept
        meta l4proto {{ tcp, udp }} th dport 53 reject
        ip daddr 127.0.0.1 accept
        ip6 daddr ::1 accept
        oifname "lo" ct direction reply accept
        icmpv6 type {{ nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit }} accept
        {2}
        meta l4proto tcp reject with tcp reset
        reject
      }}
      chain forward {{
        type filter hook forward priority 0; policy drop;
      }}
    }})",
                                        exempt, port, replies);
  run_helper({find_system_program("nft", "nftables"), rules},
             "cannot capture the traffic; it takes root with NET_ADMIN, and a kernel with nftables and NAT");
  route_stand_in_addresses();
}

}  // namespace postern::sandbox
