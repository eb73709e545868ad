#pragma once

#include <memory>
#include "policy/inspect/body_inspector.h"
#include "proxy/exchange/reply.h"

namespace postern {

// Keeps secrets from leaving in the body or the trailers. A small body is inspected before any of it is sent.
class InspectStep final : public Step {
 public:
  using Step::Step;

  net::Task<Verdict> head() override;
  Need need(std::string_view held) const override;
  Verdict trailers(const Fields& trailers) override;
  bool is_due() const override;
  net::Task<Verdict> clear() override;
  std::unique_ptr<BodyFilter> filter(std::unique_ptr<BodyFilter> before, Payload payload) override;
  void outgoing(http::RequestHead& head) override;
  net::Task<Verdict> reply(Response& response) override;
  Verdict change(const Policy& policy, const Decision& decision) override;

 private:
  Verdict take_terms(const Policy& policy, const Decision& decision);
  net::Task<OrRefusal<Body::Shared>> inspect(Body::Shared body, OnSecret on_secret, Findings& findings);
  std::unique_ptr<BodyFilter> make_inspector(BodyInspector::Terms terms, Payload payload, Findings& findings);

  BodyInspector::Terms terms_;
  std::shared_ptr<Budget> budget_;
  std::optional<uint64_t> inspected_by_;  // the snapshot's version, if the body is held whole
  std::optional<WholeReply> advertisement_;
};

}  // namespace postern
