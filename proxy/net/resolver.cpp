#include "proxy/net/resolver.h"

#include <ares.h>
#include <sys/epoll.h>

#include <array>

#include "proxy/net/socket.h"

namespace postern::net {
namespace {

using Addresses = std::vector<IpAddress>;

constexpr size_t kMostPerFamily = 16;

Addresses interleaved(const ares_addrinfo_node* nodes) {
  std::array<Addresses, 2> families;
  for (const ares_addrinfo_node* node = nodes; node != nullptr; node = node->ai_next) {
    families.at(node->ai_family == AF_INET ? 0 : 1).push_back(to_endpoint(node->ai_addr).address);
  }
  Addresses addresses;
  for (size_t i = 0; i < kMostPerFamily; ++i) {
    for (const Addresses& family : families) {
      if (i < family.size()) addresses.push_back(family[i]);
    }
  }
  return addresses;
}

// One question to c-ares. Its sockets come and go, so they sit in an epoll set that the loop watches.
class Lookup : Pinned {
 public:
  explicit Lookup(const std::string& name) : sockets_(Fd(epoll_create1(EPOLL_CLOEXEC))) {
    constexpr int kFirstTryMilliseconds = 2000;
    ares_options options{};
    options.timeout = kFirstTryMilliseconds;
    options.sock_state_cb = on_socket;
    options.sock_state_cb_data = this;
    ares_channel channel = nullptr;
    if (sockets_.get() < 0 ||
        ares_init_options(&channel, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_SOCK_STATE_CB) != ARES_SUCCESS) {
      answer_ = Error{"the resolver cannot start"};
      return;
    }
    channel_.reset(channel);
    const ares_addrinfo_hints hints{ARES_AI_NOSORT, AF_UNSPEC, SOCK_STREAM, 0};
    ares_getaddrinfo(channel, name.c_str(), nullptr, &hints, on_answer, this);
  }

  std::optional<Result<Addresses>>& answer() { return answer_; }

  std::chrono::seconds ttl() const { return ttl_; }

  Wait activity() {
    timeval longest{1, 0};
    timeval own{};
    const timeval* wait = ares_timeout(channel_.get(), &longest, &own);
    return sockets_.readable(Clock::now() + std::chrono::seconds(wait->tv_sec) +
                             std::chrono::microseconds(wait->tv_usec));
  }

  void advance() {
    epoll_event event{};
    const bool any = epoll_wait(sockets_.get(), &event, 1, 0) == 1;
    const int ready = any ? event.data.fd : ARES_SOCKET_BAD;
    ares_process_fd(channel_.get(), (event.events & ~EPOLLOUT) != 0 ? ready : ARES_SOCKET_BAD,
                    (event.events & EPOLLOUT) != 0 ? ready : ARES_SOCKET_BAD);
  }

 private:
  static void on_socket(void* self, ares_socket_t socket, int reads, int writes) {
    const int set = static_cast<Lookup*>(self)->sockets_.get();
    epoll_event event{(reads != 0 ? uint32_t{EPOLLIN} : 0) | (writes != 0 ? uint32_t{EPOLLOUT} : 0),
                      {.fd = socket}};
    epoll_ctl(set, EPOLL_CTL_DEL, socket, nullptr);
    if (event.events != 0) epoll_ctl(set, EPOLL_CTL_ADD, socket, &event);
  }

  static void on_answer(void* self, int status, int /*timeouts*/, ares_addrinfo* result) {
    const Owned<ares_addrinfo, ares_freeaddrinfo> owner(result);
    auto& answer = static_cast<Lookup*>(self)->answer_;
    if (status == ARES_SUCCESS && result->nodes != nullptr) {
      answer = interleaved(result->nodes);
      int least = result->nodes->ai_ttl;
      for (const ares_addrinfo_cname* alias = result->cnames; alias != nullptr; alias = alias->next)
        least = std::min(least, alias->ttl);
      static_cast<Lookup*>(self)->ttl_ = std::chrono::seconds(least);
    } else {
      answer = Error{ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status)};
    }
  }

  Descriptor sockets_;
  std::chrono::seconds ttl_{};
  std::optional<Result<Addresses>> answer_;
  Owned<ares_channeldata, ares_destroy> channel_;  // last: ending it calls back into the others
};

}  // namespace

Task<Result<Addresses>> resolve(const Host& host, std::chrono::seconds* ttl) {
  if (host.address()) co_return Addresses(1, *host.address());
  // RFC 6761 §6.3: this name is never asked for.
  if (host.is_localhost()) {
    static const Addresses kLoopbackAddresses = {*IpAddress::parse("127.0.0.1"), *IpAddress::parse("::1")};
    co_return kLoopbackAddresses;
  }
  Lookup lookup(host.str());
  while (!lookup.answer()) {
    co_await lookup.activity();
    lookup.advance();
  }
  if (ttl != nullptr) *ttl = lookup.ttl();
  co_return std::move(*lookup.answer());
}

Addresses ResolverCache::cached(const Host& host) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(host.str());
  return found != entries_.end() && Clock::now() < found->second.until ? found->second.addresses
                                                                       : Addresses();
}

Task<Result<Addresses>> ResolverCache::resolve(const Host& host) {
  if (host.address()) co_return Addresses(1, *host.address());
  if (Addresses known = cached(host); !known.empty()) co_return std::move(known);
  std::chrono::seconds ttl{};
  Result<Addresses> addresses = co_await net::resolve(host, &ttl);
  const std::lock_guard lock(mutex_);
  if (entries_.size() == kMostNames) entries_.clear();
  if (addresses) entries_[host.str()] = {*addresses, Clock::now() + std::clamp(ttl, kShortest, kLongest)};
  co_return std::move(addresses);
}

void ResolverCache::forget(const Host& host) {
  const std::lock_guard lock(mutex_);
  entries_.erase(host.str());
}

// resolv.conf(5): the last `search` or `domain` counts, and the first of its domains is tried first.
Host without_search_domain(const Host& host) {
  constexpr const char* kFile = "/etc/resolv.conf";
  thread_local std::string stamp;
  thread_local std::string suffix;
  if (std::string present = stamp_of(kFile); present != stamp) {
    stamp = std::move(present);
    suffix.clear();
    const Result<std::string> text = read_file(kFile, 64 << 10);
    const std::string lines = text ? replaced(replaced(*text, "\t", ","), " ", ",") : "";
    for (const std::string_view line : split(lines, '\n')) {
      const std::vector<std::string_view> words = split_list(line);
      const Result<Host> domain = Host::parse(words.size() > 1 ? words[1] : "");
      if (domain && (words[0] == "search" || words[0] == "domain")) suffix = "." + domain->str();
    }
  }
  const std::string& name = host.str();
  const Result<Host> asked =
      Host::parse(name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name);
  return asked && !asked->address() ? *asked : host;
}

}  // namespace postern::net
