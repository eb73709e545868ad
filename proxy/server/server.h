#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "proxy/exchange/context.h"
#include "proxy/net/dns_stub.h"
#include "proxy/server/port_relay.h"

namespace postern {

class Worker;

// The proxy: its listeners, and the workers that they deal connections to.
class Server : Pinned {
 public:
  // Non-blocking sockets, already bound. Any may be missing.
  struct Entrances {
    Fd proxy;             // CONNECT and absolute URLs
    Fd capture;           // connections that a firewall has redirected
    std::vector<Fd> dns;  // questions from the same network
  };

  // New requests go by the latest snapshot, and open ones are decided again when the policy changes.
  Server(const Services& services, Snapshots& snapshots, size_t workers, Entrances entrances);
  // Cuts whatever is still open.
  ~Server();

  void open_port(const PortCrossing& crossing, Fd listener);

  // Stops listening, and lets open requests finish.
  void drain();
  size_t connections() const;

 private:
  void adopt(const std::shared_ptr<const Snapshot>& snapshot);
  void reconsider();
  net::Task<> listen(net::Descriptor listener, bool is_capture);

  Services services_;
  const Snapshots& snapshots_;
  net::DnsStub dns_;
  std::atomic<size_t> most_connections_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::unique_ptr<Worker> port_worker_;  // apart, since making a socket in another network blocks
  bool follows_revocations_ = false;
  std::shared_ptr<void> listening_;
};

}  // namespace postern
