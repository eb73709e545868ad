#pragma once

#include <list>
#include <optional>

#include "base/buffer.h"
#include "proxy/http/http2_connection.h"
#include "proxy/http/receive_window.h"

namespace postern::http {

// One stream, either way round: header blocks and a body come in, and others go out.
// Destroying it while it is open resets it.
class Http2Stream final : public BodySource, public BodySink, Pinned {
 public:
  explicit Http2Stream(Http2Connection& connection);
  ~Http2Stream() override;

  // The next head, with its pseudo-headers.
  Task<OrRefusal<Fields>> read_head();
  // The size of the body, if all of it is here and no trailers came.
  std::optional<uint64_t> arrived_length() const;
  bool has_ended_with_head() const { return input_ended_ && received_ == 0 && trailers_.empty(); }
  // Holds the body to a declared length.
  void expect(std::optional<uint64_t> length) { expected_ = length; }

  // A request opens the stream.
  void send_head(const Fields& fields, bool body_follows);
  void send_interim(const Fields& fields);

  // Ends if the stream closes before all has been sent.
  Task<> cut();
  Refusal failure() const;
  bool was_refused() const;
  bool needs_http1() const;
  bool was_lost_unanswered() const;

  OrRefusal<std::optional<Piece>> next() override;
  Task<> wait() override;
  Fields& trailers() override { return trailers_; }

  void write(std::string_view bytes) override;
  void end(const Fields& trailers) override;
  Task<Verdict> flush() override;

 private:
  friend class Http2Connection;
  struct Provider;

  // What the connection reports.
  void open(int32_t id);
  void open_window();
  bool on_field(std::string_view name, std::string_view value);
  void on_block();
  void on_data(std::string_view bytes);
  void on_end();
  void on_fault(std::string_view cause);
  void on_close(uint32_t code);
  std::string_view take_output(size_t size);
  void on_end_sent();

  void resume_output();
  bool has_piece() const;
  void grow_window_if_limiting();
  void advertise_window();
  bool faces_agent() const { return connection_.peer_ == Peer::kAgent; }

  Http2Connection& connection_;
  int32_t id_ = 0;
  std::optional<uint32_t> close_code_;
  std::optional<Refusal> fault_;

  Fields block_;
  size_t block_size_ = 0;
  std::list<Fields> heads_;
  size_t head_count_ = 0;
  bool has_final_head_ = false;
  Buffer input_;
  Buffer lent_;  // the last piece, which new input must not move
  uint64_t received_ = 0;
  std::optional<uint64_t> expected_;
  Fields trailers_;
  bool input_ended_ = false;
  ReceiveWindow window_;
  uint64_t sample_start_bytes_ = 0;  // of the current measurement of the input rate
  net::Time sample_start_time_;
  net::Event readable_;

  Buffer output_;
  Fields output_trailers_;
  bool takes_output_ = false;
  bool output_ended_ = false;
  bool has_sent_end_ = false;
  net::Event drained_;
  net::Event closed_;
};

}  // namespace postern::http
