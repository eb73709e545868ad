#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "proxy/http/message.h"
#include "proxy/net/stream.h"

struct nghttp2_session;

namespace postern::http {

class Http2Stream;

// One HTTP/2 connection (RFC 9113), with an agent or with an origin. nghttp2 does the framing; its
// callbacks only move bytes into streams, and whoever waits on those runs afterwards.
class Http2Connection : Pinned {
 public:
  static constexpr size_t kMostStreams = 128;

  Http2Connection(net::Stream& wire, Peer peer, size_t head_limit);
  // Its streams must have gone first.
  ~Http2Connection();

  // Reads and writes until the connection is over. The wire is not touched after that.
  Task<> run();
  // Lets open streams end, and takes no others.
  void go_away();
  // Pings a peer that has been quiet, and ends the connection unless it is heard from in time.
  void check_pulse(net::Clock::duration patience);

  // The next stream whose request head has come, if any.
  std::unique_ptr<Http2Stream> accept();
  // Whether a request could be sent now.
  bool has_room() const;

  // Notified when a stream comes or goes, and when the peer has stated its limits.
  net::Event& changed() { return changed_; }
  bool is_idle() const { return stream_count_ == 0; }
  bool knows_limits() const { return knows_limits_; }
  bool is_over() const { return is_over_; }
  // The rule of HTTP/2 for whose breach the connection was ended, if it was.
  std::string_view breach() const { return breach_; }

 private:
  friend class Http2Stream;
  struct Callbacks;

  Task<bool> read();
  Task<bool> write();
  Task<bool> watch_pulse();
  Http2Stream* find(int32_t id) const;
  void release_arrival();

  net::Stream& wire_;
  Peer peer_;
  size_t head_limit_;
  nghttp2_session* session_ = nullptr;

  std::unordered_map<int32_t, Http2Stream*> streams_;  // those that are open
  size_t stream_count_ = 0;                            // all that exist
  net::Event has_output_;
  net::Event changed_;
  std::unique_ptr<Http2Stream> arriving_;  // header blocks do not interleave, so there is one at most
  std::deque<std::unique_ptr<Http2Stream>> arrived_;

  net::Time last_heard_ = net::Clock::now();
  net::Time word_due_ = net::kNever;
  net::Event pinged_;

  bool knows_limits_ = false;
  bool is_going_away_ = false;
  bool is_over_ = false;
  std::string_view breach_;
};

}  // namespace postern::http
