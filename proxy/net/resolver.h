#pragma once

#include <mutex>
#include <vector>

#include "base/owned.h"
#include "base/text.h"
#include "policy/rules/host.h"
#include "proxy/io/task.h"

namespace postern::net {

// A host's addresses, by /etc/hosts and DNS, with the two families taking turns (RFC 8305 §4).
// The system's settings are read each time, so a laptop may change networks.
Task<Result<std::vector<IpAddress>>> resolve(const Host& host, std::chrono::seconds* ttl = nullptr);

// Keeps answers for their time to live, within these bounds. Any thread may use it.
class ResolverCache : Pinned {
 public:
  static constexpr auto kShortest = std::chrono::seconds(2);
  static constexpr auto kLongest = std::chrono::seconds(60);
  static constexpr size_t kMostNames = 4096;

  Task<Result<std::vector<IpAddress>>> resolve(const Host& host);
  // For a host that could not be reached where it was.
  void forget(const Host& host);

 private:
  struct Entry {
    std::vector<IpAddress> addresses;
    Time until;
  };

  std::vector<IpAddress> cached(const Host& host);

  std::mutex mutex_;
  StringMap<Entry> entries_;
};

// The name that a resolver with this machine's search domains was asked for, if it then asked for `host`.
Host without_search_domain(const Host& host);

}  // namespace postern::net
