#include "proxy/server/worker.h"

#include <utility>

namespace postern {

Worker::Worker(const Services& services, const Snapshots& snapshots)
    : context_(services, snapshots), thread_([this] { loop_.run(live()); }) {}

void Worker::stop() {
  if (!thread_.joinable()) return;
  loop_.post([this] {
    is_stopping_ = true;
    changed_.notify();
  });
  thread_.join();
}

net::Task<> Worker::live() {
  while (!is_stopping_) {
    co_await changed_.wait();
    sessions_.reap();
  }
  attended_.cancel();
  sessions_.cancel();
  context_.pool.clear();
}

void Worker::adopt(Arrival arrival) {
  ++connections_;
  loop_.post([this, arrival = std::move(arrival)] mutable { sessions_.start(serve(std::move(arrival))); });
}

net::Task<> Worker::serve(Arrival arrival) {
  context_.services.metrics.add_connections(1);
  {
    Session session(context_, std::move(arrival));
    co_await session.run();
  }
  context_.services.metrics.add_connections(-1);
  --connections_;
}

void Worker::reconsider() {
  loop_.post([this] {
    context_.pool.follow(context_.snapshots.latest()->connector);
    context_.changed.notify();
  });
}

void Worker::drain() {
  loop_.post([this] {
    attended_.cancel();
    context_.is_closing = true;
    context_.closing.notify();
  });
}

void Worker::attend(net::Task<> task) {
  loop_.post([this, task = std::move(task)] mutable { attended_.start(std::move(task)); });
}

}  // namespace postern
