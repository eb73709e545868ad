#pragma once

#include <functional>
#include <optional>
#include <string>

#include "policy/rules/agent.h"
#include "proxy/upstream/http1_pool.h"

namespace postern {

// Where a connection has said that it is going: by CONNECT, or by the address that it dialled.
struct Tunnel {
  Origin origin;
  std::optional<Host> looked_up;  // of a captured connection: the name that DNS was asked for
  bool sni_differs = false;
  bool shuns_http2 = false;
  bool is_plain_http2 = false;  // the client knows that the origin speaks it (RFC 9113 §3.3)

  // A resolver puts a search domain after the name that its client meant. This takes that name from the
  // client, once, if it could be so.
  void settle_name(std::string_view said);
};

// A client's connection, as its exchanges know it.
struct Client {
  std::string address;
  Agent agent;
  std::optional<Tunnel> tunnel;
  // The flag that has opened its port, if one has. Then no rule is asked.
  std::string flag;
  // Where its requests go, if not by way of the pool.
  std::function<net::Task<OrRefusal<Lease>>()> connect;
  // Once it has signed in by a scheme that holds for a whole connection: what keeps its connections apart.
  std::string owner;
};

// Where a request says first that it is going.
OrRefusal<Origin> destination_of(const http::RequestHead& head, const Client& client);

// The tunnel, SNI, the URL and Host must agree, or a shared server could be asked for a site that no
// rule has judged.
Verdict check_agreement(const http::RequestHead& head, const Client& client, const Origin& origin);

}  // namespace postern
