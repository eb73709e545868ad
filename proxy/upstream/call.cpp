#include "proxy/upstream/call.h"

#include <optional>

#include "proxy/http/http1_client.h"

namespace postern {
namespace {

Named named_by(const Host& host) {
  if (host.address()) return Named::kAddress;
  return host.is_localhost() ? Named::kLocalhost : Named::kNothing;
}

net::Task<Result<Answer>> read_answer(http::Upstream& origin) {
  OrRefusal<http::ResponseHead> head = co_await origin.read_head();
  while (head && head->is_interim()) head = co_await origin.read_head();
  if (!head) co_return Error{head.error().message};
  Answer answer{head->status, std::move(head->fields)};
  while (answer.body.size() <= Answer::kLargest) {
    const OrRefusal<std::optional<http::Piece>> piece = origin.response_body().next();
    if (!piece) co_return Error{piece.error().message};
    if (*piece) answer.body += (*piece)->bytes;
    if (*piece && (*piece)->last) co_return std::move(answer);
    if (!*piece) co_await origin.response_body().wait();
  }
  co_return Error{"The response is larger than 16 MiB."};
}

}  // namespace

net::Task<Result<Answer>> call(const Connector& connector, Call request) {
  const Origin& origin = request.url.origin;
  const Route route{origin,
                    std::max(named_by(origin.host), request.may_be_private ? Named::kRange : Named::kNothing),
                    http::Transport::kHttp1};
  OrRefusal<Connection> connection = co_await connector.connect(route);
  if (!connection) co_return Error{connection.error().message};

  http::RequestHead head{.method = request.method, .target = request.url.target, .fields = request.fields};
  head.fields.insert(head.fields.begin(), {{"Host", origin.authority()}, {"User-Agent", "postern"}});
  if (request.method != "GET") head.body = {.follows = true, .length = request.body.size()};
  http::Http1Client client(*connection->stream, connector.limits().head_size);
  client.send_head(head);
  client.request_body().write(request.body);
  client.request_body().end({});
  const Verdict sent = co_await client.request_body().flush();
  if (!sent) co_return Error{sent.error().message};
  co_return co_await read_answer(client);
}

}  // namespace postern
