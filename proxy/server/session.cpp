#include "proxy/server/session.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <array>

#include "proxy/exchange/exchange.h"
#include "proxy/exchange/recording.h"
#include "proxy/http/raw.h"
#include "proxy/net/client_hello.h"
#include "proxy/net/proxy_header.h"
#include "proxy/net/resolver.h"
#include "proxy/server/http2_session.h"

namespace postern {

using net::Task;

namespace {

constexpr std::string_view kHttp2Preface = "PRI * HTTP/2.0";

// As far as it goes: a method, and a space. An SSH banner, for one, has a digit before that.
bool could_be_http(std::string_view start) {
  return std::ranges::all_of(start.substr(0, start.find(' ')),
                             [](char c) { return is_letter(c) || contains("-_\r\n", c); });
}

// By custom, or because a rule for HTTP names the port.
bool speaks_web(const Origin& origin, const Settings& settings) {
  const auto names_port = [&](const Rule& rule) {
    return rule.action != Action::kDeny && rule.pattern.port == origin.port &&
           rule.pattern.host.matches(origin.host);
  };
  return origin.port == default_port(Scheme::kHttp) || origin.port == default_port(Scheme::kHttps) ||
         std::ranges::any_of(settings.rules, names_port);
}

// Git hangs for good if curl asks it for more of a body that has ended, and curl 7 does so when HTTP/2's flow
// control has held the last bytes up.
bool is_git(const http::RequestHead& connect) {
  const Field* client = find_field(connect.fields, "User-Agent");
  return client != nullptr && client->value.starts_with("git/");
}

bool names(std::string_view server_name, const Host& host) {
  const Result<Host> named = Host::parse(server_name);
  return named && *named == host;
}

}  // namespace

Session::Session(Context& context, Arrival arrival)
    : context_(context),
      stream_(net::Descriptor(std::move(arrival.accepted.socket))),
      client_{arrival.accepted.peer.str(), context.services.identities.usual()},
      is_one_too_many_(arrival.is_one_too_many),
      is_from_balancer_(std::ranges::any_of(context.services.balancers, [&](const IpRange& range) {
        return !arrival.captured_for && range.contains(arrival.accepted.peer.address);
      })) {
  if (!arrival.captured_for) return;
  client_.tunnel = Tunnel{std::move(*arrival.captured_for)};
  if (context.services.shares_resolv_conf && !client_.tunnel->origin.host.address()) drop_search_domain();
}

// Until the client says which name it meant, if it ever does.
void Session::drop_search_domain() {
  Tunnel& tunnel = *client_.tunnel;
  tunnel.looked_up = tunnel.origin.host;
  if (!opens_tunnel(Scheme::kTcp) && !opens_tunnel(Scheme::kHttps))
    tunnel.origin.host = net::without_search_domain(tunnel.origin.host);
}

Task<> Session::run() {
  bool goes_on = true;
  if (is_from_balancer_) {
    const std::optional<bool> has_header =
        co_await net::within(context_.limits().head_timeout, read_proxy_header());
    if (!has_header.value_or(false)) co_return;
  }
  if (client_.tunnel) {
    goes_on = co_await enter_tunnel();
  } else if (const net::ListenerTls* tls = context_.services.listener_tls) {
    const std::optional<Status> secured =
        co_await net::within(context_.limits().head_timeout, stream_.start_outer_tls(tls->accept()));
    goes_on = secured && *secured;
  }
  while (goes_on) {
    const Duration patience = has_served_ ? context_.limits().idle_timeout : context_.limits().head_timeout;
    goes_on = co_await await_input(patience);
    if (goes_on) goes_on = co_await serve_request();
  }
}

Task<bool> Session::read_proxy_header() {
  while (true) {
    const bool has_input = co_await stream_.fill();
    if (!has_input) co_return false;
    const Result<net::ProxyHeader> header = net::ProxyHeader::parse(stream_.input().view());
    if (!header) {
      report_connection(context_, client_, http::bad_request(header.error().message));
      co_return false;
    }
    if (header->size == 0) continue;
    stream_.input().consume(header->size);
    if (header->client) client_.address = header->client->str();
    co_return true;
  }
}

// An idle connection holds no buffer, and is the first to go when the proxy stops.
Task<bool> Session::await_input(Duration longest) {
  if (!stream_.input().empty()) co_return true;
  std::array<Task<bool>, 2> either;
  either = {stream_.fill(), closing()};
  const std::optional<bool> has_input = co_await net::within(longest, net::first_of<bool>(either));
  if (!has_input.value_or(false)) stream_.close_output();
  co_return has_input.value_or(false);
}

Task<bool> Session::closing() {
  // A client that has only just connected is about to send its first request.
  constexpr auto kGrace = std::chrono::seconds(1);
  while (!context_.is_closing) co_await context_.closing.wait();
  if (!has_served_) co_await net::sleep_for(kGrace);
  co_return false;
}

// Every tunnel is accepted, and judged by its requests: clients hide the body of a refused CONNECT.
Task<bool> Session::enter_tunnel() {
  constexpr char kTlsHandshake = 0x16;
  if (opens_tunnel(Scheme::kTcp)) co_return co_await relay_raw(Scheme::kTcp);
  const bool has_input = co_await await_input(context_.limits().head_timeout);
  if (!has_input || stream_.input().view().front() != kTlsHandshake) co_return co_await enter_plain_tunnel();
  if (opens_tunnel(Scheme::kHttps)) co_return co_await pass_through();
  co_return co_await intercept();
}

bool Session::opens_tunnel(Scheme scheme) {
  client_.tunnel->origin.scheme = scheme;
  return context_.policy()->opens_tunnel(client_.tunnel->origin, client_.agent);
}

Task<bool> Session::enter_plain_tunnel() {
  Tunnel& tunnel = *client_.tunnel;
  const std::string_view start = stream_.input().view();
  // Another protocol, perhaps one in which the server speaks first. Its refusal names the rule that it needs.
  if ((start.empty() || !could_be_http(start)) && !speaks_web(tunnel.origin, context_.policy()->settings()))
    co_return co_await relay_raw(Scheme::kTcp);
  tunnel.origin.scheme = Scheme::kHttp;
  tunnel.is_plain_http2 = start.starts_with(kHttp2Preface);
  if (!tunnel.is_plain_http2) co_return !start.empty();
  co_await serve_http2(context_, client_, stream_, overload());
  co_return false;
}

Task<bool> Session::intercept() {
  // Some clients judge the certificate only after the handshake, and then just leave.
  constexpr auto kSoon = std::chrono::milliseconds(500);
  const Duration patience = context_.limits().head_timeout;
  Tunnel& tunnel = *client_.tunnel;
  const std::optional<Status> secured = co_await net::within(
      patience, context_.services.tls->handshake(stream_, tunnel.origin.host, !tunnel.shuns_http2));
  if (!secured || !*secured) {
    report_distrust(fmt::format("failed ({})", secured ? secured->error().message : "it took too long"),
                    Reason::kBadRequest);
    co_return false;
  }
  const std::string_view asked = stream_.tls()->server_name();
  if (!asked.empty()) tunnel.settle_name(asked);
  tunnel.sni_differs = !asked.empty() && !names(asked, tunnel.origin.host);

  const net::Time secured_at = net::Clock::now();
  const bool has_input = co_await await_input(patience);
  if (!has_input && !context_.is_closing && net::Clock::now() - secured_at < kSoon) {
    report_distrust("was followed by no request", Reason::kClientClosed);
  }
  if (!has_input || !stream_.tls()->has_chosen_http2()) co_return has_input;
  co_await serve_http2(context_, client_, stream_, overload());
  co_return false;
}

// The name in the handshake is all that can be checked, so it has to be there.
Task<bool> Session::pass_through() {
  const std::optional<Result<std::string>> asked =
      co_await net::within(context_.limits().head_timeout, net::peek_server_name(stream_));
  if (!asked || !*asked) {
    const std::string cause = asked ? asked->error().message : "it took too long";
    report_connection(context_, client_,
                      http::bad_request(fmt::format("its TLS handshake cannot be read ({})", cause)));
    co_return false;
  }
  const std::string& name = **asked;
  client_.tunnel->settle_name(name);
  const Host& host = client_.tunnel->origin.host;
  client_.tunnel->sni_differs = name.empty() ? !host.address() : !names(name, host);
  co_return co_await relay_raw(Scheme::kHttps);
}

Task<bool> Session::relay_raw(Scheme scheme) {
  client_.tunnel->origin.scheme = scheme;
  http::RawServer server(stream_);
  Exchange exchange(context_, client_, server, http::RawServer::head());
  Task<> work = is_one_too_many_ ? exchange.reject(*overload()) : exchange.run();
  co_await work;
  if (!server.is_done()) stream_.abandon(true);
  co_return false;
}

Task<bool> Session::serve_request() {
  http::Http1Server server(stream_, context_.limits().head_size, context_.is_closing);
  OrRefusal<http::RequestHead> head = co_await read_request(server);
  if (!head && head.error().reason == Reason::kClientClosed) co_return false;
  if (head && needs_identity(*head)) {
    const Verdict known = co_await identify(*head);
    if (!known) co_return co_await turn_away(server, std::move(*head), known.error());
  }
  if (head && client_.tunnel && client_.tunnel->looked_up) {
    const Field* host = find_field(head->fields, "Host");
    client_.tunnel->settle_name(host != nullptr ? host->value : "");
  }
  if (head && head->method == "CONNECT" && !client_.tunnel) {
    client_.tunnel = Tunnel{.origin = std::move(*head->origin), .shuns_http2 = is_git(*head)};
    const bool opened = co_await server.open_tunnel();
    if (!opened) co_return false;
    co_return co_await enter_tunnel();
  }
  has_served_ = true;
  {
    Exchange exchange(context_, client_, server, head ? std::move(*head) : http::RequestHead());
    Task<> work = head ? exchange.run() : exchange.reject(head.error());
    co_await work;
  }
  const std::optional<bool> goes_on = co_await net::within(context_.limits().head_timeout, server.finish());
  // Requests that were sent together must not keep other connections waiting.
  if (!stream_.input().empty()) co_await net::yield();
  co_return goes_on.value_or(false);
}

// Outside a tunnel each request says who sends it, and another proxy may send those of many.
bool Session::needs_identity(const http::RequestHead& head) const {
  return !client_.tunnel &&
         context_.services.identities.asks_for_token(context_.snapshots.latest()->policy->settings()) &&
         !(slot_ && head.proxy_login == login_ && wall_now() < client_.agent.expires);
}

Task<Verdict> Session::identify(const http::RequestHead& head) {
  Identities& identities = context_.services.identities;
  const std::shared_ptr<const Snapshot> snapshot = context_.snapshots.latest();
  const Settings& settings = snapshot->policy->settings();
  slot_.reset();
  client_.agent = Agent{.name = ""};
  OrRefusal<Agent> agent = co_await identities.identify(head.proxy_login, snapshot);
  if (!agent) co_return agent.error();
  // The audit says whose token it was, also if it is no longer good.
  client_.agent = std::move(*agent);
  if (Verdict valid = Identities::check_token(client_.agent, *snapshot->policy); !valid) co_return valid;
  login_ = head.proxy_login;
  slot_ = identities.connections().take(client_.agent.account, settings.limits.agent_connections);
  co_return slot_ ? Verdict(Ok{}) : too_many_open("connections");
}

// Many clients send their password only after a 407, and on the same connection.
Task<bool> Session::turn_away(http::Http1Server& server, http::RequestHead head, Refusal refusal) {
  constexpr unsigned kMostFailedLogins = 8;
  const bool may_try_again = refusal.reason == Reason::kProxyAuth && ++failed_logins_ < kMostFailedLogins;
  Client stranger = client_;
  if (head.origin) stranger.tunnel = Tunnel{*head.origin};
  {
    Exchange exchange(context_, stranger, server, std::move(head));
    co_await exchange.reject(std::move(refusal));
  }
  const std::optional<bool> goes_on = co_await net::within(context_.limits().head_timeout, server.finish());
  co_return may_try_again&& goes_on.value_or(false);
}

Task<OrRefusal<http::RequestHead>> Session::read_request(http::Http1Server& server) {
  if (is_one_too_many_) co_return *overload();
  std::optional<OrRefusal<http::RequestHead>> head =
      co_await net::within(context_.limits().head_timeout, server.read_head());
  if (head) co_return std::move(*head);
  co_return Refusal{Reason::kClientTimeout, "The request's head took too long to arrive.",
                    "Send it at once, or have limits.head_timeout raised in the policy."};
}

std::optional<Refusal> Session::overload() const {
  if (!is_one_too_many_) return std::nullopt;
  return Refusal{Reason::kOverloaded, "Too many connections are open.",
                 "Close some and try again, or have limits.connections raised in the policy."};
}

// The client cannot be told, so the log has to be.
void Session::report_distrust(std::string_view what, Reason reason) {
  const std::shared_ptr<const Policy> policy = context_.policy();
  Record record = begin_record(client_, *policy);
  describe_tunnel(record, client_, *policy);
  record.reason = reason;
  const Refusal refusal{
      reason, fmt::format("The client's TLS handshake for {} {}.", record.shown.host, what),
      "If it rejects Postern's certificate, give it the root that `postern ca show` prints. If it pins its "
      "roots, allow the host with `passthrough: true`."};
  record.message = refusal.message;
  spdlog::info("{} {}", refusal.message, refusal.hint);
  // A client that merely leaves has not been refused anything.
  if (reason != Reason::kClientClosed) return report(context_.services, record, refusal);
  if (context_.services.summary != nullptr) context_.services.summary->add(record, refusal);
}

}  // namespace postern
