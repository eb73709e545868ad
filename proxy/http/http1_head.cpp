#include "proxy/http/http1_head.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/text.h"

namespace postern::http {
namespace {

namespace beast = boost::beast;

struct RawHead {
  std::string method;
  std::string target;
  int status = 0;
  std::string phrase;
  bool is_1_0 = false;
  Fields fields;
};

// Beast checks the grammar of lines. What they mean for framing is decided below, more strictly.
template <bool IsRequest>
class LineParser final : public beast::http::basic_parser<IsRequest> {
 public:
  Result<RawHead> parse(std::string_view text) {
    // Beast would join folded lines. RFC 9112 §5.2 lets a proxy refuse them.
    for (size_t at = text.find('\n'); at != kNowhere; at = text.find('\n', at + 1)) {
      if (at == 0 || text[at - 1] != '\r') return Error{"a line ends without a carriage return"};
      if (at + 1 < text.size() && contains(" \t", text[at + 1]))
        return Error{"a header is folded over two lines"};
    }
    this->header_limit(UINT32_MAX);
    this->skip(true);
    head_.fields.reserve(16);
    beast::error_code error;
    this->put(boost::asio::const_buffer(text.data(), text.size()), error);
    if (error) return Error{error.message()};
    if (!this->is_header_done()) return Error{"the head is incomplete"};
    return std::move(head_);
  }

 private:
  using Text = beast::string_view;
  using Code = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version,
                       Code& /*error*/) override {
    head_.method = method;
    head_.target = target;
    head_.is_1_0 = version == 10;
  }
  void on_response_impl(int status, Text phrase, int version, Code& /*error*/) override {
    head_.status = status;
    head_.phrase = phrase;
    head_.is_1_0 = version == 10;
  }
  void on_field_impl(beast::http::field /*known*/, Text name, Text value, Code& /*error*/) override {
    head_.fields.push_back({name, value});
  }
  // Only newer releases of Boost have this to override.
  void on_trailer_field_impl(beast::http::field /*known*/, Text /*name*/, Text /*value*/, Code& /*error*/) {}
  void on_header_impl(Code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Code& /*error*/) override {}
  size_t on_body_impl(Text /*body*/, Code& /*error*/) override { return 0; }
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Code& /*error*/) override {}
  size_t on_chunk_body_impl(uint64_t /*remaining*/, Text /*body*/, Code& /*error*/) override { return 0; }
  void on_finish_impl(Code& /*error*/) override {}

  RawHead head_;
};

// Real servers end lines with a bare LF, fold them, leave out the space after the status, put one before a
// colon, and give a length beside chunks (RFC 9112 §2.2, §5.1, §5.2, §6.3). The head is written afresh, so no
// client meets any of that.
std::string mended(std::string_view response) {
  constexpr size_t kStatusEnd = std::string_view("HTTP/1.1 200").size();
  std::string text = replaced(replaced(replaced(response, "\r\n", "\n"), "\n ", " "), "\n\t", " ");
  const std::vector<std::string_view> lines = split(text, '\n');
  Fields fields;
  bool is_chunked = false;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const size_t colon = line.find(':');
    if (colon == kNowhere && !line.empty()) return text;
    const std::string_view name = trim(line.substr(0, colon));
    if (!is_token(name)) continue;
    const std::string_view value = trim(line.substr(colon + 1));
    const bool is_coding = iequals(name, "Transfer-Encoding");
    if (is_coding &&
        (iequals(value, "identity") || (iequals(value, "chunked") && std::exchange(is_chunked, true))))
      continue;
    fields.push_back({std::string(name), std::string(value)});
  }
  if (is_chunked) remove_fields(fields, "Content-Length");
  std::string head = std::string(lines.front()) + (lines.front().size() == kStatusEnd ? " \r\n" : "\r\n");
  for (const Field& field : fields) head.append(field.name).append(": ").append(field.value).append("\r\n");
  return head + "\r\n";
}

size_t count_fields(const Fields& fields, std::string_view name) {
  return std::ranges::count_if(fields, [&](const Field& field) { return iequals(field.name, name); });
}

struct Framing {
  bool is_chunked = false;
  std::optional<uint64_t> length;
};

// RFC 9112 §6.3, without its leniencies. Beast has refused lengths that differ.
Result<Framing> read_framing(const RawHead& head) {
  Framing framing;
  if (const auto lengths = field_list(head.fields, "Content-Length"); !lengths.empty()) {
    framing.length = parse_decimal(lengths.front());
    if (!framing.length || *framing.length > INT64_MAX) return Error{"Content-Length is not a plain number"};
  }
  if (const Field* coding = find_field(head.fields, "Transfer-Encoding")) {
    if (!iequals(coding->value, "chunked") || count_fields(head.fields, coding->name) > 1) {
      return Error{"Transfer-Encoding is not exactly `chunked`"};
    }
    if (framing.length) return Error{"it has both Transfer-Encoding and Content-Length"};
    if (head.is_1_0) return Error{"HTTP/1.0 has no chunked bodies"};
    framing.is_chunked = true;
  }
  return framing;
}

bool wants_keep_alive(const RawHead& head) {
  const std::vector<std::string_view> options = field_list(head.fields, "Connection");
  return !is_any_of_ignoring_case("close", options) &&
         (!head.is_1_0 || is_any_of_ignoring_case("keep-alive", options));
}

bool upgrades_only_to(const Fields& fields, std::string_view protocol) {
  const std::vector<std::string_view> protocols = field_list(fields, "Upgrade");
  return protocols.size() == 1 && iequals(protocols.front(), protocol);
}

// RFC 6455 §4.1
Upgrade read_upgrade(const RequestHead& head, bool is_1_0) {
  if (find_field(head.fields, "Upgrade") == nullptr) return Upgrade::kNone;
  const bool is_websocket =
      upgrades_only_to(head.fields, "websocket") && head.method == "GET" && !is_1_0 && !head.body.follows;
  return is_websocket ? Upgrade::kWebSocket : Upgrade::kUnknown;
}

// RFC 9112 §3.2: origin-form, absolute-form, or for CONNECT authority-form.
Status read_target(std::string_view text, RequestHead& head) {
  if (iequals(head.method, "CONNECT")) {
    Result<Authority> authority = Authority::parse(text);
    if (!authority) return authority.error();
    if (head.method != "CONNECT" || !authority->port || head.body.follows) {
      return Error{"CONNECT takes a host and a port, and no body"};
    }
    head.origin = Origin{Scheme::kHttps, std::move(authority->host), *authority->port};
  } else if (text.starts_with('/')) {
    Result<Target> target = Target::parse(text);
    if (!target) return target.error();
    head.target = std::move(*target);
  } else {
    Result<Url> url = Url::parse(text);
    if (!url) return url.error();
    head.origin = std::move(url->origin);
    head.target = std::move(url->target);
  }
  return Ok{};
}

Status check_request_fields(const RawHead& raw) {
  const size_t hosts = count_fields(raw.fields, "Host");
  if (hosts > 1) return Error{"it has more than one Host"};
  if (hosts == 0 && !raw.is_1_0 && raw.method != "CONNECT") return Error{"it has no Host"};
  size_t lengths = 0;
  for (const Field& field : raw.fields) {
    if (!reads_as(field.name, "Content-Length")) continue;
    if (++lengths > 1 || field.value.contains(',') || field.name.contains('_')) {
      return Error{"Content-Length is repeated or misspelt"};
    }
  }
  return Ok{};
}

}  // namespace

// A bare LF counts here, so that such a head is refused at once rather than waited for.
size_t HeadFinder::find(std::string_view input) {
  for (size_t at = input.find('\n', searched_); at != kNowhere; at = input.find('\n', at + 1)) {
    const std::string_view before = input.substr(0, at);
    if (before.empty() || before == "\r" || before.ends_with('\n') || before.ends_with("\n\r")) {
      searched_ = 0;
      return at + 1;
    }
  }
  searched_ = input.size();
  return 0;
}

Result<Http1Request> parse_request(std::string_view text) {
  Result<RawHead> raw = LineParser<true>().parse(text);
  if (!raw) return raw.error();
  if (const Status clear = check_request_fields(*raw); !clear) return clear.error();
  const Result<Framing> framing = read_framing(*raw);
  if (!framing) return framing.error();

  Http1Request request{.is_1_0 = raw->is_1_0, .keep_alive = wants_keep_alive(*raw)};
  RequestHead& head = request.head;
  head.method = std::move(raw->method);
  head.body = {.follows = framing->is_chunked || framing->length > 0U, .length = framing->length};
  if (const Status target = read_target(raw->target, head); !target) return target.error();

  head.fields = std::move(raw->fields);
  request.expects_continue = take_expectation(head.fields) && head.body.follows && !request.is_1_0;
  head.upgrade = read_upgrade(head, request.is_1_0);
  request.offers_h2c = head.upgrade == Upgrade::kUnknown && upgrades_only_to(head.fields, "h2c");
  if (const Field* login = find_field(head.fields, "Proxy-Authorization")) head.proxy_login = login->value;
  remove_hop_fields(head.fields);
  return request;
}

Result<Http1Response> parse_response(std::string_view text, bool answers_head) {
  Result<RawHead> raw = LineParser<false>().parse(text);
  // Such a server may mean its body to end elsewhere, so its connection serves no other request.
  const bool is_sloppy = !raw || !read_framing(*raw);
  if (is_sloppy) raw = LineParser<false>().parse(mended(text));
  if (!raw) return raw.error();
  raw->is_1_0 = raw->is_1_0 && !is_sloppy;
  if (raw->status < 100) return Error{"its status is below 100"};
  const Result<Framing> framing = read_framing(*raw);
  if (!framing) return framing.error();

  const bool never_has_body = raw->status < 200 || raw->status == 204;
  const bool follows = !never_has_body && !answers_head && raw->status != 304 && framing->length != 0U;
  const bool runs_to_close = follows && !framing->is_chunked && !framing->length;
  const bool keep_alive = wants_keep_alive(*raw) && !runs_to_close && !is_sloppy;
  const bool is_websocket = raw->status == 101 && upgrades_only_to(raw->fields, "websocket");
  remove_hop_fields(raw->fields);
  return Http1Response{{raw->status,
                        std::move(raw->phrase),
                        std::move(raw->fields),
                        {follows, never_has_body && framing->length != 0U ? std::nullopt : framing->length}},
                       framing->is_chunked,
                       keep_alive,
                       is_websocket};
}

Result<Fields> parse_trailers(std::string_view text) {
  if (text == "\r\n") return Fields();
  Result<RawHead> raw = LineParser<false>().parse("HTTP/1.1 200 \r\n" + std::string(text));
  if (!raw) return raw.error();
  clean_trailers(raw->fields);
  return std::move(raw->fields);
}

void append_fields(std::string& out, const Fields& fields, std::optional<uint64_t> length, bool chunked) {
  const auto append = [&](std::string_view name, std::string_view value) {
    out.append(name).append(": ").append(value).append("\r\n");
  };
  for (const Field& field : fields) {
    // The length keeps its place and its spelling, which signatures and picky servers mind.
    if (!iequals(field.name, "Content-Length")) {
      append(field.name, field.value);
    } else if (length) {
      append(field.name, std::to_string(*std::exchange(length, std::nullopt)));
    }
  }
  if (length) append("Content-Length", std::to_string(*length));
  if (chunked) append("Transfer-Encoding", "chunked");
}

std::string_view status_phrase(int status) {
  return beast::http::obsolete_reason(beast::http::int_to_status(status));
}

}  // namespace postern::http
