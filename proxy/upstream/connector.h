#pragma once

#include <vector>

#include "base/timing.h"
#include "policy/config/settings.h"
#include "policy/credentials/parent_proxy.h"
#include "proxy/http/message.h"
#include "proxy/net/dialler.h"
#include "proxy/net/resolver.h"
#include "proxy/net/tls_context.h"

namespace postern {

struct Route {
  const Origin& origin;
  Named named;
  http::Transport transport;
  std::string owner;  // if there is one, the connection serves nobody else
  std::span<const Rule* const> denied_ranges;
  Timing* timing = nullptr;  // is filled in
};

struct Connection {
  std::unique_ptr<net::Stream> stream;
  std::optional<Endpoint> peer;  // as checked; none if a parent proxy has looked the name up
  bool ends_at_parent = false;   // requests go to the parent proxy, as absolute URLs
};

// Makes connections to origins under one policy: resolve, check each address, dial, verify.
// Any thread may use it.
class Connector {
 public:
  // Throws SetupError.
  Connector(std::shared_ptr<const Settings> settings, std::optional<ParentProxy> parent,
            std::vector<Endpoint> own_listeners);

  net::Task<OrRefusal<Connection>> connect(const Route& route) const;
  // Whether a connection that is open already may serve under the rule that allows this request.
  Verdict check(const std::optional<Endpoint>& peer, Named named,
                std::span<const Rule* const> denied_ranges = {}) const;

  const std::optional<ParentProxy>& parent() const { return parent_; }
  const Limits& limits() const { return settings_->limits; }

 private:
  net::Task<OrRefusal<Connection>> establish(const Route& route) const;
  net::Task<OrRefusal<Connection>> dial(const Authority& place, const Route& route, std::string name) const;
  net::Task<OrRefusal<Connection>> dial_parent(const Route& route) const;

  std::shared_ptr<const Settings> settings_;
  std::optional<ParentProxy> parent_;
  AddressGuard guard_;
  net::ClientTls tls_;
  mutable net::ResolverCache resolver_;
};

// For a status with which the parent proxy has turned a request down.
Refusal refused_by_parent(int status);

}  // namespace postern
