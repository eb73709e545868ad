// Closed-loop HTTPS load generator. It only ever dials 127.0.0.1.
//
// It warms up, prints "ready", waits for a line on stdin, runs the timed phase, prints one JSON
// line, and keeps its connections until stdin closes. Nothing is in flight during either pause,
// so the caller can charge a proxy for exactly the requests that were counted.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr char kServerName[] = "localhost";
constexpr char kEndOfHead[] = "\r\n\r\n";
constexpr char kLastChunk[] = "\r\n0\r\n\r\n";
constexpr char kStamp[] = "@@@@@@@@";  // in a request: replaced by its serial number
constexpr size_t kMaxHeadBytes = 16 * 1024;
constexpr size_t kMaxRequests = 10'000'000;  // per phase
constexpr size_t kRampWidth = 32;            // requests in flight during a phase of zero seconds
constexpr double kGraceSeconds = 60;         // for requests still in flight when a phase ends
constexpr int kPauseMillis = 60'000;

struct Options {
  int port;
  std::string tunnel;  // authority to CONNECT to; empty for TLS straight to the port
  std::string ca_file;
  std::string request;   // sent verbatim, but for its stamps
  size_t expect_length;  // of a chunked response, the least
  bool chunked;
  size_t connections;
  bool keep_alive;
  double warmup_seconds;
  double seconds;
};

Options parse_options(int argc, char** argv) {
  std::map<std::string, std::string> given;
  for (int i = 1; i + 1 < argc; i += 2) given[argv[i]] = argv[i + 1];
  auto value = [&](const std::string& name) {
    if (!given.count(name)) throw std::runtime_error("missing " + name);
    return given[name];
  };
  std::ifstream request(value("--request"), std::ios::binary);
  if (!request) throw std::runtime_error("cannot read " + value("--request"));
  return {
      .port = std::stoi(value("--port")),
      .tunnel = given["--tunnel"],
      .ca_file = value("--ca"),
      .request = {std::istreambuf_iterator<char>(request), {}},
      .expect_length = std::stoul(value("--expect-length")),
      .chunked = value("--chunked") == "1",
      .connections = std::stoul(value("--connections")),
      .keep_alive = value("--keep-alive") == "1",
      .warmup_seconds = std::stod(value("--warmup")),
      .seconds = std::stod(value("--seconds")),
  };
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// One protocol version, cipher and group, so that no proxy gains by its choice of them.
SSL_CTX* make_tls_context(const std::string& ca_file) {
  static constexpr unsigned char kAlpn[] = "\x08http/1.1";
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
      !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") ||
      !SSL_CTX_set1_groups_list(context, "X25519") ||
      SSL_CTX_set_alpn_protos(context, kAlpn, sizeof kAlpn - 1) != 0 ||
      !SSL_CTX_load_verify_locations(context, ca_file.c_str(), nullptr)) {
    throw std::runtime_error("cannot set up TLS with " + ca_file);
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, 64 * 1024);
  return context;
}

bool is_ok(const std::string& head) {
  return head.starts_with("HTTP/1.1 200") || head.starts_with("HTTP/1.0 200");
}

bool declares_length(const std::string& head, size_t length) {
  static constexpr char kField[] = "\r\ncontent-length:";
  const char* field = strcasestr(head.c_str(), kField);
  return field && std::strtoul(field + sizeof kField - 1, nullptr, 10) == length;
}

enum class State : uint8_t {
  kIdle,
  kDialing,
  kTunneling,
  kHandshaking,
  kSending,
  kReadingHead,
  kReadingBody
};

struct Connection {
  State state = State::kIdle;
  int fd = -1;
  SSL* tls = nullptr;
  uint32_t interest = 0;
  double started = 0;
  std::string stamped;  // this connection's copy of the request
  std::string head;
  std::string tail;  // the last bytes of a chunked response
  size_t body_bytes = 0;
};

class Generator {
 public:
  explicit Generator(const Options& options)
      : options_(options), context_(make_tls_context(options.ca_file)), pool_(options.connections) {
    const std::string& request = options.request;
    for (size_t at = request.find(kStamp); at != std::string::npos; at = request.find(kStamp, at + 1)) {
      stamps_.push_back(at);
    }
  }

  // Each connection makes one request, then more until `seconds` have passed or one fails.
  void run_phase(double seconds) {
    latencies_.clear();
    const double started = now();
    stop_at_ = started + seconds;
    const size_t width = seconds > 0 ? pool_.size() : kRampWidth;
    size_t next = 0;
    while (now() < stop_at_ + kGraceSeconds) {
      while (next < pool_.size() && active_ < width) {
        ++active_;
        begin_request(pool_[next++]);
      }
      if (active_ == 0) break;
      epoll_event events[64];
      const int ready = epoll_wait(epoll_, events, std::size(events), 100);
      for (int i = 0; i < ready; ++i) advance(*static_cast<Connection*>(events[i].data.ptr));
    }
    elapsed_ = now() - started;
    errors_ += pool_.size() - next;
    for (Connection& c : pool_) {
      if (c.state != State::kIdle) fail(c, "timed out");
    }
  }

  // Errors are counted over all phases; everything else describes the last one.
  void print_report() {
    std::sort(latencies_.begin(), latencies_.end());
    auto percentile = [&](size_t p) {
      return latencies_.empty() ? 0 : latencies_[latencies_.size() * p / 100] * 1e6;
    };
    std::printf(R"({"requests": %zu, "errors": %zu, "first_error": "%s", "seconds": %.6f, )"
                R"("p50_us": %.1f, "p99_us": %.1f})"
                "\n",
                latencies_.size(), errors_, first_error_, elapsed_, percentile(50), percentile(99));
  }

 private:
  void begin_request(Connection& c) {
    stamp(c);
    c.started = now();
    if (c.fd < 0) return dial(c);
    send_request(c);
  }

  void stamp(Connection& c) {
    if (stamps_.empty()) return;
    if (c.stamped.empty()) c.stamped = options_.request;
    char serial[sizeof kStamp];
    std::snprintf(serial, sizeof serial, "%08zu", ++serial_ % 100'000'000);
    for (size_t at : stamps_) std::memcpy(&c.stamped[at], serial, sizeof serial - 1);
  }

  void advance(Connection& c) {
    switch (c.state) {
      case State::kIdle: return;
      case State::kDialing: return options_.tunnel.empty() ? start_tls(c) : request_tunnel(c);
      case State::kTunneling: return read_tunnel_reply(c);
      case State::kHandshaking: return handshake(c);
      case State::kSending: return send_request(c);
      case State::kReadingHead:
      case State::kReadingBody: return read_response(c);
    }
  }

  void dial(Connection& c) {
    c.state = State::kDialing;
    c.fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (c.fd < 0) return fail(c, "socket failed");
    const int on = 1;
    setsockopt(c.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    sockaddr_in to{};
    to.sin_family = AF_INET;
    to.sin_port = htons(static_cast<uint16_t>(options_.port));
    to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(c.fd, reinterpret_cast<sockaddr*>(&to), sizeof to) < 0 && errno != EINPROGRESS) {
      return fail(c, "connect failed");
    }
    watch(c, EPOLLOUT);
  }

  void request_tunnel(Connection& c) {
    const std::string head =
        "CONNECT " + options_.tunnel + " HTTP/1.1\r\nHost: " + options_.tunnel + kEndOfHead;
    if (write(c.fd, head.data(), head.size()) != std::ssize(head)) {
      return fail(c, "cannot send CONNECT");
    }
    c.state = State::kTunneling;
    c.head.clear();
    watch(c, EPOLLIN);
  }

  void read_tunnel_reply(Connection& c) {
    const ssize_t got = read(c.fd, buffer_, sizeof buffer_);
    if (got < 0 && errno == EAGAIN) return;
    if (got <= 0) return fail(c, "closed during CONNECT");
    c.head.append(buffer_, got);
    if (c.head.find(kEndOfHead) == std::string::npos) {
      if (c.head.size() > kMaxHeadBytes) fail(c, "CONNECT reply too long");
      return;
    }
    if (!is_ok(c.head)) return fail(c, "CONNECT refused");
    start_tls(c);
  }

  // Resumption is never offered, so every handshake is a full one.
  void start_tls(Connection& c) {
    c.tls = SSL_new(context_);
    if (!c.tls || !SSL_set_fd(c.tls, c.fd) || !SSL_set_tlsext_host_name(c.tls, kServerName) ||
        !SSL_set1_host(c.tls, kServerName)) {
      return fail(c, "cannot start TLS");
    }
    c.state = State::kHandshaking;
    handshake(c);
  }

  void handshake(Connection& c) {
    const int result = SSL_connect(c.tls);
    if (result != 1) return wait_or_fail(c, result, "TLS handshake failed");
    send_request(c);
  }

  void send_request(Connection& c) {
    c.state = State::kSending;
    const std::string& request = stamps_.empty() ? options_.request : c.stamped;
    const int result = SSL_write(c.tls, request.data(), static_cast<int>(request.size()));
    if (result <= 0) return wait_or_fail(c, result, "closed while sending");
    c.state = State::kReadingHead;
    c.head.clear();
    c.tail.clear();
    watch(c, EPOLLIN);
  }

  void read_response(Connection& c) {
    while (c.state == State::kReadingHead || !body_has_ended(c)) {
      const int got = SSL_read(c.tls, buffer_, sizeof buffer_);
      if (got <= 0) return wait_or_fail(c, got, "closed while receiving");
      if (c.state == State::kReadingBody) {
        c.body_bytes += got;
      } else if (const char* problem = take_head(c, got)) {
        return fail(c, problem);
      }
      if (options_.chunked) keep_tail(c, got);
    }
    if (c.body_bytes < options_.expect_length) return fail(c, "body too short");
    if (!options_.chunked && c.body_bytes > options_.expect_length) return fail(c, "body too long");
    finish_request(c);
  }

  bool body_has_ended(const Connection& c) const {
    return options_.chunked ? c.tail == kLastChunk : c.body_bytes >= options_.expect_length;
  }

  void keep_tail(Connection& c, size_t count) {
    c.tail.append(buffer_, count);
    c.tail.erase(0, c.tail.size() - std::min(c.tail.size(), std::strlen(kLastChunk)));
  }

  // Adds `count` buffered bytes to the response head. Returns what is wrong with it, or null.
  const char* take_head(Connection& c, size_t count) {
    c.head.append(buffer_, count);
    const size_t end = c.head.find(kEndOfHead);
    if (end == std::string::npos) return c.head.size() > kMaxHeadBytes ? "head too long" : nullptr;
    c.body_bytes = c.head.size() - end - std::strlen(kEndOfHead);
    c.head.resize(end);
    c.state = State::kReadingBody;
    if (!is_ok(c.head)) return "status is not 200";
    return options_.chunked || declares_length(c.head, options_.expect_length) ? nullptr
                                                                               : "wrong Content-Length";
  }

  void finish_request(Connection& c) {
    const double finished = now();
    latencies_.push_back(finished - c.started);
    if (!options_.keep_alive) {
      SSL_shutdown(c.tls);
      hang_up(c);
    }
    if (finished < stop_at_ && latencies_.size() < kMaxRequests) return begin_request(c);
    rest(c);
  }

  void wait_or_fail(Connection& c, int result, const char* problem) {
    switch (SSL_get_error(c.tls, result)) {
      case SSL_ERROR_WANT_READ: return watch(c, EPOLLIN);
      case SSL_ERROR_WANT_WRITE: return watch(c, EPOLLOUT);
      default: return fail(c, problem);
    }
  }

  void fail(Connection& c, const char* problem) {
    if (errors_++ == 0) first_error_ = problem;
    ERR_clear_error();
    hang_up(c);
    rest(c);
  }

  void rest(Connection& c) {
    watch(c, 0);
    c.state = State::kIdle;
    --active_;
  }

  void hang_up(Connection& c) {
    SSL_free(c.tls);
    if (c.fd >= 0) close(c.fd);
    c.tls = nullptr;
    c.fd = -1;
    c.interest = 0;
  }

  void watch(Connection& c, uint32_t interest) {
    if (interest == c.interest) return;
    const int operation = !c.interest ? EPOLL_CTL_ADD : interest ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    epoll_event event{interest, {&c}};
    if (epoll_ctl(epoll_, operation, c.fd, &event) < 0) throw std::runtime_error("epoll_ctl failed");
    c.interest = interest;
  }

  const Options options_;
  SSL_CTX* const context_;
  const int epoll_ = epoll_create1(0);
  std::vector<Connection> pool_;
  std::vector<size_t> stamps_;
  size_t serial_ = 0;
  std::vector<double> latencies_;
  size_t active_ = 0;
  size_t errors_ = 0;
  const char* first_error_ = "";
  double stop_at_ = 0;
  double elapsed_ = 0;
  char buffer_[16 * 1024];
};

// Returns whether the caller wrote something, rather than going away or staying silent.
bool wait_for_caller() {
  std::fflush(stdout);
  pollfd input{STDIN_FILENO, POLLIN, 0};
  char line[16];
  return poll(&input, 1, kPauseMillis) > 0 && read(STDIN_FILENO, line, sizeof line) > 0;
}

}  // namespace

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);
  const Options options = parse_options(argc, argv);
  Generator generator(options);
  generator.run_phase(options.warmup_seconds);
  std::puts("ready");
  if (!wait_for_caller()) return 1;
  generator.run_phase(options.seconds);
  generator.print_report();
  wait_for_caller();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "loadgen: %s\n", error.what());
  return 2;
}
