#include "proxy/io/loop_thread.h"

namespace postern::net {

LoopThread::~LoopThread() {
  loop_.post([this] {
    is_stopping_ = true;
    changed_.notify();
  });
  thread_.join();
}

void LoopThread::start(Task<> task) {
  loop_.post([this, task = std::move(task)] mutable { tasks_.start(std::move(task)); });
}

Task<> LoopThread::live() {
  while (!is_stopping_) {
    co_await changed_.wait();
    tasks_.reap();
  }
  tasks_.cancel();
}

}  // namespace postern::net
