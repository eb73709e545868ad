#include "proxy/http/http1_server.h"

#include "base/text.h"

namespace postern::http {

Http1Server::Http1Server(net::Stream& stream, size_t head_limit, const bool& closing)
    : stream_(stream),
      head_limit_(head_limit),
      closing_(closing),
      source_(stream, Peer::kAgent),
      sink_(stream, Peer::kAgent) {}

Task<OrRefusal<RequestHead>> Http1Server::read_head() {
  Buffer& input = stream_.input();
  HeadFinder finder;
  while (true) {
    size_t length = finder.find(input.view());
    // RFC 9112 §2.2: some clients send an empty line after a body.
    for (; length == 2; length = finder.find(input.view())) input.consume(length);
    if ((length == 0 ? input.size() : length) > head_limit_) co_return head_too_large(head_limit_);
    if (length > 0) co_return accept(input.take(length));
    // Another protocol may never send an empty line, and should not have to wait to be told.
    const std::string_view start = input.view().substr(0, 1);
    if (!start.empty() && start != "\r" && !is_token(start)) co_return bad_request("it is not HTTP");
    const bool more = co_await stream_.fill();
    if (!more && input.empty()) co_return client_closed();
    if (!more) co_return bad_request("it ends inside its head");
  }
}

OrRefusal<RequestHead> Http1Server::accept(std::string_view text) {
  Result<Http1Request> request = parse_request(text);
  if (!request) return bad_request(request.error().message);
  RequestHead& head = request->head;
  // Java and curl offer this with every plain request, and expect to be passed over (RFC 9110 §7.8).
  if (request->offers_h2c && stream_.tls() == nullptr) head.upgrade = Upgrade::kNone;
  may_upgrade_ = head.upgrade == Upgrade::kWebSocket;
  source_.begin(BodyDecoder(head.body, !head.body.length, head_limit_));
  request_length_ = head.body.length;
  is_1_0_ = request->is_1_0;
  answers_head_ = head.method == "HEAD";
  awaits_invitation_ = request->expects_continue;
  keep_alive_ = request->keep_alive;
  client_is_done_ = !keep_alive_;
  return std::move(request->head);
}

Task<bool> Http1Server::open_tunnel() {
  stream_.write("HTTP/1.1 200 Connection established\r\n\r\n");
  return stream_.flush();
}

Task<Verdict> Http1Server::invite_body() {
  if (std::exchange(awaits_invitation_, false)) stream_.write("HTTP/1.1 100 Continue\r\n\r\n");
  return sink_.flush();
}

void Http1Server::send_head(const ResponseHead& head) {
  using Framing = Http1Sink::Framing;
  if (head.is_interim() && is_1_0_) return;
  Framing framing = head.body.length ? Framing::kSized : Framing::kChunked;
  if (framing == Framing::kChunked && is_1_0_) framing = Framing::kUntilClose;
  if (answers_head_ || !head.body.follows) framing = Framing::kNone;

  std::string text;
  text.reserve(1000);
  text.append("HTTP/1.1 ").append(std::to_string(head.status)).append(" ").append(head.phrase).append("\r\n");
  append_fields(text, head.fields, head.body.length, framing == Framing::kChunked);
  if (head.status == 101) {
    text += kWebSocketUpgrade;
    keep_alive_ = client_is_done_ = false;
    source_.begin(BodyDecoder::until_close());
    sink_.begin(Framing::kUntilClose, 0);
  } else if (!head.is_interim()) {
    has_responded_ = true;
    keep_alive_ = keep_alive_ && framing != Framing::kUntilClose && can_go_on(head.status);
    if (!keep_alive_) text += "Connection: close\r\n";
    if (keep_alive_ && is_1_0_) text += "Connection: keep-alive\r\n";
    sink_.begin(framing, head.body.length.value_or(0));
  }
  stream_.write(text.append("\r\n"));
}

// Whether the start of the next request will be found for certain, and soon.
bool Http1Server::can_go_on(int status) const {
  if (closing_ || status == 400 || status == 408 || (status == 407 && stream_.tls() != nullptr) ||
      source_.is_broken())
    return false;
  const bool is_still_wanted = status < 300;
  return source_.is_done() || (!awaits_invitation_ &&
                               (is_still_wanted || request_length_.value_or(UINT64_MAX) <= kLargestSkipped));
}

Task<Refusal> Http1Server::abandoned() {
  constexpr auto kHalfClosePatience = std::chrono::seconds(2);
  // Only one may read the stream, and after an upgrade that is the source.
  if (may_upgrade_) co_await net::sleep_until(net::kNever);
  co_await source_.done();
  co_await stream_.peer_closed();
  if (stream_.tls() != nullptr || !stream_.failure().empty()) co_return client_closed();
  // Plain clients such as netcat close their half and still listen. If one is gone, a write will tell.
  co_await net::sleep_for(kHalfClosePatience);
  if (has_responded_) co_await net::sleep_until(net::kNever);
  co_return client_closed();
}

Task<bool> Http1Server::finish() {
  constexpr auto kLongestPause = std::chrono::seconds(2);
  if (!sink_.is_done()) {
    stream_.abandon(sink_.framing() == Http1Sink::Framing::kUntilClose);
    co_return false;
  }
  if (keep_alive_) {
    const bool skipped = co_await skip_body();
    if (skipped) co_return true;
  }
  stream_.close_output();
  if (!client_is_done_ || !source_.is_done()) co_await stream_.discard_input(kLongestPause);
  co_return false;
}

Task<bool> Http1Server::skip_body() {
  while (!source_.is_done()) {
    const OrRefusal<std::optional<Piece>> piece = source_.next();
    if (!piece) co_return false;
    if (!*piece) co_await source_.wait();
  }
  co_return true;
}

}  // namespace postern::http
