#include "proxy/net/stream.h"

#include <sys/socket.h>

#include <cerrno>

namespace postern::net {

// There is one read for each time that the loop reports data: none is in vain, and every connection
// gets its turn.
Task<bool> Stream::fill() {
  const size_t before = input_.size();
  absorb();
  while (input_.size() == before) {
    if (input_ended_) co_return false;
    input_.shrink();
    co_await socket_.readable();
    receive(tls_ ? wire_in_ : input_);
    absorb();
    co_await fall_in();
  }
  co_return true;
}

void Stream::receive(Buffer& into) {
  receive_raw(outer_ ? outer_->in : into);
  if (outer_) unwrap(into);
}

void Stream::unwrap(Buffer& into) {
  const Result<bool> open = outer_->in.empty() ? true : outer_->tls->decrypt(into);
  if (!open) failure_ = open.error().message;
  wire_ended_ = wire_ended_ || !open || !*open;
  outer_->in.shrink();
}

void Stream::receive_raw(Buffer& into) {
  const ssize_t count = recv(socket_.get(), into.prepare(kReadSize).data(), kReadSize, 0);
  if (count > 0) {
    into.commit(count);
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    if (count < 0) failure_ = last_system_error();
    wire_ended_ = true;
  }
}

// Moves what has been received into input_.
void Stream::absorb() {
  if (!wire_in_.empty() && !tls_) input_.append(wire_in_.take(wire_in_.size()));
  if (!wire_in_.empty() && !input_ended_) {
    const Result<bool> open = tls_->decrypt(input_);
    if (!open) failure_ = open.error().message;
    input_ended_ = !open || !*open;
    // The handshake may have something to say, and no writer may be there to send it.
    if (!wire_out_.empty() && !outer_) send_raw(wire_out_);
  }
  wire_in_.shrink();
  // Many servers close without TLS's goodbye. HTTP's own framing tells whether a message was cut.
  input_ended_ = input_ended_ || wire_ended_;
}

void Stream::write(std::string_view bytes) {
  constexpr size_t kRecord = SSL3_RT_MAX_PLAIN_LENGTH;
  if (output_failed_) return;
  if (!tls_) return wire_out_.append(bytes);
  if (tls_->is_renegotiating() || staged_.size() > kRecord) return staged_.append(bytes);
  if (!staged_.empty()) {
    const std::string_view topping = bytes.substr(0, kRecord - staged_.size());
    staged_.append(topping);
    bytes.remove_prefix(topping.size());
    if (staged_.size() == kRecord) seal();
  }
  const size_t whole = bytes.size() - bytes.size() % kRecord;
  if (whole > 0 && !tls_->encrypt(bytes.substr(0, whole))) output_failed_ = true;
  if (whole < bytes.size()) staged_.append(bytes.substr(whole));
}

void Stream::seal() {
  if (!staged_.empty() && tls_->is_renegotiating() && !input_ended_) return;
  if (!staged_.empty() && !tls_->encrypt(staged_.take(staged_.size()))) output_failed_ = true;
  staged_.shrink();
}

// Whether nothing is left to send.
bool Stream::send_queued() {
  seal();
  if (outer_ && !wire_out_.empty() && !outer_->tls->encrypt(wire_out_.take(SIZE_MAX))) output_failed_ = true;
  Buffer& queue = outer_ ? outer_->out : wire_out_;
  send_raw(queue);
  wire_out_.shrink();
  return queue.empty();
}

void Stream::send_raw(Buffer& queue) {
  if (!queue.empty() && !output_failed_) {
    const ssize_t count = send(socket_.get(), queue.view().data(), queue.size(), MSG_NOSIGNAL);
    if (count >= 0) queue.consume(count);
    output_failed_ = count < 0 && errno != EAGAIN && errno != EINTR;
    // The kernel reports a reset once. The reader must not take it for an orderly end.
    if (output_failed_ && failure_.empty()) failure_ = last_system_error();
  }
  if (output_failed_) queue.consume(queue.size());
  queue.shrink();
}

Task<bool> Stream::flush() {
  constexpr auto kPause = std::chrono::milliseconds(1);
  if (!staged_.empty()) co_await fall_in();
  while (true) {
    while (!send_queued()) co_await socket_.writable();
    if (staged_.empty()) break;
    co_await sleep_for(kPause);  // for the reader, which ends a renegotiation
  }
  co_return !output_failed_;
}

Task<Status> Stream::start_tls(Ssl ssl, std::function<Task<Status>()> load_certificate) {
  wire_in_ = std::exchange(input_, Buffer());
  tls_.emplace(std::move(ssl), wire_in_, wire_out_);
  while (true) {
    const Result<bool> done = tls_->handshake();
    wire_in_.shrink();
    co_await flush();
    if (!done) co_return done.error();
    if (*done) co_return Ok{};
    if (tls_->needs_certificate()) {
      if (Status loaded = co_await load_certificate(); !loaded) co_return loaded;
      continue;
    }
    if (wire_ended_) co_return Error{failure_.empty() ? "the connection was closed" : failure_};
    co_await socket_.readable();
    receive(wire_in_);
  }
}

Task<Status> Stream::start_outer_tls(Ssl ssl) {
  outer_ = std::make_unique<Outer>();
  outer_->in.append(input_.take(SIZE_MAX));
  outer_->tls.emplace(std::move(ssl), outer_->in, outer_->out);
  while (true) {
    const Result<bool> done = outer_->tls->handshake();
    co_await flush();
    if (!done) co_return done.error();
    if (*done) break;
    if (wire_ended_) co_return Error{"the connection was closed"};
    co_await socket_.readable();
    receive_raw(outer_->in);
  }
  unwrap(input_);
  co_return Ok{};
}

Task<> Stream::peer_closed() {
  constexpr size_t kMostReadAhead = 16 << 10;
  while (!wire_ended_ && !input_ended_) {
    if (wire_in_.size() > kMostReadAhead) co_await sleep_until(kNever);
    co_await socket_.readable();
    receive(wire_in_);
    wire_in_.shrink();
  }
}

bool Stream::is_quiet() {
  receive(wire_in_);
  absorb();
  return input_.empty() && !input_ended_;
}

void Stream::close_output() {
  seal();
  if (tls_ && !output_failed_ && !std::exchange(output_closed_, true)) tls_->say_goodbye();
  if (outer_ && send_queued()) outer_->tls->say_goodbye();
  if (send_queued()) shutdown(socket_.get(), SHUT_WR);
}

Task<bool> Stream::discard_input(Clock::duration longest_pause) {
  input_ = Buffer();
  for (Time give_up = Clock::now() + longest_pause; !wire_ended_ && Clock::now() < give_up;) {
    wire_in_ = Buffer();
    co_await socket_.readable(give_up);
    receive(wire_in_);
    if (!wire_in_.empty()) give_up = Clock::now() + longest_pause;
  }
  co_return wire_ended_;
}

void Stream::abandon(bool reset) {
  send_queued();
  const linger at_once{1, 0};
  if (reset) setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

}  // namespace postern::net
