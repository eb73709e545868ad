#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "proxy/io/loop.h"
#include "proxy/net/tls.h"

namespace postern::net {

// A TCP connection, perhaps under TLS. One coroutine may read while another writes.
class Stream : Pinned {
 public:
  // The most that one fill() takes from the kernel. What is not asked for stays there, and slows the peer.
  static constexpr size_t kReadSize = 128 << 10;

  explicit Stream(Descriptor socket) : socket_(std::move(socket)) {}

  // What has arrived. Views into it last until the next fill().
  Buffer& input() { return input_; }
  // Waits for more input. False if none will come; failure() then says whether that is a fault.
  Task<bool> fill();
  const std::string& failure() const { return failure_; }

  // Queues bytes. The caller bounds the queue by flushing.
  void write(std::string_view bytes);
  Task<bool> flush();

  // Runs the handshake. Input that has not been consumed counts as its start.
  // `load_certificate` is awaited whenever the certificate callback of `ssl` suspends the handshake.
  Task<Status> start_tls(Ssl ssl, std::function<Task<Status>()> load_certificate = {});
  // The same, for TLS with a proxy, which carries all else and perhaps TLS again. It comes before any other
  // use.
  Task<Status> start_outer_tls(Ssl ssl);
  const Tls* tls() const { return tls_ ? &*tls_ : nullptr; }

  // Ends when the peer has closed. It leaves input() alone, so it may run beside a reader's old views.
  Task<> peer_closed();
  // Asks the kernel, without waiting, whether the peer has neither spoken nor closed.
  bool is_quiet();

  // Says that no more will be sent, and that this is meant.
  void close_output();
  // Reads and drops until the peer closes or pauses. Closing on unread input would reset the
  // connection, and the peer might lose what it was last sent.
  Task<bool> discard_input(Clock::duration longest_pause);
  // Sends what it can at once. With `reset`, closing then tells the peer that something broke.
  void abandon(bool reset);

 private:
  struct Outer {
    Buffer in;
    Buffer out;
    std::optional<Tls> tls;
  };

  void receive_raw(Buffer& into);
  void unwrap(Buffer& into);
  void send_raw(Buffer& queue);
  void receive(Buffer& into);
  void absorb();
  void seal();
  bool send_queued();

  Descriptor socket_;
  Buffer wire_in_;
  Buffer input_;
  Buffer staged_;  // small writes, gathered into one TLS record
  Buffer wire_out_;
  std::optional<Tls> tls_;
  std::unique_ptr<Outer> outer_;
  bool wire_ended_ = false;
  bool input_ended_ = false;
  bool output_failed_ = false;
  bool output_closed_ = false;
  std::string failure_;
};

}  // namespace postern::net
