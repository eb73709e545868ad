#pragma once

#include <deque>

#include "tests/fuzz/bare_proxy.h"
#include "tests/rig/fakes.h"

namespace postern {

// One exchange, between a client and an origin that are only memory. Each line of a test is played until
// nothing more happens, and every body is cut at points that the seed picks.
class Transcript {
 public:
  // What one side says, and what it has heard.
  class Side : public http::BodySource, public http::BodySink {
   public:
    OrRefusal<std::optional<http::Piece>> next() override;
    net::Task<> wait() override { co_await spoke.wait(); }
    Fields& trailers() override { return own_trailers; }
    void write(std::string_view bytes) override { heard += bytes; }
    void end(const Fields& /*trailers*/) override { has_heard_end = true; }
    net::Task<Verdict> flush() override;

    std::deque<std::pair<std::string, bool>> pieces;
    std::string lent;
    Fields own_trailers;
    net::Event spoke;
    bool is_deaf = false;
    std::string heard;
    bool has_heard_end = false;
  };

  enum class End : uint8_t { kNo, kYes };

  Transcript(unsigned seed, const std::string& policy, const std::vector<std::string>& values = {});

  // `line` is "METHOD URL". Without a length, a POST's body streams.
  void request(std::string_view line, Fields fields = {}, std::optional<uint64_t> length = {});
  void client_sends(std::string_view bytes, End end = End::kNo) { say(client, bytes, end); }
  void response(int status, Fields fields = {});
  void origin_sends(std::string_view bytes, End end = End::kNo) { say(origin, bytes, end); }
  void origin_reads_on();
  void reload(const std::string& policy, const std::vector<std::string>& values = {});
  // The one that is waiting, once it is another than `old`.
  state::Question question(const std::string& old = "");
  void allow(const state::Question& question);
  // Plays on until the condition holds. The limit only ends a failing test.
  bool play_until(const std::function<bool()>& condition);

  // Postern's reason for a refusal, or else the status. Empty while there is no response.
  std::string outcome() const;
  std::weak_ptr<const Policy> get_latest_policy() const { return context_->policy(); }
  // Destroys the exchange, as a shutdown does, and returns the `secret` field of its decision line.
  std::string finish_and_get_secret_field();
  std::string read_audit() const { return rig::read_text(proxy_.get_audit_path()); }
  bool is_over() const { return running_.done(); }

  Side client;
  Side origin;
  std::optional<http::RequestHead> origin_head;

 private:
  class ClientEnd;
  class OriginEnd;

  void say(Side& side, std::string_view bytes, End end);
  void play(const std::function<void()>& line = [] {});
  net::Task<OrRefusal<Lease>> connect();

  rig::Fakes fakes_;
  fuzz::BareProxy proxy_;
  net::Loop loop_;
  std::unique_ptr<Context> context_ = proxy_.make_context();
  Client asker_;
  std::optional<http::ResponseHead> origins_answer_;
  std::optional<http::ResponseHead> client_head_;
  std::unique_ptr<http::Downstream> downstream_;
  std::optional<Exchange> exchange_;
  net::Task<> running_;
  // It takes the rest apart on the loop.
  std::shared_ptr<void> closer_;
};

}  // namespace postern
