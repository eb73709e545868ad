#include "proxy/protocols/protocol.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "proxy/protocols/git_push.h"
#include "proxy/protocols/grpc.h"
#include "proxy/protocols/tunnel.h"
#include "proxy/protocols/websocket.h"

namespace postern::http {
namespace {

const Protocol kPlainProtocol;
const GitPushProtocol kGitPushProtocol;
const GrpcProtocol kGrpcProtocol;
const TunnelProtocol kTunnelProtocol;
const WebSocketProtocol kWebSocketProtocol;

bool names_json(const Fields& fields) {
  return std::ranges::any_of(fields, [](const Field& field) {
    return (iequals(field.name, "Accept") || iequals(field.name, "Content-Type")) &&
           lowered(field.value).contains("json");
  });
}

// An agent that takes a refusal for a glitch retries, or looks for a way round.
std::string_view opening(const Refusal& refusal) {
  if (refusal.reason == Reason::kLimitExceeded)
    return "Postern refused this request. This is policy, not a network fault.";
  switch (describe(refusal.reason).fault) {
    case Fault::kOrigin: return "Postern's policy allows this request, but the origin failed.";
    case Fault::kPostern: return "Postern cannot forward requests just now.";
    case Fault::kClient:
      return "Postern refused this request as it was sent. This is policy, not a network fault.";
    default:
      return "Postern refused this request. This is policy, not a network fault, so retrying will not help.";
  }
}

std::string as_json(const Rejection& rejection) {
  JsonObject error;
  error.add("code", describe(rejection.refusal.reason).code).add("message", rejection.message());
  error.add("hint", rejection.refusal.hint).add("id", rejection.id);
  return JsonObject().add("error", error).str() + "\n";
}

}  // namespace

std::string Rejection::message() const {
  return fmt::format("{} {}", opening(refusal), refusal.message);
}

std::string Rejection::text() const {
  return fmt::format("{}\n{}\n({}, id {})\n", opening(refusal), refusal.format_with_hint("\n"),
                     describe(refusal.reason).code, id);
}

std::unique_ptr<BodyFilter> Protocol::frame(Peer /*sender*/, const Fields& /*fields*/,
                                            const FilterMaker& make, MemoryAccount& /*memory*/) const {
  return make(Payload::kPlain);
}

int Protocol::refuse(Downstream& client, const Rejection& rejection) const {
  const bool is_json = names_json(rejection.request.fields);
  return send_refusal(client, rejection.refusal,
                      {{"Content-Type", is_json ? "application/json" : "text/plain; charset=utf-8"}},
                      is_json ? as_json(rejection) : rejection.text());
}

int Protocol::send_refusal(Downstream& client, const Refusal& refusal, Fields fields, std::string_view body) {
  const ReasonInfo& info = describe(refusal.reason);
  fields.insert(fields.begin(), {"Postern-Reason", std::string(info.code)});
  fields.push_back({"X-Content-Type-Options", "nosniff"});
  fields.push_back({"Cache-Control", "no-store"});
  if (refusal.retry_after > 0) fields.push_back({"Retry-After", std::to_string(refusal.retry_after)});
  if (refusal.reason == Reason::kProxyAuth)
    fields.push_back({"Proxy-Authenticate", R"(Basic realm="Postern")"});
  respond(client, info.status, std::move(fields), body);
  return info.status;
}

const Protocol& protocol_of(const RequestHead& head) {
  if (head.upgrade == Upgrade::kRaw) return kTunnelProtocol;
  if (head.upgrade == Upgrade::kWebSocket) return kWebSocketProtocol;
  if (is_git_push(head)) return kGitPushProtocol;
  if (is_grpc(head.fields)) return kGrpcProtocol;
  return kPlainProtocol;
}

const Protocol& protocol_of(const ResponseHead& head) {
  if (head.status == 101) return kWebSocketProtocol;
  if (head.body.follows && is_grpc(head.fields)) return kGrpcProtocol;
  return kPlainProtocol;
}

}  // namespace postern::http
