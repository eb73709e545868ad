#include "proxy/http/http2_connection.h"

#include <nghttp2/nghttp2.h>

#include <array>

#include "base/crypto.h"
#include "proxy/http/http2_stream.h"

namespace postern::http {
namespace {

constexpr size_t kFrameHead = 9;
constexpr size_t kFrameSize = 16 << 10;

std::string_view as_text(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

Owned<nghttp2_option, nghttp2_option_del> make_options(Peer peer, size_t head_limit) {
  constexpr uint64_t kResetBurst = 1000;
  constexpr uint64_t kResetsASecond = 100;
  nghttp2_option* options = nullptr;
  invariant(nghttp2_option_new(&options) == 0, "nghttp2 has memory");
  // A stream's window opens only as its bytes are taken, which ties it to the other side's pace.
  nghttp2_option_set_no_auto_window_update(options, 1);
  nghttp2_option_set_no_closed_streams(options, 1);
  nghttp2_option_set_stream_reset_rate_limit(options, kResetBurst, kResetsASecond);
  nghttp2_option_set_max_continuations(options, 8 + 2 * head_limit / kFrameSize);
  // A head grows a little by its swap and by HPACK's worst case.
  nghttp2_option_set_max_send_header_block_length(options, 4 * head_limit + (64 << 10));
  // Real origins pad their values.
  nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options, peer == Peer::kOrigin ? 1 : 0);
  return Owned<nghttp2_option, nghttp2_option_del>(options);
}

}  // namespace

struct Http2Connection::Callbacks {
  static Http2Connection& of(void* self) { return *static_cast<Http2Connection*>(self); }
  static bool opens_stream(const nghttp2_frame* frame) {
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
  }
  static bool ends_stream(const nghttp2_frame* frame) {
    return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
           (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
  }

  static int begin_headers(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    if (opens_stream(frame)) {
      of(self).release_arrival();
      of(self).arriving_ = std::make_unique<Http2Stream>(of(self));
      of(self).arriving_->open(frame->hd.stream_id);
    }
    return 0;
  }

  static int header(nghttp2_session* /*session*/, const nghttp2_frame* frame, const uint8_t* name,
                    size_t name_size, const uint8_t* value, size_t value_size, uint8_t /*flags*/,
                    void* self) {
    Http2Stream* stream = of(self).find(frame->hd.stream_id);
    const bool goes_on =
        stream != nullptr && stream->on_field(as_text(name, name_size), as_text(value, value_size));
    return goes_on ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  }

  static int data(nghttp2_session* session, uint8_t /*flags*/, int32_t id, const uint8_t* bytes, size_t size,
                  void* self) {
    // The streams' windows are the bound. Holding the connection's too would let one stall the others.
    nghttp2_session_consume_connection(session, size);
    if (Http2Stream* stream = of(self).find(id)) stream->on_data(as_text(bytes, size));
    return 0;
  }

  static int received(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    Http2Connection& connection = of(self);
    if (frame->hd.type == NGHTTP2_SETTINGS && !std::exchange(connection.knows_limits_, true))
      connection.changed_.notify();
    Http2Stream* stream = connection.find(frame->hd.stream_id);
    if (stream == nullptr) return 0;
    if (frame->hd.type == NGHTTP2_HEADERS) stream->on_block();
    if (ends_stream(frame)) {
      stream->on_end();
    } else if (opens_stream(frame)) {
      stream->open_window();
    }
    connection.release_arrival();
    return 0;
  }

  static int invalid(nghttp2_session* /*session*/, const nghttp2_frame* frame, int error, void* self) {
    if (Http2Stream* stream = of(self).find(frame->hd.stream_id)) stream->on_fault(nghttp2_strerror(error));
    return 0;
  }

  static int send_data(nghttp2_session* /*session*/, nghttp2_frame* frame, const uint8_t* head, size_t size,
                       nghttp2_data_source* /*source*/, void* self) {
    Http2Stream* stream = of(self).find(frame->hd.stream_id);
    if (stream == nullptr) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    of(self).wire_.write(as_text(head, kFrameHead));
    of(self).wire_.write(stream->take_output(size));
    return 0;
  }

  static int sent(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    if (frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.error_code != NGHTTP2_NO_ERROR) {
      of(self).breach_ = nghttp2_http2_strerror(frame->goaway.error_code);
    }
    Http2Stream* stream = of(self).find(frame->hd.stream_id);
    if (stream == nullptr) return 0;
    if (opens_stream(frame)) stream->open_window();
    if (ends_stream(frame)) stream->on_end_sent();
    // Postern resets only streams that it has let go of, so this is nghttp2's doing.
    if (frame->hd.type == NGHTTP2_RST_STREAM) stream->on_fault("its frames break the rules of HTTP/2");
    return 0;
  }

  static int not_sent(nghttp2_session* session, const nghttp2_frame* frame, int /*error*/, void* /*self*/) {
    // nghttp2 closes a stream whose request could not go, but not one that has lost a later block.
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
      nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, frame->hd.stream_id, NGHTTP2_INTERNAL_ERROR);
    }
    return 0;
  }

  static int closed(nghttp2_session* /*session*/, int32_t id, uint32_t code, void* self) {
    Http2Connection& connection = of(self);
    Http2Stream* stream = connection.find(id);
    if (stream == nullptr) return 0;
    stream->on_close(code);
    connection.streams_.erase(id);
    if (stream == connection.arriving_.get()) connection.release_arrival();
    return 0;
  }

  static const nghttp2_session_callbacks* table() {
    static const nghttp2_session_callbacks* const kTable = [] {
      nghttp2_session_callbacks* all = nullptr;
      invariant(nghttp2_session_callbacks_new(&all) == 0, "nghttp2 has memory");
      nghttp2_session_callbacks_set_on_begin_headers_callback(all, begin_headers);
      nghttp2_session_callbacks_set_on_header_callback(all, header);
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(all, data);
      nghttp2_session_callbacks_set_on_frame_recv_callback(all, received);
      nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(all, invalid);
      nghttp2_session_callbacks_set_send_data_callback(all, send_data);
      nghttp2_session_callbacks_set_on_frame_send_callback(all, sent);
      nghttp2_session_callbacks_set_on_frame_not_send_callback(all, not_sent);
      nghttp2_session_callbacks_set_on_stream_close_callback(all, closed);
      return all;
    }();
    return kTable;
  }
};

Http2Connection::Http2Connection(net::Stream& wire, Peer peer, size_t head_limit)
    : wire_(wire), peer_(peer), head_limit_(head_limit) {
  const bool serves = peer == Peer::kAgent;
  const auto create = serves ? nghttp2_session_server_new2 : nghttp2_session_client_new2;
  invariant(create(&session_, Callbacks::table(), this, make_options(peer, head_limit).get()) == 0,
            "nghttp2 has memory");
  const auto settings = std::to_array<nghttp2_settings_entry>({
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, ReceiveWindow::kMinBytes},
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMostStreams},
      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
  });
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size() - (serves ? 1 : 0));
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, 1 << 30);
}

Http2Connection::~Http2Connection() {
  arriving_.reset();
  arrived_.clear();
  nghttp2_session_del(session_);
}

Task<> Http2Connection::run() {
  std::array<Task<bool>, 3> parts;
  parts = {read(), write(), watch_pulse()};
  co_await net::first_of<bool>(parts);
  is_over_ = true;
  for (const auto& [id, stream] : std::exchange(streams_, {})) stream->on_close(NGHTTP2_CONNECT_ERROR);
  changed_.notify();
}

Task<bool> Http2Connection::read() {
  // A peer that provokes frames and does not read them must not make them pile up.
  constexpr size_t kMostQueued = 16 << 10;
  for (bool more = true; more; more = co_await wire_.fill()) {
    last_heard_ = net::Clock::now();
    word_due_ = net::kNever;
    const std::string_view bytes = wire_.input().take(SIZE_MAX);
    const ssize_t taken = nghttp2_session_mem_recv(session_, unsigned_bytes(bytes.data()), bytes.size());
    if (taken < 0 || nghttp2_session_get_outbound_queue_size(session_) > kMostQueued) {
      breach_ = nghttp2_strerror(taken < 0 ? static_cast<int>(taken) : NGHTTP2_ERR_FLOODED);
      break;
    }
    has_output_.notify();
  }
  co_return false;
}

Task<bool> Http2Connection::write() {
  while (true) {
    const uint8_t* frame = nullptr;
    ssize_t size = 0;
    while ((size = nghttp2_session_mem_send(session_, &frame)) > 0) wire_.write(as_text(frame, size));
    const bool sent = co_await wire_.flush();
    if (size < 0 || !sent) co_return false;
    if (nghttp2_session_want_write(session_) != 0) continue;
    if (nghttp2_session_want_read(session_) == 0) co_return true;
    co_await has_output_.wait();
  }
}

Task<bool> Http2Connection::watch_pulse() {
  while (net::Clock::now() < word_due_) co_await pinged_.wait(word_due_);
  co_return false;
}

// After a laptop's sleep or a change of network, a connection can be dead without a sign.
void Http2Connection::check_pulse(net::Clock::duration patience) {
  constexpr auto kQuiet = std::chrono::seconds(1);
  const net::Time now = net::Clock::now();
  if (word_due_ != net::kNever || now - last_heard_ < kQuiet) return;
  word_due_ = now + patience;
  nghttp2_submit_ping(session_, NGHTTP2_FLAG_NONE, nullptr);
  has_output_.notify();
  pinged_.notify();
}

void Http2Connection::go_away() {
  if (std::exchange(is_going_away_, true)) return;
  nghttp2_submit_goaway(session_, NGHTTP2_FLAG_NONE, nghttp2_session_get_last_proc_stream_id(session_),
                        NGHTTP2_NO_ERROR, nullptr, 0);
  has_output_.notify();
}

std::unique_ptr<Http2Stream> Http2Connection::accept() {
  if (arrived_.empty()) return nullptr;
  std::unique_ptr<Http2Stream> stream = std::move(arrived_.front());
  arrived_.pop_front();
  return stream;
}

// A stream whose head was faulty is handed on as well, so that it leaves a record.
void Http2Connection::release_arrival() {
  if (!arriving_) return;
  arrived_.push_back(std::move(arriving_));
  changed_.notify();
}

bool Http2Connection::has_room() const {
  // Until the origin has stated its limit, a second request might be one too many.
  const size_t most =
      knows_limits_ ? nghttp2_session_get_remote_settings(session_, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS)
                    : 1;
  return !is_over_ && !is_going_away_ && nghttp2_session_check_request_allowed(session_) != 0 &&
         stream_count_ < std::min(most, kMostStreams);
}

Http2Stream* Http2Connection::find(int32_t id) const {
  const auto found = streams_.find(id);
  return found == streams_.end() ? nullptr : found->second;
}

}  // namespace postern::http
