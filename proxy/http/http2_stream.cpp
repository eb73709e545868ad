#include "proxy/http/http2_stream.h"

#include <fmt/core.h>
#include <nghttp2/nghttp2.h>

#include "base/crypto.h"
#include "base/text.h"

namespace postern::http {
namespace {

// nghttp2 copies them, and puts the names in lower case.
std::vector<nghttp2_nv> to_pairs(const Fields& fields) {
  const auto bytes = [](const std::string& text) {
    return const_cast<uint8_t*>(unsigned_bytes(text.data()));
  };
  std::vector<nghttp2_nv> pairs;
  pairs.reserve(fields.size());
  for (const Field& field : fields) {
    pairs.push_back(
        {bytes(field.name), bytes(field.value), field.name.size(), field.value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  return pairs;
}

}  // namespace

// Tells nghttp2 how much the next DATA frame holds. The connection then takes the bytes, uncopied.
struct Http2Stream::Provider {
  static ssize_t measure(nghttp2_session* session, int32_t id, uint8_t* /*buffer*/, size_t room,
                         uint32_t* flags, nghttp2_data_source* /*source*/, void* connection) {
    const Http2Stream* stream = static_cast<Http2Connection*>(connection)->find(id);
    if (stream == nullptr || (stream->output_.empty() && !stream->output_ended_)) return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (stream->output_ended_ && stream->output_.size() <= room) {
      *flags |= NGHTTP2_DATA_FLAG_EOF;
      if (const std::vector<nghttp2_nv> trailers = to_pairs(stream->output_trailers_); !trailers.empty()) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_submit_trailer(session, id, trailers.data(), trailers.size());
      }
    }
    return static_cast<ssize_t>(std::min(stream->output_.size(), room));
  }
};

Http2Stream::Http2Stream(Http2Connection& connection) : connection_(connection) {
  ++connection_.stream_count_;
}

Http2Stream::~Http2Stream() {
  if (connection_.streams_.erase(id_) > 0) {
    // RFC 9113 §8.1: after a whole response, NO_ERROR only asks the client to stop sending.
    const uint32_t to_agent = has_sent_end_ ? NGHTTP2_NO_ERROR : NGHTTP2_INTERNAL_ERROR;
    nghttp2_submit_rst_stream(connection_.session_, NGHTTP2_FLAG_NONE, id_,
                              faces_agent() ? to_agent : uint32_t{NGHTTP2_CANCEL});
    connection_.has_output_.notify();
  }
  --connection_.stream_count_;
  connection_.changed_.notify();
}

void Http2Stream::open(int32_t id) {
  id_ = id;
  connection_.streams_.emplace(id, this);
}

Task<OrRefusal<Fields>> Http2Stream::read_head() {
  while (heads_.empty()) {
    if (fault_ || close_code_) co_return failure();
    co_await readable_.wait();
  }
  Fields head = std::move(heads_.front());
  heads_.pop_front();
  co_return std::move(head);
}

std::optional<uint64_t> Http2Stream::arrived_length() const {
  return input_ended_ && trailers_.empty() ? std::optional(received_) : std::nullopt;
}

void Http2Stream::send_head(const Fields& fields, bool body_follows) {
  takes_output_ = body_follows;
  output_ended_ = !body_follows;
  const std::vector<nghttp2_nv> pairs = to_pairs(fields);
  const nghttp2_data_provider provider{{}, Provider::measure};
  const nghttp2_data_provider* body = body_follows ? &provider : nullptr;
  if (!faces_agent()) {
    const int32_t id = connection_.is_over_
                           ? -1
                           : nghttp2_submit_request(connection_.session_, nullptr, pairs.data(), pairs.size(),
                                                    body, nullptr);
    id > 0 ? open(id) : on_close(NGHTTP2_REFUSED_STREAM);
  } else if (!close_code_) {
    nghttp2_submit_response(connection_.session_, id_, pairs.data(), pairs.size(), body);
  }
  connection_.has_output_.notify();
}

void Http2Stream::send_interim(const Fields& fields) {
  if (close_code_) return;
  const std::vector<nghttp2_nv> pairs = to_pairs(fields);
  nghttp2_submit_headers(connection_.session_, NGHTTP2_FLAG_NONE, id_, nullptr, pairs.data(), pairs.size(),
                         nullptr);
  connection_.has_output_.notify();
}

Task<> Http2Stream::cut() {
  while (!close_code_ || has_sent_end_) co_await closed_.wait();
}

// RFC 9113 §8.7. nghttp2 gives this code also to the streams that a GOAWAY leaves out.
bool Http2Stream::was_refused() const {
  return close_code_ == NGHTTP2_REFUSED_STREAM && head_count_ == 0;
}

bool Http2Stream::needs_http1() const {
  return close_code_ == NGHTTP2_HTTP_1_1_REQUIRED && head_count_ == 0;
}

bool Http2Stream::was_lost_unanswered() const {
  return connection_.is_over_ && head_count_ == 0;
}

OrRefusal<std::optional<Piece>> Http2Stream::next() {
  if (expected_ && (received_ > *expected_ || (input_ended_ && received_ < *expected_)))
    on_fault("the body does not keep to its length");
  lent_ = Buffer();
  if (fault_ || (close_code_ && !has_piece())) return failure();
  if (!has_piece()) return std::optional<Piece>();
  std::swap(lent_, input_);
  if (!input_ended_ && !close_code_) {
    nghttp2_session_consume_stream(connection_.session_, id_, lent_.size());
    grow_window_if_limiting();
    connection_.has_output_.notify();
  }
  return std::optional(Piece{lent_.view(), input_ended_});
}

// The bytes that fill a declared length would complete the request at an HTTP/1.1 origin. So they wait for
// the stream's end, before which the agent could still have it recorded as malformed.
bool Http2Stream::has_piece() const {
  return input_ended_ || (!input_.empty() && !(faces_agent() && received_ == expected_));
}

void Http2Stream::open_window() {
  if (window_.grow_to_default()) advertise_window();
}

// An event stream never fills its window, however long it lasts. Agents are near, and need no more than the
// default.
void Http2Stream::grow_window_if_limiting() {
  constexpr auto kMaxRoundTrip = std::chrono::seconds(1);
  if (received_ - sample_start_bytes_ < window_.size() / 2 ||
      (faces_agent() && window_.size() >= ReceiveWindow::kDefaultBytes))
    return;
  const net::Time now = net::Clock::now();
  if (now - sample_start_time_ < kMaxRoundTrip && window_.grow()) advertise_window();
  sample_start_bytes_ = received_;
  sample_start_time_ = now;
}

void Http2Stream::advertise_window() {
  invariant(nghttp2_session_set_local_window_size(connection_.session_, NGHTTP2_FLAG_NONE, id_,
                                                  static_cast<int32_t>(window_.size())) == 0,
            "nghttp2 has memory");
}

Task<> Http2Stream::wait() {
  if (!has_piece() && !close_code_ && !fault_) co_await readable_.wait();
}

void Http2Stream::write(std::string_view bytes) {
  if (takes_output_ && !close_code_ && !bytes.empty()) output_.append(bytes);
}

void Http2Stream::end(const Fields& trailers) {
  output_ended_ = true;
  output_trailers_ = trailers;
}

Task<Verdict> Http2Stream::flush() {
  if (takes_output_ && !close_code_) resume_output();
  while (!has_sent_end_ && (output_ended_ || !output_.empty()) && !close_code_) co_await drained_.wait();
  if (!has_sent_end_ && close_code_) co_return failure();
  output_.shrink();
  co_return Ok{};
}

void Http2Stream::resume_output() {
  if (output_.empty() && !output_ended_) return;
  nghttp2_session_resume_data(connection_.session_, id_);
  connection_.has_output_.notify();
}

// A head that is a little too large is read to its end, so that it can be answered.
bool Http2Stream::on_field(std::string_view name, std::string_view value) {
  constexpr size_t kPunctuation = 4;
  const size_t limit = connection_.head_limit_;
  block_size_ += name.size() + value.size() + kPunctuation;
  if (block_size_ <= limit) {
    if (block_.empty()) block_.reserve(16);
    block_.push_back({std::string(name), std::string(trim(value))});
  } else if (!fault_) {
    fault_ = faces_agent() ? head_too_large(limit) : bad_response("its head exceeds limits.head_size");
  }
  return block_size_ <= 4 * limit;
}

void Http2Stream::on_block() {
  constexpr size_t kMostHeads = 64;
  Fields block = std::exchange(block_, {});
  block_size_ = 0;
  readable_.notify();
  if (++head_count_ > kMostHeads) on_fault("it has too many interim responses");
  if (fault_) return;
  if (has_final_head_) {
    trailers_ = std::move(block);
    clean_trailers(trailers_);
    return;
  }
  has_final_head_ = faces_agent() || !block.front().value.starts_with('1');
  heads_.push_back(std::move(block));
  sample_start_time_ = connection_.last_heard_;
}

void Http2Stream::on_data(std::string_view bytes) {
  input_.append(bytes);
  received_ += bytes.size();
  readable_.notify();
}

void Http2Stream::on_end() {
  input_ended_ = true;
  readable_.notify();
}

void Http2Stream::on_fault(std::string_view cause) {
  if (!fault_) fault_ = faces_agent() ? bad_request(cause) : bad_response(cause);
  readable_.notify();
}

void Http2Stream::on_close(uint32_t code) {
  close_code_ = code;
  for (net::Event* event : {&readable_, &drained_, &closed_}) event->notify();
}

std::string_view Http2Stream::take_output(size_t size) {
  if (size == output_.size()) drained_.notify();
  return output_.take(size);
}

void Http2Stream::on_end_sent() {
  has_sent_end_ = true;
  drained_.notify();
}

Refusal Http2Stream::failure() const {
  if (fault_) return *fault_;
  if (faces_agent()) return client_closed();
  if (connection_.is_over_) return bad_response("the connection was closed");
  return bad_response(fmt::format("the stream was reset ({})", nghttp2_http2_strerror(*close_code_)));
}

}  // namespace postern::http
