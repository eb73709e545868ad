#include "proxy/server/server.h"

#include "proxy/http/receive_window.h"
#include "proxy/server/worker.h"

namespace postern {

Server::Server(const Services& services, Snapshots& snapshots, size_t workers, Entrances entrances)
    : services_(services), snapshots_(snapshots) {
  for (size_t i = 0; i < workers; ++i) workers_.push_back(std::make_unique<Worker>(services_, snapshots_));
  listening_ = snapshots.listen([this](const std::shared_ptr<const Snapshot>& snapshot) { adopt(snapshot); });
  services_.marks.on_change([this] { reconsider(); });
  services_.revocations.on_change([this] { reconsider(); });
  Worker& first = *workers_.front();
  if (entrances.proxy) first.attend(listen(net::Descriptor(std::move(entrances.proxy)), false));
  if (entrances.capture) first.attend(listen(net::Descriptor(std::move(entrances.capture)), true));
  for (Fd& socket : entrances.dns) first.attend(dns_.serve(net::Descriptor(std::move(socket))));
}

// The first worker goes first, since it deals to the others.
Server::~Server() {
  services_.marks.on_change({});
  services_.revocations.on_change({});
  listening_.reset();
  for (std::unique_ptr<Worker>& worker : workers_) worker->stop();
}

void Server::open_port(const PortCrossing& crossing, Fd listener) {
  if (!port_worker_) port_worker_ = std::make_unique<Worker>(services_, snapshots_);
  port_worker_->attend(relay_port(port_worker_->context(), crossing, net::Descriptor(std::move(listener))));
}

void Server::adopt(const std::shared_ptr<const Snapshot>& snapshot) {
  if (services_.identities.asks_for_token(snapshot->policy->settings()) &&
      !std::exchange(follows_revocations_, true))
    services_.revocations.follow();
  most_connections_ = snapshot->policy->limits().connections;
  services_.memory.set_limit(snapshot->policy->limits().memory);
  http::ReceiveWindow::set_budget(services_.memory.limit() / 4);
  reconsider();
}

void Server::reconsider() {
  for (const auto& worker : workers_) worker->reconsider();
}

void Server::drain() {
  for (const auto& worker : workers_) worker->drain();
}

size_t Server::connections() const {
  size_t count = 0;
  for (const auto& worker : workers_) count += worker->connections();
  return count;
}

// One listener deals to the least busy worker. SO_REUSEPORT would let any process of this user take
// a share of the port, and of the traffic.
net::Task<> Server::listen(net::Descriptor listener, bool is_capture) {
  // This many more are taken in, to be told why they are refused. The rest wait in the kernel's queue.
  constexpr size_t kMostTurnedAway = 64;
  constexpr auto kBackOff = std::chrono::milliseconds(20);
  while (true) {
    while (connections() >= most_connections_ + kMostTurnedAway) co_await net::sleep_for(kBackOff);
    net::Accepted accepted = co_await net::accept_from(listener);
    Arrival arrival{.accepted = std::move(accepted), .is_one_too_many = connections() >= most_connections_};
    if (is_capture) {
      const std::optional<Endpoint> dialled = net::original_destination(arrival.accepted.socket.get());
      if (!dialled) continue;
      arrival.captured_for = Origin{Scheme::kHttps, dns_.host_at(dialled->address), dialled->port};
    }
    (*std::ranges::min_element(workers_, {}, &Worker::connections))->adopt(std::move(arrival));
  }
}

}  // namespace postern
