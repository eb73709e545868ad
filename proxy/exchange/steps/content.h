#pragma once

#include <optional>
#include "policy/content/rights.h"
#include "proxy/exchange/reply.h"
#include "proxy/exchange/step.h"
#include "proxy/protocols/event_stream.h"
#include "proxy/protocols/mcp_post.h"

namespace postern {

// Holds the body to what `git`, `graphql` and `mcp` leave of its rules, and takes the other tools out of
// MCP's listings.
class ContentStep final : public Step {
 public:
  using Step::Step;

  net::Task<Verdict> head() override;
  Need need(std::string_view held) const override;
  bool is_due() const override { return has_rules_ && judged_ != exchange_.body; }
  net::Task<Verdict> clear() override;
  void outgoing(http::RequestHead& head) override;
  net::Task<Verdict> reply(Response& response) override;
  Verdict change(const Policy& policy, const Decision& decision) override;

 private:
  // Those that allow, and those that ask.
  std::vector<const Rule*> get_narrowing_rules() const;
  Verdict judge(std::string_view body);
  Refusal refuse(const Error& cause) const;
  bool edits_reply() const { return tools_ && !mcp_.post.only_calls_tools; }

  bool has_rules_ = false;
  bool needs_whole_ = false;
  std::optional<Body::Shared> judged_;
  Permits tools_;
  http::McpProtocol mcp_;
  std::optional<http::EventStream> events_;
  std::optional<WholeReply> listing_;
};

}  // namespace postern
