#pragma once

#include <array>
#include <climits>

#include "policy/policy.h"
#include "proxy/confine/channel.h"

// All that the supervisor and the proxy say to each other.
namespace postern {

// One process's ends.
struct Link {
  Channel orders;    // each gets a OrderReply
  Channel requests;  // each gets what is Granted
  Channel audit;     // lines, and for each batch an Audit::Receipt
  Fd files;          // FileCalls, and for each an errno and perhaps a descriptor
};

namespace order {

struct Load {
  bool is_new_policy = false;  // else only values and keys have changed
  PolicyInputs::Notes policy;
  std::vector<std::string> credentials;  // those that are not left out for want of a value
  std::vector<Holding> held;
  std::vector<Guarded> protect;
  std::vector<Guarded> discovered;
  std::vector<std::string> stand_ins;
  std::vector<std::string> jwks;
  SharedSecret webhook;
  std::string parent;
  SharedSecret parent_basic;
  SharedSecret parent_password;
  Keys::Derived keys;
  std::vector<std::string> admin_tokens;
};

struct Certify {
  std::vector<std::string> fingerprints;
  WallTime expiry;
  std::string listener_pem;  // each is a chain and its key, or empty
  std::string admin_pem;
};

struct Start {
  Fd proxy;
  Fd capture;
  std::vector<Fd> dns;
  Fd admin;
  std::vector<std::string> own_listeners;
  std::string store;  // the path of state.db, or a URL of Redis
  std::string realm;
  std::string replica;
  bool has_audit_files = false;
  std::string project;  // of a run
  std::string home_owner;
};

struct OpenPort {
  std::string flag;
  uint16_t port = 0;
  bool leads_in = false;
  Fd listener;
};

// For the metrics.
struct Count {
  uint64_t good_reloads = 0;
  uint64_t bad_reloads = 0;
  uint64_t unapplied_files = 0;
};

// With `fallback`, that is told instead if the text holds a secret. The reply's number is then 1.
struct Announce {
  std::string text;
  std::string fallback;
  bool is_told = true;  // else it is only searched
};

// From here on /readyz says no. The reply has the number of open connections.
struct Drain {
  bool closes = false;
};

// The reply has a run's summary.
struct Finish {};

}  // namespace order

using Order = std::variant<order::Load, order::Certify, order::Start, order::OpenPort, order::Count,
                           order::Announce, order::Drain, order::Finish>;

struct OrderReply {
  static constexpr size_t kLargest = 4 << 20;

  std::string error;
  uint64_t number = 0;
  std::vector<std::string> texts;
  std::vector<Captured> sign_ins;  // without their values
};

namespace request {

// Gives a certificate for the leaves' key, and its chain, in DER.
struct SignLeaf {
  std::string host;
};

// Gives the keys that seal the store's entry of this name.
struct DeriveSealKeys {
  std::string label;
};

// Gives a pipe, through which + and the text will come, or - and an error.
struct ReadSource {
  std::string credential;
  bool is_input = false;
  uint64_t input = 0;
};

// Shows a run's user that a request is waiting.
struct ShowQuestion {
  std::string text;
};

// Gives a socket in the sandbox's network, for --publish.
struct OpenSocket {
  bool is_ipv6 = false;
};

// Gives the name of each file, and the time when it was last written.
struct ListAudit {};

// Gives one of those, for reading.
struct OpenAudit {
  std::string name;
};

}  // namespace request

using ProxyRequest =
    std::variant<request::SignLeaf, request::DeriveSealKeys, request::ReadSource, request::ShowQuestion,
                 request::OpenSocket, request::ListAudit, request::OpenAudit>;
constexpr size_t kLargestRequest = 16 << 10;

// Empty for what is refused.
struct Granted {
  std::vector<std::string> texts;
  Fd file;
};

// A library in the proxy has called open() or unlink(). It is one datagram, which ends with its path.
struct FileCall {
  static constexpr int kUnlink = -1;

  int flags = 0;
  std::array<char, PATH_MAX> path{};
};

}  // namespace postern
