#pragma once

#include "proxy/exchange/reply.h"
#include "proxy/exchange/steps/all.h"

namespace postern {

// One request and its response, whatever the protocol and the way in. It runs the steps, and moves the
// bodies. However it ends, even by being destroyed halfway, it leaves one record.
class Exchange final : Checkpoint, Pinned {
 public:
  Exchange(Context& context, Client& client, http::Downstream& downstream, http::RequestHead head);
  ~Exchange() override;

  net::Task<> run();
  // For what could not be read as a request.
  net::Task<> reject(Refusal refusal);

 private:
  // exchange.cpp: the way from head to response.
  net::Task<Verdict> forward();
  net::Task<Verdict> judge();
  net::Task<Verdict> judge_once();
  net::Task<Verdict> hold_body();
  net::Task<Verdict> answer(const std::string& text);
  net::Task<Verdict> connect(Pool::Reuse reuse);
  net::Task<Verdict> record_before_sending();
  void send_head();
  net::Task<Verdict> relay();
  net::Task<Verdict> upload();
  net::Task<Verdict> download();
  bool may_send_again() const;

  Step* first_due() const;
  bool is_due(uint64_t total) override;
  net::Task<Verdict> clear() override;
  Verdict check_trailers(Fields& trailers) override;
  bool on_write(uint64_t total_size) override;

  // exchange_watch.cpp: each of these ends the exchange by ending.
  net::Task<Verdict> watch_client();
  net::Task<Verdict> watch_changes();
  net::Task<Verdict> watch_clock();
  Verdict follow_policy();
  void release_replaced_policy();

  // exchange_end.cpp
  net::Task<> conclude(Verdict outcome);
  net::Task<Verdict> hear_body_out();
  bool lacks_record() const;
  bool is_through() const { return state_.is_uploaded && reply_.flow().has_ended(); }
  void record_as_open();
  void record_passed_secret();
  SecretDisposition get_secret_disposition() const;
  const Record& update_record();

  Context& context_;
  Client& client_;
  http::Downstream& downstream_;
  const net::Time started_ = net::Clock::now();
  ExchangeState state_;
  Steps steps_{state_};

  HeldBody held_{downstream_.request_body()};
  Flow upload_{state_.memory};
  Reply reply_{state_, downstream_};
  Lease lease_;
  bool needs_http1_ = false;

  bool has_passed_head_ = false;  // under the present judgement
  bool is_cleared_ = false;       // all that is judged before sending has passed
  bool is_on_record_ = false;     // as sent
  bool has_open_line_ = false;
  bool has_recorded_secret_ = false;  // an `open` line says that a secret has passed
  bool is_concluding_ = false;
  bool is_step_running_ = false;  // after the head was sent; the step may be suspended
  Verdict outcome_ = Refusal{Reason::kShutdown};
};

}  // namespace postern
