#pragma once

#include <optional>

#include "proxy/exchange/context.h"
#include "proxy/exchange/destination.h"
#include "proxy/http/http1_server.h"
#include "proxy/net/socket.h"

namespace postern {

// A connection on its way from a listener to a worker.
struct Arrival {
  net::Accepted accepted;
  std::optional<Origin> captured_for;  // where it was going, if it did not ask for a proxy
  bool is_one_too_many = false;
};

// A client's connection, from accept to close: perhaps CONNECT, perhaps TLS, then exchanges.
class Session : Pinned {
 public:
  Session(Context& context, Arrival arrival);

  net::Task<> run();

 private:
  // Each of these says whether the connection goes on.
  net::Task<bool> await_input(Duration longest);
  net::Task<bool> read_proxy_header();
  net::Task<bool> enter_tunnel();
  net::Task<bool> enter_plain_tunnel();
  net::Task<bool> intercept();
  net::Task<bool> pass_through();
  net::Task<bool> relay_raw(Scheme scheme);
  net::Task<bool> serve_request();
  net::Task<OrRefusal<http::RequestHead>> read_request(http::Http1Server& server);
  bool needs_identity(const http::RequestHead& head) const;
  net::Task<Verdict> identify(const http::RequestHead& head);
  net::Task<bool> turn_away(http::Http1Server& server, http::RequestHead head, Refusal refusal);
  net::Task<bool> closing();

  void drop_search_domain();
  bool opens_tunnel(Scheme scheme);
  std::optional<Refusal> overload() const;
  void report_distrust(std::string_view what, Reason reason);

  Context& context_;
  net::Stream stream_;
  Client client_;
  bool is_one_too_many_;
  bool is_from_balancer_;

  std::string login_;  // that the agent is known by
  std::shared_ptr<void> slot_;
  unsigned failed_logins_ = 0;
  bool has_served_ = false;
};

}  // namespace postern
