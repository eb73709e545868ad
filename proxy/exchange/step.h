#pragma once

#include <optional>
#include "policy/content/kind.h"
#include "proxy/exchange/context.h"
#include "proxy/exchange/destination.h"
#include "proxy/exchange/held_body.h"
#include "proxy/exchange/policy_view.h"
#include "proxy/protocols/protocol.h"

namespace postern {

// What an exchange and its steps have in common.
struct ExchangeState : Pinned {
  ExchangeState(const SnapshotReader& snapshots, const Client& its_client, http::RequestHead its_head,
                Context* context = nullptr);

  // Finds out which origin is meant.
  Verdict open();
  // Has the latest policy judge the head.
  void judge_head();
  // Takes the agent's marks as this process last heard of them, and says whether they have changed.
  bool update_marks();

  const Services* services;   // none in a dry run, which has only the steps that need none
  CleanStarts* clean_starts;  // likewise
  const Client& client;
  PolicyView policy;
  MemoryGrant memory;
  Record record;

  http::RequestHead head;  // as it came, so without any real value
  const http::Protocol& protocol;
  const http::Protocol::Traits traits;
  const http::Protocol* refuses_by;  // the same, unless a step knows better
  std::optional<Origin> origin;
  std::optional<Request> request;
  Marks marks;
  Marks own_marks;  // new with this request, and so not held against it

  Judgement judgement;
  SecretDelivery secret_delivery;
  bool is_exempt = false;                 // from the rules, by a flag or as a question to Postern itself
  std::optional<std::string> own_answer;  // then nothing is sent
  bool signs_connection_in = false;       // by NTLM or the like
  std::string acts;                       // for which a narrowed `ask` has fired
  // It is allowed only if the origin confirms that what it acts on is within these rules.
  struct Lookup {
    const ContentKind* kind;
    std::vector<const Rule*> rules;
  };
  std::vector<Lookup> lookups;

  Body::Shared body;       // what is held, as the steps so far have left it. It may be null
  Body::Shared swapped;    // what goes in its place, if real values have been put in
  bool is_whole = false;   // whether that is all of it
  uint64_t body_size = 0;  // as far as is known, or has been let through

  bool is_held = false;  // while it waits for a person, who has a time-out of their own
  bool was_held = false;
  bool is_sent = false;        // from its head on
  bool is_uploaded = false;    // up to its body's end
  int origin_status = 0;       // once its final head has come
  bool awaits_tokens = false;  // then its reply is read even if the client has gone
};

// The response, while steps may still edit it.
struct Response {
  http::ResponseHead head;
  http::BodySource* body;
};

// One of the things that are done to a request. steps/all.h has their order.
//
// These are all the hooks, in the order in which they run. Each runs for every step before the next does, and
// the first refusal ends the exchange. Those up to clear() run again if the policy changes before the request
// is sent.
class Step : Pinned {
 public:
  explicit Step(ExchangeState& exchange) : exchange_(exchange) {}
  virtual ~Step() = default;

  // Judges the head. Nothing has been read of the body, and nothing looked up.
  virtual net::Task<Verdict> head() { co_return Ok{}; }
  // Says whether it needs more of the body than `held` before any is sent.
  virtual Need need(std::string_view /*held*/) const { return Need::kNoMore; }
  // Judges the trailers, once they have come.
  virtual Verdict trailers(const Fields& /*trailers*/) { return Ok{}; }
  // Asked before the head goes, and before each slice of the body. While any step says yes, the first that
  // does is cleared. It may wait for that, and may replace the held body.
  virtual bool is_due() const { return false; }
  virtual net::Task<Verdict> clear() { co_return Ok{}; }

  // Edits the copy of the head that the origin gets.
  virtual void outgoing(http::RequestHead& /*head*/) {}
  // For a body that streams, or for each of its messages: adds a filter behind the earlier steps'. That may
  // be null.
  virtual std::unique_ptr<BodyFilter> filter(std::unique_ptr<BodyFilter> before, Payload /*payload*/) {
    return before;
  }
  // Edits a response that has a body, or opens a WebSocket. Masking comes after all steps.
  virtual net::Task<Verdict> reply(Response& /*response*/) { co_return Ok{}; }

  // At any time after the request has been sent: the rules still allow it, but this is what they say now.
  virtual Verdict change(const Policy& /*policy*/, const Decision& /*decision*/) { return Ok{}; }
  // After any step's refusal, if nothing has been sent.
  virtual net::Task<> refused() { co_return; }
  // However the exchange has ended, before the client is told: lets go of what others may be waiting for.
  // It may run twice.
  virtual void end() {}

 protected:
  ExchangeState& exchange_;  // NOLINT(misc-non-private-member-variables-in-classes)
};

}  // namespace postern
